import { envelope, prompt } from '../agent/prompts';
import { merge } from '../git/trees';
import { MOST_PATHSPECS, type Worktree, type Written } from '../git/worktree';
import type { Start } from '../protocol/jobs';
import { fromHost } from '../protocol/speech';
import type { Job } from '../protocol/state';
import { Serial } from '../system/serial';
import type { Place } from '../tools/place';
import { ownerOf, saveWork } from './saving';
import { Tally } from './tally';
import type { Team } from './team';
import { type Holding, worktreePlace } from './workplace';

/** A child's worktree for one attempt: leased while the model is already being asked, and saved before it is given back. */
export class Bench {
  readonly place: Promise<Place>;
  /** Known well before the worktree is ready. */
  readonly start: Promise<Start>;
  private readonly leased: Promise<Worktree>;
  private spare?: { worktree: Promise<Worktree>; place: Promise<Place> };
  /** It may differ from what it started with. */
  private changed: boolean;
  private readonly written = new Set<string>();
  /** Every change to it is in `written`. */
  private accounted: boolean;
  /** What it held that git ignores, when it was saved. */
  private ignored: string[] = [];
  private ahead?: Promise<unknown>;
  private root?: string;
  private readonly tally: Tally;
  /** The host's own git commands in it, which must not overlap. */
  private readonly gitWork = new Serial();

  constructor(private readonly team: Team, private readonly job: Job, private readonly signal: AbortSignal) {
    this.changed = !!job.start && !job.spec.readOnly;
    this.accounted = !job.start;
    this.tally = new Tally(async (ended) => (await this.leased).count(this.writes, ended), (files) => team.ledger.emit({ type: 'job.tallied', job: job.id, files }));
    this.start = this.base();
    this.leased = this.start.then((start) => this.lease(start));
    this.place = this.leased.then((worktree) => this.placeIn(worktree, () => this.holding()));
  }

  /** A second copy, for commands whose effects nobody is to see. */
  scratch(): Promise<Place> {
    if (!this.spare) {
      const worktree = this.leased.then(async () => this.team.repository.pool.lease({ ...(this.job.start as Start), head: await this.team.destination.head() }, this.signal));
      this.spare = { worktree, place: worktree.then((found) => this.placeIn(found, async () => ({ base: (this.job.start as Start).base, ...(await found.save()) }))) };
    }
    return this.spare.place;
  }

  async change<T>(path: string | undefined, action: () => Promise<T>): Promise<T> {
    const { team: { board }, job } = this;
    this.changed = true;
    if (path) this.written.add(path);
    else this.accounted = false;
    const result = await action();
    // The tree that a worker will need is worked out while the model thinks. Whoever needs it meets any failure again.
    if (this.accounted && this.team.workers.isSet && this.written.size <= MOST_PATHSPECS) this.ahead ??= this.holding().catch(() => undefined).then(() => (this.ahead = undefined));
    this.tally.noteChange();
    if (path) board.noteChanges(job, [path]);
    else if (this.root && board.hasCompany(job)) board.noteChanges(job, await this.gitWork.run(async () => (await this.leased).touched()));
    return result;
  }

  /** Its folder, once there is one, for the user to look into. What they change there counts as the child's work. */
  show(): string | undefined {
    this.accounted = false;
    this.changed ||= !!this.root && !this.job.spec.readOnly;
    return this.root;
  }

  /** The tree that it holds at this moment. */
  async peek(): Promise<string> {
    return (await this.holding()).tree;
  }

  /** Returns the conflicts that are left. If this fails, the worktree stays the job's. */
  async save(): Promise<string[]> {
    const { team: { repository, ledger }, job } = this;
    await this.tally.end();
    const worktree = await this.leased.catch(() => undefined);
    if (!worktree || !this.changed) return [];
    const conflicts = await this.gitWork.run(() => saveWork(repository, ledger, job, worktree, this.writes));
    this.changed = false;
    this.ignored = job.work?.ignored ?? [];
    return conflicts;
  }

  async close(): Promise<void> {
    const { pool } = this.team.repository;
    const [worktree, spare] = await Promise.all([this.leased, this.spare?.worktree].map(async (leased) => leased?.catch(() => undefined)));
    await Promise.all([this.gitWork.drained(), this.tally.end()]);
    if (spare) pool.release(spare);
    if (worktree && this.changed) pool.abandon(worktree);
    else if (worktree) pool.release(worktree);
  }

  private get writes(): Written {
    return { paths: [...this.written], complete: this.accounted };
  }

  private async holding(): Promise<Holding> {
    await this.start;
    const { base, tree } = this.job.start as Start;
    if (!this.changed) return { base, tree, ignored: this.ignored };
    const worktree = await this.leased;
    return { base, ...(await this.gitWork.run(() => worktree.save(this.writes))) };
  }

  private async base(): Promise<Start> {
    const { team, job } = this;
    const { pool, shadow } = team.repository;
    // A standing member catches up with what has landed each time that it wakes, where that takes no repair.
    const catchesUp = job.member && !job.member.delivers.length && !pool.owners().includes(ownerOf(team.run, job));
    if (!job.start || catchesUp) {
      const { tree: base, snapshot } = await team.destination.current();
      const merged = job.start ? await merge(shadow, job.start.base, base, job.start.tree) : { tree: base, conflicts: [] };
      team.destination.reportLeftOut(snapshot);
      // A job that waited its turn is for the same branch as its siblings, wherever the user has gone since.
      const branch = job.branch ?? team.state.dispatches[job.dispatch - 1]?.jobs.map((id) => team.state.jobs[id]?.branch).find(Boolean) ?? snapshot.branch;
      if (!merged.conflicts.length) {
        shadow.keep(team.run, `${job.id}-start`, base, merged.tree);
        team.ledger.emit({ type: 'job.based', job: job.id, start: { base, ...merged }, branch });
      }
    }
    return job.start as Start;
  }

  private async lease({ base, tree }: Start): Promise<Worktree> {
    const { team, job } = this;
    const worktree = await team.repository.pool.lease({ owner: job.spec.readOnly ? undefined : ownerOf(team.run, job), base, tree, head: await team.destination.head() }, this.signal);
    this.root = worktree.root;
    return worktree;
  }

  private placeIn(worktree: Worktree, holding: () => Promise<Holding>): Place {
    const { team, job } = this;
    return worktreePlace(team, worktree, this.signal, (output) => {
      team.ledger.emit({ type: 'mail.sent', agent: job.id, message: fromHost(prompt('setup-failed', { evidence: envelope('output', {}, output) })) });
    }, { agent: job.id, holding });
  }
}
