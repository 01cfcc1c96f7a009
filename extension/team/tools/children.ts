// The tools through which an agent starts, follows, stops and writes to others.
import * as z from 'zod';
import { resultRoom } from '../../agent/calls';
import { envelope } from '../../agent/prompts';
import { Problem } from '../../protocol/problem';
import { LONGEST_DELAY_MS } from '../../protocol/settings';
import { agentOf, currentJobs, isAddressed, isLive, type Job, LEAD } from '../../protocol/state';
import { activityText, oneLine, statusText } from '../../protocol/wording';
import { defineTool, RESULT_LIMIT } from '../../tools/tool';
import { awaitJobs, delegatesOf, startDispatch } from '../dispatch';
import { sendMail } from '../mail';
import { fullText, roster } from '../report';
import { arrived, childrenOf, handOver, openProposals } from '../results';
import { listOf, Requested, slug } from '../specs';
import { type Gated, lookIn, type Post, teamIsOff } from './gated';

const LeadTask = z.object({
  subagents: listOf(Requested),
  context: z.string().optional().describe('Given to every child'),
  background: z.boolean().optional().describe('Return at once; their results wake you'),
});

/** Below the first level every child is read-only, so the rest of a spec is not worth its bytes in each request. */
const ChildTask = z.object({ subagents: listOf(z.object({ label: z.string(), prompt: z.string() }).loose().pipe(Requested)), context: z.string().optional() });

const Collect = z.object({ label: z.string().optional(), waitMs: z.number().optional(), page: z.number().optional() });
const Stop = z.object({ label: z.string() });
const Mail = z.object({ to: z.string(), body: z.string() });

export function childTools(post: Post): Gated[] {
  const { worker, role, window } = post;
  const { team, id } = worker;
  const { state, settings } = team;
  const find = (label: string): Job => {
    const jobs = childrenOf(state, id);
    const job = jobs.find(({ spec }) => spec.label === slug(label));
    if (!job) throw new Problem('usage', `No child has the label "${slug(label)}". The labels are: ${jobs.map(({ spec }) => spec.label).join(', ')}.`);
    return job;
  };

  const task = defineTool<z.infer<typeof LeadTask>>({
    name: 'task',
    description: role.depth
      ? 'Run read-only helpers in parallel and get their reports.'
      : `Run children in parallel, each in its own copy of the repository, and get their reports once their work has landed. Seats:\n${delegatesOf(post).map(({ name, description }) => `${name}: ${description}`).join('\n')}`,
    input: role.depth ? ChildTask : LeadTask,
    concurrent: () => true,
    async run({ subagents, context = '', background }, { call }) {
      const { jobs, notes } = await startDispatch(post, { call, subagents, context });
      if (background) return [`Started in the background: ${jobs.map(({ spec }) => spec.label).join(', ')}. Go on, or end your turn: their results will wake you.`, ...notes].join('\n');
      await awaitJobs(post, jobs, () => !role.depth && openProposals(state).length > 0);
      return handOver(team, id, jobs, { by: call, notes, window: window() });
    },
  });

  const collect = defineTool({
    name: 'collect',
    description: "Get the results that have arrived, waiting up to `waitMs` for one. With `label`, that child's full report, by `page`.",
    input: Collect,
    concurrent: () => true,
    async run({ label, waitMs = 0, page = 1 }, { call, signal }) {
      const awaited = label ? [find(label)] : childrenOf(state, id);
      const needed = () => isAddressed(agentOf(state, id)) || (!role.depth && openProposals(state).length > 0);
      const over = () => needed() || !awaited.some(isLive) || (!label && arrived(state, id, call).length > 0);
      if (waitMs > 0) await worker.watch.paused({ is: 'waiting' }, () => team.ledger.until(over, signal, Math.min(waitMs, LONGEST_DELAY_MS)));
      const [job] = awaited;
      if (label && job && !isLive(job)) {
        if (!job.member) team.ledger.emit({ type: 'job.collected', jobs: [job.id], by: call });
        return pageOf(post, job, page);
      }
      const news = label ? awaited : [...arrived(state, id, call), ...awaited.filter(isLive)];
      if (!news.length) return `Nothing is running, and nothing new has arrived. Give a label to read a report again.\n${roster(state, id)}`;
      return lookIn(post, handOver(team, id, news, { by: call, notes: [], window: window() }), news);
    },
  });

  const stop = defineTool({
    name: 'stop',
    description: 'End a child. Its work is saved, and does not land.',
    input: Stop,
    concurrent: () => true,
    async run({ label }, { call }) {
      const job = find(label);
      await team.board.dismiss(job, { is: 'stopped', withRun: false });
      return handOver(team, id, [job], { by: call, notes: [], window: window() });
    },
  });

  const status = defineTool({
    name: 'team_status',
    description: 'List the children and what each is doing.',
    input: z.object({}),
    concurrent: () => true,
    run: () => Promise.resolve(lookIn(post, currentJobs(state).slice(-100).map((job) => {
      const { activity } = agentOf(state, job.id);
      return `${job.spec.label} (${job.spec.seat}): ${oneLine(statusText(job) + (activity ? `, ${activityText(activity)}` : ''), 160)}`;
    }).join('\n'))),
  });

  const mail = defineTool({
    name: 'team_send_message',
    description: role.depth ? 'Send a message to "lead" or another child. Any reply comes later.' : 'Send a message to a running child, or with "*" to all. Any reply comes later.',
    input: Mail,
    concurrent: () => false,
    run: ({ to, body }, { call }) => Promise.resolve(`Sent to ${sendMail(team.ledger, id, call, to, body).join(', ')}.`),
  });

  const mayNotDelegate = () => {
    if (state.jobs[id]?.member) return 'Team members do not delegate. Put a job on the board, or do the work yourself.';
    if (!delegatesOf(post).length) return `The ${role.seat.name} seat does not delegate. Do the work yourself.`;
    return role.depth >= settings.maxDepth ? `You are at the deepest level that maxDepth (${settings.maxDepth}) allows. Do the work yourself.` : undefined;
  };
  const childless = () => teamIsOff(post) ?? (childrenOf(state, id).length ? undefined : 'You have no children yet.');
  const alone = () => (id === LEAD ? childless() : teamIsOff(post));
  return [{ tool: task, barred: () => teamIsOff(post) ?? mayNotDelegate() }, { tool: collect, barred: childless }, { tool: stop, barred: childless }, { tool: status, barred: alone }, { tool: mail, barred: alone }];
}

function pageOf({ worker, window }: Post, job: Job, number: number): string {
  const room = Math.floor(Math.min(RESULT_LIMIT, resultRoom(window())) * 0.8);
  const pages = [];
  // `encodeInto` stops at a whole character.
  for (let rest = fullText(worker.team.state, job); rest || !pages.length; ) {
    const { read } = new TextEncoder().encodeInto(rest, new Uint8Array(room));
    pages.push(rest.slice(0, read));
    rest = rest.slice(read);
  }
  const text = pages[number - 1];
  if (text === undefined) throw new Problem('usage', `The pages go from 1 to ${pages.length}.`);
  const next = number < pages.length ? `\n[Next: collect {"label":"${job.spec.label}","page":${number + 1}}]` : '';
  return envelope('job', { label: job.spec.label, state: statusText(job), page: `${number} of ${pages.length}` }, text) + next;
}
