import { setTimeout as sleep } from 'node:timers/promises';
import type { FileChange } from '../protocol/jobs';

/** The least time from a change to its count. Changes come in bursts, and a job that ends sooner needs none. */
const DELAY_MS = 1000;
/** It rests this many times as long as its last count took, which keeps it cheap in a large repository. */
const REST = 10;

/** Keeps the changed lines on a running job's card up to date. `count` looks at the paths that it is given, or without any, at every file. */
export class Tally {
  private files: FileChange[] = [];
  /** Where there may be changes that `files` lacks. */
  private stale?: Set<string> | 'anywhere';
  private counting?: Promise<void>;
  private tookMs = 0;
  private readonly ended = new AbortController();

  /** `fresh`: the worktree starts with no changes. */
  constructor(private readonly count: (paths: string[] | undefined, signal: AbortSignal) => Promise<FileChange[]>, private readonly show: (files: FileChange[]) => void, fresh: boolean) {
    if (!fresh) this.stale = 'anywhere';
  }

  /** These paths have changed, or without any, who knows which. */
  note(paths?: string[]): void {
    const stale = (this.stale = paths ? (this.stale ?? new Set()) : 'anywhere');
    if (stale !== 'anywhere') for (const path of paths ?? []) stale.add(path);
    // A count is a courtesy. What is wrong with the worktree shows when it is saved.
    this.counting ??= this.keepUp().catch(() => void (this.stale = 'anywhere')).finally(() => (this.counting = undefined));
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
      const start = performance.now();
      const paths = this.stale === 'anywhere' ? undefined : [...new Set([...this.files.map(({ path }) => path), ...this.stale])];
      this.stale = undefined;
      const files = await this.count(paths, signal);
      signal.throwIfAborted();
      if (JSON.stringify(files) !== JSON.stringify(this.files)) this.show((this.files = files));
      this.tookMs = performance.now() - start;
    }
  }
}
