import { addAbortListener } from 'node:events';

type Waiter<T> = (outcome: Promise<T>) => void;

export interface Source<T> {
  /** May decline unless `load` is 0. Once `unwanted` aborts, it ends soon with what it has. */
  prepare(load: number, unwanted: AbortSignal): Promise<T> | undefined;
  drop(item: T): void;
}

/**
 * Hands out things that take time to prepare, first come first served. One that comes back takes the place of a preparation,
 * but not of the last while anybody waits, as the others may be kept for long.
 */
export class Waitlist<T> {
  private readonly waiting = new Set<Waiter<T>>();
  private readonly ready: T[] = [];
  /** The preparations that are still wanted, the oldest first. */
  private readonly underWay = new Set<AbortController>();
  private readonly unsettled = new Map<AbortController, Promise<void>>();
  private expected = 0;
  /** How many have come back since nothing was last wanted. */
  private returned = 0;

  constructor(private readonly source: Source<T>) {}

  /** Prepares for this many callers that have yet to come. */
  expect(count: number): void {
    this.expected = count;
    this.balance();
  }

  async take(signal?: AbortSignal): Promise<T> {
    signal?.throwIfAborted();
    this.expected = Math.max(0, this.expected - 1);
    if (this.ready.length) return this.ready.shift() as T;
    let leaving: Disposable | undefined;
    return new Promise<T>((resolve, reject) => {
      this.waiting.add(resolve);
      leaving = signal && addAbortListener(signal, () => {
        if (this.waiting.delete(resolve)) reject(signal.reason as Error);
        this.balance();
      });
      this.balance();
    }).finally(() => leaving?.[Symbol.dispose]());
  }

  /** Gives it to whoever has waited longest or is expected, or else drops it. */
  giveBack(item: T): void {
    if (!this.wanted) return this.source.drop(item);
    if (!this.serve(Promise.resolve(item))) this.ready.push(item);
    this.returned++;
    this.cutTo(Math.max(1, this.underWay.size - 1));
    this.balance();
  }

  /** Expects nobody, and drops what was prepared in vain. */
  async clear(): Promise<void> {
    for (const item of this.ready.splice(0)) this.source.drop(item);
    this.expect(0);
    await Promise.all(this.unsettled.values());
  }

  private get wanted(): number {
    return Math.max(0, this.waiting.size + this.expected - this.ready.length);
  }

  private serve(outcome: Promise<T>): boolean {
    const [first] = this.waiting;
    first?.(outcome);
    return !!first && this.waiting.delete(first);
  }

  private cutTo(count: number): void {
    for (const surplus of [...this.underWay].slice(count)) if (this.underWay.delete(surplus)) surplus.abort();
  }

  private balance(): void {
    if (!this.wanted) this.returned = 0;
    this.cutTo(this.wanted);
    // What was cut short is about to be free again, and may be the nearest to ready.
    while (this.underWay.size < this.wanted && this.underWay.size === this.unsettled.size) {
      const preparation = new AbortController();
      const outcome = this.start(preparation.signal);
      if (!outcome) return;
      this.underWay.add(preparation);
      this.unsettled.set(preparation, this.settle(preparation, outcome));
    }
  }

  private start(unwanted: AbortSignal): Promise<T> | undefined {
    try {
      return this.source.prepare(this.underWay.size && this.underWay.size + this.returned, unwanted);
    } catch (error) {
      return Promise.reject(error as Error);
    }
  }

  private async settle(preparation: AbortController, outcome: Promise<T>): Promise<void> {
    const [result] = await Promise.allSettled([outcome]);
    this.unsettled.delete(preparation);
    if (!this.underWay.delete(preparation)) {
      if (result.status === 'fulfilled') this.source.drop(result.value);
    } else if (!this.serve(outcome)) {
      if (result.status === 'fulfilled') this.ready.push(result.value);
      // A failure that nobody waits for is met again by whoever comes.
      else this.expected = 0;
    }
    this.balance();
  }
}
