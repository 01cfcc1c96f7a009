// The reasons with which work is aborted.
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
