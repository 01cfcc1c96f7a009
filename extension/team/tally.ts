import { setTimeout as sleep } from 'node:timers/promises';
import type { FileChange } from '../protocol/jobs';

/** The least time from a change to its count. Changes come in bursts, and a job that ends sooner needs none. */
const DELAY_MS = 1000;
/** It rests this many times as long as its last count took, which keeps it cheap in a large repository. */
const REST = 10;

/** Keeps the changed lines on a running job's card up to date. */
export class Tally {
  private stale = false;
  private counting?: Promise<void>;
  private shown?: string;
  private tookMs = 0;
  private readonly ended = new AbortController();

  constructor(private readonly count: (signal: AbortSignal) => Promise<FileChange[] | undefined>, private readonly show: (files?: FileChange[]) => void) {}

  noteChange(): void {
    this.stale = true;
    // A count is a courtesy. What is wrong with the worktree shows when it is saved.
    this.counting ??= this.keepUp().catch(() => undefined).finally(() => (this.counting = undefined));
  }

  /** Nothing is shown after this, and no process is left. */
  async end(): Promise<void> {
    this.ended.abort();
    await this.counting;
  }

  private async keepUp(): Promise<void> {
    const { signal } = this.ended;
    while (this.stale) {
      await sleep(Math.max(DELAY_MS, REST * this.tookMs), undefined, { signal });
      this.stale = false;
      const start = performance.now();
      const files = await this.count(signal);
      this.tookMs = performance.now() - start;
      signal.throwIfAborted();
      const counted = JSON.stringify(files);
      if (counted !== this.shown) this.show(files);
      this.shown = counted;
    }
  }
}
