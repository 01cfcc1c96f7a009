import { setMaxListeners } from 'node:events';

/** A signal that aborts when its parent does or when told to. Dispose of it, or the parent keeps it alive. */
export class Scope {
  private readonly controller = new AbortController();
  readonly signal = this.controller.signal;
  private readonly follow = () => this.abort(this.parents.find(({ aborted }) => aborted)?.reason);
  private readonly parents: AbortSignal[];

  constructor(...parents: AbortSignal[]) {
    this.parents = parents;
    setMaxListeners(0, this.signal);
    for (const parent of parents) parent.addEventListener('abort', this.follow);
    if (parents.some(({ aborted }) => aborted)) this.follow();
  }

  abort(reason: unknown): void {
    this.controller.abort(reason);
  }

  dispose(): void {
    for (const parent of this.parents) parent.removeEventListener('abort', this.follow);
  }
}

/** Waits for something that others wait for too, and leaves without disturbing it when `signal` aborts. */
export async function unlessAborted<T>(shared: Promise<T>, signal: AbortSignal): Promise<T> {
  let leave = (): void => undefined;
  const left = new Promise<never>((_, reject) => signal.addEventListener('abort', (leave = () => reject(signal.reason as Error))));
  if (signal.aborted) leave();
  try {
    return await Promise.race([shared, left]);
  } finally {
    signal.removeEventListener('abort', leave);
  }
}
