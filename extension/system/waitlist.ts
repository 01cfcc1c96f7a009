import { addAbortListener } from 'node:events';

type Waiter<T> = (outcome: Promise<T>) => void;

/** Hands out things that take time to prepare, first come first served. One that comes back saves preparing another. */
export class Waitlist<T> {
  private readonly waiting = new Set<Waiter<T>>();
  private readonly preparing = new Set<Promise<void>>();
  private readonly ready: T[] = [];
  private expected = 0;
  private wanted = new AbortController();

  /** `prepare` is told how many are under way, and may decline unless that is none. Once its signal aborts, it ends with what it has. */
  constructor(private readonly prepare: (underWay: number, signal: AbortSignal) => Promise<T> | undefined) {}

  /** Prepares for this many callers that have yet to come. */
  expect(count: number): void {
    this.expected = Math.max(this.expected, count);
    this.topUp();
  }

  async take(signal?: AbortSignal): Promise<T> {
    signal?.throwIfAborted();
    this.expected = Math.max(0, this.expected - 1);
    if (this.ready.length) return this.ready.shift() as T;
    let leaving: Disposable | undefined;
    return new Promise<T>((resolve, reject) => {
      this.waiting.add(resolve);
      leaving = signal && addAbortListener(signal, () => this.waiting.delete(resolve) && reject(signal.reason as Error));
      this.topUp();
    }).finally(() => leaving?.[Symbol.dispose]());
  }

  /** Gives it to whoever has waited longest, or keeps it for one who would wait for a preparation. False if it is not needed. */
  pass(item: T): boolean {
    if (this.serve(Promise.resolve(item))) return true;
    if (this.preparing.size) this.ready.push(item);
    return this.preparing.size > 0;
  }

  /** Stops preparing, and returns what nobody took. */
  async clear(): Promise<T[]> {
    this.expected = 0;
    this.wanted.abort();
    this.wanted = new AbortController();
    await Promise.all(this.preparing);
    return this.ready.splice(0);
  }

  private serve(outcome: Promise<T>): boolean {
    const [first] = this.waiting;
    first?.(outcome);
    return !!first && this.waiting.delete(first);
  }

  private start(): Promise<T> | undefined {
    try {
      return this.prepare(this.preparing.size, this.wanted.signal);
    } catch (error) {
      return Promise.reject(error as Error);
    }
  }

  private async settle(outcome: Promise<T>): Promise<void> {
    const [result] = await Promise.allSettled([outcome]);
    if (this.serve(outcome)) return;
    if (result.status === 'fulfilled') this.ready.push(result.value);
    // A failure that nobody waits for is met again by whoever comes.
    else this.expected = 0;
  }

  private topUp(): void {
    while (this.preparing.size < this.waiting.size + this.expected - this.ready.length) {
      const outcome = this.start();
      if (!outcome) return;
      const done: Promise<void> = this.settle(outcome).then(() => {
        this.preparing.delete(done);
        this.topUp();
      });
      this.preparing.add(done);
    }
  }
}
