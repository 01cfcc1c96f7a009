import { envelope, prompt } from '../agent/prompts';
import { type RawPath, toText } from '../git/git';
import { type Change, diffAll, filesOf, merge } from '../git/trees';
import type { Verdict, Work } from '../protocol/jobs';
import { messageOf } from '../protocol/problem';
import { type Job, LEAD } from '../protocol/state';
import { listText } from '../protocol/wording';
import { Scope, unlessAborted } from '../system/abort';
import { ownTurn } from '../system/pace';
import type { Current } from './destination';
import { sensitiveQuestion } from './sensitive';
import type { Team } from './team';

/** How often a landing merges again because the user changed one of its files meanwhile. */
const WRITE_TRIES = 20;

interface Entry {
  job: Job;
  signal: AbortSignal;
  /** Lets the job's driver look at it again. If it is still merging, it comes back for the next batch. */
  done(): void;
}

interface Link {
  entry: Entry;
  before: string;
  after: string;
}

const workOf = ({ job }: Entry) => job.work as Work;

/** Merges finished jobs with the user's current files in batches, checks the combination, and lands it. */
export class MergeQueue {
  private readonly waiting = new Set<Entry>();
  private readonly cleared = new WeakSet<Work>();
  private batch: Entry[] = [];
  private draining = false;
  private landOnRed?: Promise<boolean>;

  constructor(private readonly team: Team) {}

  /** Resolves when the batch that took the job has been dealt with. */
  async submit(job: Job, signal: AbortSignal): Promise<void> {
    if (!(await this.clear(job, signal))) return;
    await new Promise<void>((resolve) => {
      // A job that is being merged is let go only once it is known not to be landing.
      const leave = () => {
        this.waiting.delete(entry);
        if (!this.batch.includes(entry)) entry.done();
      };
      const entry: Entry = { job, signal, done: () => resolve(signal.removeEventListener('abort', leave)) };
      signal.addEventListener('abort', leave);
      this.waiting.add(entry);
      if (!this.draining) this.team.track(this.drain());
    });
  }

  /** Gets the user's consent where the work touches sensitive files. */
  private async clear(job: Job, signal: AbortSignal): Promise<boolean> {
    const { team } = this;
    const work = job.work as Work;
    const question = team.destination.kind === 'checkout' && !this.cleared.has(work) && sensitiveQuestion(team, job.spec.label, work.files.map(({ path }) => path));
    if (question && (await team.approvals.ask(job.id, question, signal)).choice === 'no') {
      team.board.fault(job, { reason: 'consent', cause: `it changes ${listText(question.detail.split('\n'))}, which was not approved` });
      return false;
    }
    this.cleared.add(work);
    return true;
  }

  private async drain(): Promise<void> {
    this.draining = true;
    do {
      await ownTurn();
      const batch = [...this.waiting];
      this.waiting.clear();
      await this.process(batch);
    } while (this.waiting.size);
    this.draining = false;
  }

  private async process(batch: Entry[]): Promise<void> {
    const { team } = this;
    const scope = new Scope(...batch.map(({ signal }) => signal));
    let halves: Entry[][] = [];
    this.batch = batch;
    try {
      const red = team.settings.verify ? await this.checkAndLand(batch, scope.signal) : await this.land(batch, scope.signal);
      if (red) halves = [red.slice(0, red.length >> 1), red.slice(red.length >> 1)];
    } catch (error) {
      const open = batch.filter(({ job }) => job.status.is === 'merging');
      // One job's trouble must not hold back the others.
      if (scope.signal.aborted || team.haltFor(error)) halves = [];
      else if (open.length > 1) halves = open.map((entry) => [entry]);
      else for (const { job } of open) team.board.fault(job, { reason: 'obstacle', cause: `it could not be landed: ${messageOf(error)}` });
    } finally {
      scope.dispose();
      this.batch = [];
    }
    const wanted = (entries: Entry[]) => entries.filter(({ signal }) => !signal.aborted);
    const later = new Set(wanted(halves.flat()));
    this.step(batch, 'waiting');
    for (const entry of batch) if (!later.has(entry)) entry.done();
    for (const half of halves) if (wanted(half).length) await this.process(wanted(half));
  }

  /** Returns the jobs of a red batch that has to be split to find out whose fault it is. */
  private async checkAndLand(batch: Entry[], signal: AbortSignal): Promise<Entry[] | undefined> {
    const { checks, board, destination } = this.team;
    signal.throwIfAborted();
    const current = await destination.current();
    const { links } = await this.chain(batch, current);
    const tip = links.at(-1)?.after;
    if (!tip) return undefined;
    const entries = links.map(({ entry }) => entry);
    const hold = (reason: 'check' | 'consent', cause: string, evidence: string) => void entries.forEach(({ job }) => board.fault(job, { reason, cause, evidence }));

    this.step(entries, 'checking');
    const result = await checks.project(tip, entries.flatMap((entry) => workOf(entry).files), signal);
    if (result.is === 'passed') return this.land(entries, signal, 'passed');
    if (result.is === 'refused') return hold('consent', "the project's check was not allowed to run", result.output);

    const base = await checks.project(current.tree, [], signal);
    if (base.is !== 'passed') {
      if (await unlessAborted((this.landOnRed ??= this.askAboutRedBase(base.output)), signal)) return this.land(entries, signal, 'red-base');
      return hold('check', "the project's check fails with and without it", result.output);
    }
    if (entries.length > 1) return entries;
    const message = prompt('project-check', { evidence: envelope('output', {}, result.output) });
    const repair = { message, start: { base: current.tree, tree: tip, conflicts: [] } };
    for (const { job } of entries) board.fault(job, { reason: 'check', cause: "the project's check fails with it", evidence: result.output, repair });
    return undefined;
  }

