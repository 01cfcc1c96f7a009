// Sharing the event loop between agents, or in the extension host, with other extensions. Many agents often wake at
// once, and each step of theirs, such as starting a process, blocks for some milliseconds.

/** How long all loops together may run before the event loop gets its turn. */
const SLICE_MS = 8;

const waiting: (() => void)[] = [];
/** When the present turn was first used. While it is set, the turn's end is scheduled. */
let since: number | undefined;

function beginTurn(): number {
  if (since === undefined) setImmediate(endTurn);
  return (since ??= performance.now());
}

function endTurn(): void {
  since = undefined;
  const next = waiting.shift();
  if (next) beginTurn();
  next?.();
}

/** Resolves in a turn of the event loop that no other caller gets, first come first served. */
export function ownTurn(): Promise<void> {
  beginTurn();
  return new Promise((resolve) => waiting.push(resolve));
}

/** For long runs of synchronous work, which is several times quicker than the thread pool: await it between steps. */
export const pause = (): Promise<void> | undefined => (performance.now() - beginTurn() < SLICE_MS ? undefined : ownTurn());

/** A loop that pauses. Items that are added to an array or a set on the way are visited too. */
export async function paced<T>(items: Iterable<T>, visit: (item: T) => unknown): Promise<void> {
  for (const item of items) {
    visit(item);
    const paused = pause();
    if (paused) await paused;
  }
}
