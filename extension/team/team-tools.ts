import * as z from 'zod';
import { resultRoom } from '../agent/calls';
import { envelope } from '../agent/prompts';
import { Problem } from '../protocol/problem';
import { currentJobs, type Job } from '../protocol/state';
import { statusText } from '../protocol/wording';
import { defineTool, RESULT_LIMIT, type Tool } from '../tools/tool';
import { dispatch } from './dispatch';
import { fullText, report } from './report';
import { listOf, Requested, slug } from './specs';
import type { Role, Worker } from './worker';

const LeadTask = z.object({
  subagents: listOf(Requested),
  context: z.string().optional().describe('Given to every child'),
});

/** Below the first level every child is read-only, so the rest of a spec is not worth its bytes in each request. */
const ChildTask = z.object({ subagents: listOf(z.object({ label: z.string(), prompt: z.string() }).loose().pipe(Requested)), context: z.string().optional() });

const Collect = z.object({ label: z.string().optional(), page: z.number().optional() });

/** The tools through which one agent leads others. */
export class TeamTools {
  private readonly task: Tool;
  private readonly collect: Tool;

  constructor(private readonly worker: Worker, private readonly role: Role, private readonly window: () => number) {
    const { seats, state } = worker.team;
    const seatList = role.seat.delegates.map((name) => `${name}: ${seats.get(name).description}`).join(' ');
    this.task = defineTool({
      name: 'task',
      description: role.depth
        ? 'Run read-only helpers in parallel and get their reports.'
        : `Run children in parallel, each in its own copy of the repository, and get their reports once their work has landed. Seats: ${seatList}`,
      input: role.depth ? ChildTask : LeadTask,
      concurrent: () => true,
      run: async ({ subagents, context = '' }, { call }) => {
        const { jobs, notes } = await dispatch(worker, role, { call, subagents, context });
        return report(state, jobs, notes, window());
      },
    });
    this.collect = defineTool({
      name: 'collect',
      description: "Read a child's full report, page by page. With no label, the report on all.",
      input: Collect,
      concurrent: () => true,
      run: ({ label, page = 1 }) => Promise.resolve(label ? this.page(this.find(label), page) : report(state, this.jobs(), [], window())),
    });
  }

  offered(): Tool[] {
    if (this.barred()) return [];
    return this.worker.team.state.dispatches.some(({ parent }) => parent === this.worker.id) ? [this.task, this.collect] : [this.task];
  }

  refusal(name: string): string | undefined {
    if (name !== 'task' && name !== 'collect') return undefined;
    return this.barred() ?? 'You have no children yet. Start some with `task`.';
  }

  private barred(): string | undefined {
    const { settings } = this.worker.team;
    if (settings.team === 'off') return 'Team tools are switched off. The user can turn them on by setting `fanout.team` to `ask` or `auto`.';
    if (!this.role.seat.delegates.length) return `The ${this.role.seat.name} seat does not delegate. Do the work yourself.`;
    return this.role.depth >= settings.maxDepth ? `You are at the deepest level that maxDepth (${settings.maxDepth}) allows. Do the work yourself.` : undefined;
  }

  private jobs(): Job[] {
    return currentJobs(this.worker.team.state).filter(({ parent }) => parent === this.worker.id);
  }

  private find(label: string): Job {
    const job = this.jobs().find(({ spec }) => spec.label === slug(label));
    if (!job) throw new Problem('usage', `No child has the label "${slug(label)}". The labels are: ${this.jobs().map(({ spec }) => spec.label).join(', ')}.`);
    return job;
  }

  private page(job: Job, number: number): string {
    const room = Math.floor(Math.min(RESULT_LIMIT, resultRoom(this.window())) * 0.8);
    const pages = [];
    // `encodeInto` stops at a whole character.
    for (let rest = fullText(this.worker.team.state, job); rest || !pages.length; ) {
      const { read } = new TextEncoder().encodeInto(rest, new Uint8Array(room));
      pages.push(rest.slice(0, read));
      rest = rest.slice(read);
    }
    const text = pages[number - 1];
    if (text === undefined) throw new Problem('usage', `The pages go from 1 to ${pages.length}.`);
    const next = number < pages.length ? `\n[Next: collect {"label":"${job.spec.label}","page":${number + 1}}]` : '';
    return envelope('job', { label: job.spec.label, state: statusText(job), page: `${number} of ${pages.length}` }, text) + next;
  }
}
