import type { Ending } from '../agent/harness';
import { envelope, prompt } from '../agent/prompts';
import type { Worktree } from '../git/worktree';
import type { Start, Work } from '../protocol/jobs';
import { fromHost, tokensOf, type UserMessage } from '../protocol/messages';
import { messageOf, Problem } from '../protocol/problem';
import { agentOf, dependenciesOf, type Job } from '../protocol/state';
import { countText, listText, oneLine } from '../protocol/wording';
import { Serial } from '../store/serial';
import type { Place } from '../tools/place';
import type { Fault } from './board';
import { Dismissal } from './interruptions';
import { jobReport } from './report';
import { ownerOf, saveWork } from './saving';
import { scopeOf } from './specs';
import type { Team } from './team';
import { type Role, Worker } from './worker';
import { worktreePlace } from './workplace';

const DEPENDENCY_REPORTS_LIMIT = 24_000;

/** One stint of a child on its job: from a free slot, through its loop, to its work being saved and judged. */
export class Attempt {
  private giveBackSlot = (): void => undefined;
  private waits = 0;
  /** Its worktree may differ from what it started with. */
  private changed: boolean;
  /** The host's own git commands in the worktree, which must not overlap. */
  private readonly gitWork = new Serial();

  constructor(private readonly team: Team, private readonly job: Job) {
    this.changed = !!job.start;
  }

  async run(signal: AbortSignal): Promise<void> {
    const { team, job } = this;
    if (job.status.is === 'running') team.board.move(job, { is: 'queued' });
    this.giveBackSlot = await team.slots.take(signal);
    const worker = new Worker(team, job.id, signal);
    try {
      team.board.move(job, { is: 'running' });
      if (!agentOf(team.state, job.id).messages.length) team.ledger.emit({ type: 'message', agent: job.id, message: this.firstMessage() });
      await this.work(worker);
    } finally {
      await worker.close();
      this.giveBackSlot();
    }
  }

  private async work(worker: Worker): Promise<void> {
    const { team, job } = this;
    const { pool } = team.repository;
    // The model is asked at once; only a tool waits for the worktree.
    const leased = this.lease();
    const placed = leased.then((worktree) => worktreePlace(team, worktree, worker.scope.signal, (output) => {
      team.ledger.emit({ type: 'mail.sent', agent: job.id, message: fromHost(prompt('setup-failed', { evidence: envelope('output', {}, output) })) });
    }));
    placed.catch((error: unknown) => worker.scope.abort(team.haltFor(error) ?? new Problem('failed', `its worktree could not be made: ${messageOf(error)}`)));

    const [ended] = await Promise.allSettled([worker.run(this.role(worker, leased, placed))]);
    await worker.shell.close();
    const worktree = await leased.catch(() => undefined);
    let conflicts;
    try {
      conflicts = worktree && this.changed && !job.spec.readOnly ? await this.gitWork.run(() => saveWork(team.repository, team.ledger, job, worktree)) : [];
    } catch (error) {
      if (worktree) pool.abandon(worktree);
      throw error;
    }
    try {
      worker.scope.signal.throwIfAborted();
      if (ended.status === 'rejected') throw ended.reason;
      await this.judge(ended.value, conflicts, await placed, worker);
    } finally {
      if (worktree) pool.release(worktree);
    }
  }

  private async lease(): Promise<Worktree> {
    const { team, job } = this;
    if (!job.start) {
      const { tree, snapshot } = await team.destination.current();
      team.destination.reportLeftOut(snapshot);
      team.repository.shadow.keep(team.run, `${job.id}-start`, tree, tree);
      team.ledger.emit({ type: 'job.based', job: job.id, start: { base: tree, tree, conflicts: [] }, branch: snapshot.branch });
    }
    const { base, tree } = job.start as Start;
    return team.repository.pool.lease({ owner: job.spec.readOnly ? undefined : ownerOf(team.run, job), base, tree, head: await team.destination.head() });
  }

