import { prompt } from '../agent/prompts';
import type { HoldReason, JobStatus, Start } from '../protocol/jobs';
import { messageOf } from '../protocol/problem';
import { fromHost } from '../protocol/speech';
import { dependenciesOf, hasSucceeded, isLive, type Job, jobOf } from '../protocol/state';
import { statusText } from '../protocol/wording';
import { Scope } from '../system/abort';
import { Attempt } from './attempt';
import type { Bench } from './bench';
import { Dismissal, type Halt } from './interruptions';
import { reportUnread } from './mail';
import type { Team } from './team';

const REPAIRS = 2;

/** It may yet make a request, now or when its run is resumed. */
const mayRead = (job: Job) => isLive(job) || job.status.is === 'idle' || (job.status.is === 'stopped' && job.status.withRun);

/** Why a job's work cannot land as it is. */
export interface Fault {
  reason: HoldReason;
  /** A few words for the card. */
  cause: string;
  evidence?: string;
  /** What the child is told, and what its worktree then holds. Without it, nothing that the child could do would help. */
  repair?: { message: string; start: Start };
}

interface Driven {
  scope: Scope;
  done: Promise<void>;
  attempt?: Attempt;
}

/** Takes each live job from state to state until it needs nothing more from the host. */
export class Board {
  /** What most recently stopped a job along with its run. */
  lastHalt?: Halt;
  private readonly driven = new Map<string, Driven>();
  /** For each running writer, the paths that it has changed. */
  private readonly touched = new Map<string, Set<string>>();

  constructor(private readonly team: Team) {}

  /** Resolves when the job is no longer live, its processes have ended and its work is saved. Never rejects. */
  start(job: Job, signal = this.team.signal): Promise<void> {
    let driven = this.driven.get(job.id);
    if (!driven) {
      const started: Driven = { scope: new Scope(signal), done: Promise.resolve().then(() => this.drive(job, started)) };
      this.driven.set(job.id, (driven = started));
      this.team.track(started.done);
    }
    return driven.done;
  }

  async settled(): Promise<void> {
    while (this.driven.size) await Promise.all([...this.driven.values()].map(({ done }) => done));
  }

  /** The worktree of a child that is running. */
  benchOf(job: Job): Bench | undefined {
    return job.status.is === 'running' ? this.driven.get(job.id)?.attempt?.bench : undefined;
  }

  /** Ends a live job or an idle member with this status. */
  async dismiss(job: Job, status: JobStatus): Promise<void> {
    const driven = this.driven.get(job.id);
    driven?.scope.abort(new Dismissal(status));
    await driven?.done;
    if (isLive(job) || job.status.is === 'idle') this.move(job, status);
  }

  move(job: Job, status: JobStatus): void {
    const couldRead = mayRead(job);
    this.team.ledger.emit({ type: 'job.moved', job: job.id, status });
    if (couldRead && !mayRead(job)) reportUnread(this.team.ledger, job);
  }

  /** Sends the job back to its child, or holds it if that cannot help or has been tried enough. */
  fault(job: Job, { repair, ...held }: Fault): void {
    if (!repair || job.repairs >= REPAIRS) return this.move(job, { is: 'held', ...held });
    this.team.repository.shadow.keep(this.team.run, `${job.id}-start`, repair.start.base, repair.start.tree);
    this.team.ledger.emit({ type: 'job.returned', job: job.id, start: repair.start, message: fromHost(repair.message), repair: true });
  }

  /** Whether another child is writing at the same time as this one. */
  hasCompany(job: Job): boolean {
    return [...this.driven.keys()].map((id) => jobOf(this.team.state, id)).some((other) => other !== job && !other.spec.readOnly && other.status.is !== 'blocked');
  }

  /** Warns both children and the board as soon as two of them have changed one file. */
  noteChanges(job: Job, paths: string[]): void {
    const { state, ledger } = this.team;
    const own = this.touched.get(job.id) ?? new Set();
    this.touched.set(job.id, own);
    for (const path of paths.filter((changed) => !own.has(changed))) {
      own.add(path);
      for (const [id, theirs] of this.touched) {
        if (id === job.id || !theirs.has(path) || job.overlaps.filter((overlap) => overlap.job === id).length >= 10) continue;
        const other = jobOf(state, id);
        ledger.emit({ type: 'job.overlapped', jobs: [id, job.id], path });
        for (const [to, about] of [[job, other], [other, job]] as const) {
          if (to.status.is === 'running') ledger.emit({ type: 'mail.sent', agent: to.id, message: fromHost(prompt('overlap', { other: about.spec.label, path })) });
        }
      }
    }
  }

  private async drive(job: Job, driven: Driven): Promise<void> {
    const { signal } = driven.scope;
    try {
      while (isLive(job)) {
        signal.throwIfAborted();
        if (!job.start) this.touched.delete(job.id);
        if (job.status.is === 'blocked') await this.awaitDependencies(job, signal);
        else if (job.status.is === 'merging') await this.team.queue.submit(job, signal);
        else await (driven.attempt = new Attempt(this.team, job)).run(signal);
      }
    } catch (error) {
      if (isLive(job)) this.move(job, this.statusAfter(error, signal));
    } finally {
      driven.scope.dispose();
      this.driven.delete(job.id);
      this.touched.delete(job.id);
    }
  }

  private statusAfter(error: unknown, signal: AbortSignal): JobStatus {
    const halt = this.team.haltFor(error);
    if (halt) {
      this.lastHalt = halt;
      return { is: 'stopped', withRun: true };
    }
    if (!(error instanceof Dismissal)) return { is: 'failed', cause: messageOf(error) };
    // A child whose parent was aborted has done nothing wrong itself.
    return error === signal.reason && error.status.is === 'failed' ? { is: 'stopped', withRun: false } : error.status;
  }

  private async awaitDependencies(job: Job, signal: AbortSignal): Promise<void> {
    const { state, ledger } = this.team;
    const dependencies = job.start ? [] : dependenciesOf(state, job);
    const hasFailed = (other: Job) => !isLive(other) && !hasSucceeded(other);
    await ledger.until(() => dependencies.some(hasFailed) || dependencies.every(hasSucceeded), signal);
    const failed = dependencies.find(hasFailed);
    if (!failed) this.move(job, { is: 'queued' });
    else if (failed.status.is === 'stopped' && failed.status.withRun) this.move(job, failed.status);
    else this.move(job, { is: 'failed', cause: `never started, as it is blocked by its dependency ${failed.spec.label} (${statusText(failed)})` });
  }
}
