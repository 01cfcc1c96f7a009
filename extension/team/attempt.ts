import type { Ending } from '../agent/harness';
import { prompt } from '../agent/prompts';
import { allows, type Seat } from '../agent/seats';
import { messageOf, Problem } from '../protocol/problem';
import { agentOf, type Job } from '../protocol/state';
import { countText } from '../protocol/wording';
import { hearLenses, isCouncil } from './advisers';
import { Bench } from './bench';
import { briefing } from './briefing';
import { exhaustedBudget } from './budget';
import { noWritingUnder } from './dispatch';
import { excerpts } from './excerpts';
import { judge } from './judging';
import type { Team } from './team';
import type { Post } from './tools/gated';
import { type Role, Worker } from './worker';

/** One stint of a child on its job: from a free slot, through its loop, to its work being saved and judged. */
export class Attempt {
  /** Absent for a seat with no tools, which needs no worktree. */
  bench?: Bench;
  private slots: (() => void)[] = [];
  private waits = 0;

  constructor(private readonly team: Team, private readonly job: Job) {}

  async run(signal: AbortSignal): Promise<void> {
    const { team, job } = this;
    if (job.status.is === 'running') team.board.move(job, { is: 'queued' });
    const { seats } = (await team.outfit()).kit;
    const seat = seats.find(job.spec.seat);
    if (!seat) throw new Problem('failed', `the seat ${job.spec.seat} is gone, or its file is malformed`);
    let worker;
    try {
      await this.takeSlots(signal);
      worker = new Worker(team, job.id, signal);
      team.board.move(job, { is: 'running' });
      await this.work(worker, seat);
    } finally {
      await worker?.close();
      this.giveBackSlots();
    }
  }

  private async work(worker: Worker, seat: Seat): Promise<void> {
    const { team, job } = this;
    const { scope } = worker;
    const bench = (this.bench = seat.tools.length || seat.outside ? new Bench(team, job, scope.signal) : undefined);
    bench?.place.catch((error: unknown) => scope.abort(team.haltFor(error) ?? new Problem('failed', `its worktree could not be made: ${messageOf(error)}`)));
    // Found while the model thinks. The first tool call needs them, and meets any failure again.
    bench?.start.then(() => team.secrets()).catch(() => undefined);
    try {
      const posted = worker.post(this.role(worker, seat));
      const [ended] = await Promise.allSettled([posted.then((post) => this.converse(post))]);
      await worker.shell.close();
      const conflicts = (await bench?.save()) ?? [];
      scope.signal.throwIfAborted();
      if (ended.status === 'rejected') throw ended.reason;
      await judge(await posted, job, ended.value, conflicts);
    } finally {
      await bench?.close();
    }
  }

  private async converse(post: Post): Promise<Ending> {
    const { team: { state, ledger, repository }, job, bench } = this;
    if (agentOf(state, job.id).messages.length === job.ownFrom) {
      const text = briefing(state, job, post.role.seat, [
        isCouncil(state, job) ? await hearLenses(post, job) : '',
        bench && job.spec.files.length && allows(post.role.seat.tools, 'read_file') ? (await this.team.secrets()).hide(await excerpts(repository.shadow, (await bench.start).tree, job.spec.files)) : '',
      ]);
      ledger.emit({ type: 'message', agent: job.id, message: { role: 'user', from: 'parent', text } });
    }
    return post.worker.run(post);
  }

  private role(worker: Worker, seat: Seat): Role {
    const { team: { state }, job, bench } = this;
    const { spec } = job;
    const agent = agentOf(state, job.id);
    const inBench = (): Bench => {
      if (!bench) throw new Error('A seat with no tools has no worktree.');
      return bench;
    };
    // A member outlives turns, so it goes by the mode of the present one.
    const readOnly = () => spec.readOnly || (!!job.member && !!noWritingUnder(state, 0));
    const planning = () => state.turn?.mode === 'root-planner' && readOnly();
    return {
      seat,
      model: spec.model,
      depth: job.depth,
      readOnly,
      addenda: () => [bench && !job.member && prompt('fit'), bench && !seat.outside && planning() && prompt('root-planner-child')],
      withheld: ({ name, writes }) => {
        if (planning() && name === 'bash') return 'In root-planner mode only the lead has a shell. Use read_file, glob and grep.';
        return writes && readOnly() ? `This job is read-only, so you cannot use ${name}. Describe the change in your report instead.` : undefined;
      },
      from: () => job.attemptFrom,
      brief: () => [...new Set([job.ownFrom, job.attemptFrom])].flatMap((index) => agent.messages[index] ?? []).map((message) => (message.role === 'user' ? message.text : '')).join('\n\n'),
      limit: (steps) => {
        if (steps >= seat.steps) return `the step cap of ${seat.steps}`;
        const budget = exhaustedBudget(state, job);
        return budget === undefined ? undefined : `the budget of ${countText(budget)} tokens`;
      },
      place: () => inBench().place,
      scratch: seat.throwaway ? () => inBench().scratch() : undefined,
      change: (path, action) => inBench().change(path, action),
      handDown: async () => {
        const tree = await inBench().peek();
        return { start: { base: tree, tree, conflicts: [] }, branch: job.branch as string };
      },
      standBy: async (wait) => {
        if (!this.waits++) this.giveBackSlots();
        const result = await wait();
        if (!--this.waits) await this.takeSlots(worker.scope.signal);
        return result;
      },
    };
  }

  private async takeSlots(signal: AbortSignal): Promise<void> {
    const { team, job } = this;
    if (job.member) this.slots.push(await team.crew.slotsFor(job).take(signal));
    this.slots.push(await team.slots.take(signal));
  }

  private giveBackSlots(): void {
    for (const giveBack of this.slots.splice(0)) giveBack();
  }
}