  private role(worker: Worker, leased: Promise<Worktree>, placed: Promise<Place>): Role {
    const { team, job } = this;
    const { spec } = job;
    const agent = agentOf(team.state, job.id);
    const seat = team.seats.get(spec.seat);
    return {
      seat,
      depth: job.depth,
      readOnly: () => spec.readOnly,
      from: () => job.attemptFrom,
      brief: () => [...new Set([0, job.attemptFrom])].map((index) => (agent.messages[index] as UserMessage).text).join('\n\n'),
      limit: (steps) => {
        if (steps >= seat.steps) return `the step cap of ${seat.steps}`;
        return tokensOf(agent.usage) >= (spec.budgetTokens ?? Infinity) ? `the budget of ${countText(spec.budgetTokens ?? 0)} tokens` : undefined;
      },
      place: () => placed,
      change: async (path, action) => {
        this.changed = true;
        const result = await action();
        if (path) team.board.noteChanges(job, [path]);
        else if (team.board.hasCompany(job)) team.board.noteChanges(job, await this.gitWork.run(async () => (await leased).touched()));
        return result;
      },
      handDown: async () => {
        const worktree = await leased;
        const tree = this.changed ? (await this.gitWork.run(() => worktree.save())).tree : (job.start as Start).tree;
        return { start: { base: tree, tree, conflicts: [] }, branch: job.branch as string };
      },
      standBy: async (wait) => {
        if (!this.waits++) this.giveBackSlot();
        const result = await wait();
        if (!--this.waits) this.giveBackSlot = await team.slots.take(worker.scope.signal);
        return result;
      },
    };
  }

  /** The shared context comes first, so that siblings' requests begin alike. */
  private firstMessage(): UserMessage {
    const { state, seats } = this.team;
    const { spec, dispatch } = this.job;
    const context = state.dispatches[dispatch - 1]?.context.trim();
    const dependencies = dependenciesOf(state, this.job);
    const reports = dependencies.map((other) => jobReport(state, other, Math.min(6000, Math.floor(DEPENDENCY_REPORTS_LIMIT / dependencies.length))));
    const sections = [
      context && envelope('context', {}, context),
      reports.length && prompt('dependencies', { reports: reports.join('\n') }),
      spec.prompt,
      spec.readOnly && seats.get(spec.seat).tools.includes('write_file') && prompt('read-only'),
      !spec.readOnly && spec.files.length && prompt('scope', { files: spec.files.join(', ') }),
      !spec.readOnly && spec.verify && prompt('verify', { command: spec.verify }),
    ];
    return { role: 'user', from: 'parent', text: sections.filter(Boolean).join('\n\n') };
  }

  /** Decides by evidence what becomes of the job now that its child has ended. */
  private async judge(ending: Ending, conflicts: string[], place: Place, worker: Worker): Promise<void> {
    const { team, job } = this;
    if (ending.is === 'incomplete') throw new Dismissal({ is: 'failed', cause: ending.cause, watchdog: ending.watchdog });
    const fault = job.spec.readOnly ? undefined : (this.conflictFault(conflicts) ?? this.scopeFault(job.work) ?? (await this.checkFault(place, worker)));
    if (fault) team.board.fault(job, fault);
    else team.board.move(job, job.work?.files.length ? { is: 'merging', step: 'waiting' } : { is: 'answered' });
  }

  private conflictFault(conflicts: string[]): Fault | undefined {
    if (!conflicts.length) return undefined;
    return { reason: 'conflict', cause: `conflict in ${listText(conflicts)}`, repair: this.again(prompt('unresolved', { paths: listText(conflicts, 50) })) };
  }

  private scopeFault(work?: Work): Fault | undefined {
    const { files } = this.job.spec;
    const within = scopeOf(files);
    const outside = (work?.files ?? []).filter(({ path }) => !within(path)).map(({ path, change }) => `${path} (${change})`);
    if (!outside.length) return undefined;
    const message = prompt('outside-scope', { files: files.join(', '), paths: listText(outside, 50) });
    return { reason: 'scope', cause: `changes outside its files: ${listText(outside)}`, repair: this.again(message) };
  }

  private async checkFault(place: Place, worker: Worker): Promise<Fault | undefined> {
    const { team, job } = this;
    const command = job.spec.verify;
    if (!command) return undefined;
    const activity = { is: 'tool', detail: `checking: ${oneLine(command, 80)}`, until: Date.now() + team.settings.verifyTimeoutMs } as const;
    const result = await worker.watch.paused(activity, () => team.checks.run(place, command, worker.scope.signal, { agent: job.id }));
    if (result.is === 'passed') return undefined;
    if (result.is === 'refused') return { reason: 'consent', cause: 'its check was not allowed to run', evidence: result.output };
    return { reason: 'check', cause: 'its own check fails', evidence: result.output, repair: this.again(prompt('own-check', { evidence: envelope('output', {}, result.output) })) };
  }

  private again(message: string): Fault['repair'] {
    return { message, start: this.job.start as Start };
  }
}