  private async askAboutRedBase(detail: string): Promise<boolean> {
    const { approvals, signal } = this.team;
    const title = "The project's check fails even without the children's work. Land jobs on their own checks, marked so?";
    return (await approvals.ask(LEAD, { kind: 'red-base', title, detail }, signal)).choice !== 'no';
  }

  /** Merges with the files as they are now, which takes in what the user typed during a check, and writes the result. */
  private land(batch: Entry[], signal: AbortSignal, verdict?: Verdict): Promise<undefined> {
    const { destination, board } = this.team;
    return destination.exclusively(async () => {
      let stale: { path: RawPath; tree: string } | undefined;
      for (let tries = 1; ; tries++) {
        const current = await destination.current(stale && { reread: [stale.path] });
        // With no check to wait for, jobs that finished meanwhile share this snapshot.
        if (!verdict && tries === 1) for (const entry of this.waiting) if (this.waiting.delete(entry)) batch.push(entry);
        const { links, changes } = await this.chain(batch, current);
        // What was checked together lands together, or is checked again.
        if ((verdict && links.length < batch.length) || links.some(({ entry }) => entry.signal.aborted)) return undefined;

        const culprit = links.find((_, index) => changes[index]?.some(({ raw }) => raw === stale?.path));
        const unchanged = stale?.tree === current.tree;
        const arrivals = links.map(({ entry: { job }, before, after }, index) => ({
          agent: job.id, before, after, files: filesOf(changes[index] ?? []), verdict: verdict ?? (job.spec.verify ? 'own' : 'unverified'),
        } as const));
        const path = await destination.deliver(arrivals, changes);
        if (path === undefined) return undefined;
        if (culprit && ((unchanged && path === stale?.path) || tries >= WRITE_TRIES)) {
          const cause = unchanged ? `an ignored or unknown file is in the way of ${toText(path)}` : `${toText(path)} kept changing while it was being landed`;
          board.fault(culprit.entry.job, { reason: 'obstacle', cause });
          return undefined;
        }
        stale = { path, tree: current.tree };
      }
    }, signal);
  }

  /**
   * Merges the jobs one after another onto `current`. One that cannot land there is sent back or held; one that only
   * conflicts with another of the batch waits to see whether that one lands. `changes` has each link's, then the whole chain's.
   */
  private async chain(batch: Entry[], current: Current): Promise<{ links: Link[]; changes: Change[][] }> {
    const { repository: { shadow }, destination, board } = this.team;
    const links: Link[] = [];
    for (const entry of batch) {
      const { job } = entry;
      const { base, tree } = workOf(entry);
      const misplaced = this.misplacement(job, current);
      if (misplaced) {
        board.fault(job, { reason: 'branch', cause: misplaced });
        continue;
      }
      const before = links.at(-1)?.after ?? current.tree;
      const merged = await merge(shadow, base, before, tree);
      if (!merged.conflicts.length) links.push({ entry, before, after: merged.tree });
      else if (!links.length) {
        const repair = { message: prompt('conflict', { paths: listText(merged.conflicts, 50) }), start: { base: before, ...merged } };
        board.fault(job, { reason: 'conflict', cause: `conflict in ${listText(merged.conflicts)}`, repair });
      }
    }
    const whole = links.length > 1 ? [[current.tree, (links.at(-1) as Link).after] as const] : [];
    const changes = await diffAll(shadow, [...links.map(({ before, after }) => [before, after] as const), ...whole]);
    for (const [index, { entry }] of links.entries()) {
      const cause = destination.obstacle(current.snapshot, changes[index] ?? []);
      if (!cause) continue;
      board.fault(entry.job, { reason: 'obstacle', cause });
      return this.chain(links.map((link) => link.entry).filter((other) => other !== entry), current);
    }
    return { links, changes };
  }

  private misplacement(job: Job, { snapshot }: Current): string | undefined {
    if (this.team.destination.kind === 'checkout' && snapshot.operation) return `a ${snapshot.operation} is in progress in the checkout. Finish it, then retry`;
    return job.branch === snapshot.branch ? undefined : `it was made for ${job.branch}, and the checkout is now on ${snapshot.branch}. Switch back, or retry to land it here`;
  }

  private step(entries: Entry[], step: 'waiting' | 'checking'): void {
    for (const { job } of entries) if (job.status.is === 'merging' && job.status.step !== step) this.team.board.move(job, { is: 'merging', step });
  }
}
