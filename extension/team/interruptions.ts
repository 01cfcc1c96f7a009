// The reasons with which work is aborted.
import { setMaxListeners } from 'node:events';
import type { JobStatus } from '../protocol/jobs';

/** The whole run stops where it is, and can be resumed. */
export class Halt extends Error {
  constructor(readonly outcome: 'stopped' | 'paused' | 'interrupted', message: string) {
    super(message);
  }
}

/** One agent ends, with this status. */
export class Dismissal extends Error {
  constructor(readonly status: JobStatus) {
    super('cause' in status ? status.cause : status.is);
  }
}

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
