// From a parent's request to running jobs. After a crash, the same call picks up where it was.
import type { Seat } from '../agent/seats';
import type { Spec, Start } from '../protocol/jobs';
import { Problem } from '../protocol/problem';
import { callsOf } from '../protocol/speech';
import { agentOf, type Dispatch, isLive, type Job, jobOf, LEAD, nextJobId, type RunState } from '../protocol/state';
import { listText, plural } from '../protocol/wording';
import { Halt } from './interruptions';
import { childrenOf } from './results';
import { planSpecs, type Requested } from './specs';
import type { Team } from './team';
import type { Post } from './tools/gated';

export interface TaskCall {
  call: string;
  subagents: Requested[];
  context: string;
}

/** The seats that an agent may give to its children. In root-planner mode every reader may pass reading on. */
export function delegatesOf({ worker, role, outfit: { kit: { seats } } }: Post): Seat[] {
  const own = seats.delegatesOf(role.depth ? role.seat : seats.get('lead'));
  return own.length || worker.team.state.turn?.mode !== 'root-planner' ? own : [seats.find('explorer') ?? []].flat();
}

/** Why no child of an agent at this depth may write, if that is so. */
export function noWritingUnder({ turn }: RunState, depth: number): string | undefined {
  if (turn?.mode === 'root-planner') return 'only the lead writes in root-planner mode';
  if (turn?.mode === 'plan') return 'nothing is written in plan mode';
  return depth ? "only the lead's own children may write" : turn?.forced?.readOnly ? 'the user asked for a read-only fan-out' : undefined;
}

export function recordDispatch({ state, ledger }: Team, dispatch: Omit<Dispatch, 'id' | 'jobs'>, specs: Spec[]): Dispatch {
  const earlier = childrenOf(state, dispatch.parent).map(({ spec, id }) => [spec.label, id] as const);
  const ids = new Map([...earlier, ...specs.map(({ label }, index) => [label, nextJobId(state, index)] as const)]);
  const idOf = (label: string) => ids.get(label) as string;
  const jobs = specs.map((spec) => ({ id: idOf(spec.label), spec, after: spec.dependsOn.map(idOf) }));
  ledger.emit({ type: 'dispatch.planned', dispatch: { ...dispatch, id: state.dispatches.length + 1 }, jobs });
  return state.dispatches.at(-1) as Dispatch;
}

const jobsOf = (state: RunState, { jobs }: Dispatch) => jobs.map((id) => jobOf(state, id));

/** Plans the jobs of a `task` call, gets consent and starts them. */
export async function startDispatch(post: Post, { call, subagents, context }: TaskCall): Promise<{ jobs: Job[]; notes: string[] }> {
  const { worker, role } = post;
  const { team, id: parent } = worker;
  const { state } = team;
  const record = ({ specs, notes }: ReturnType<typeof planSpecs>) => recordDispatch(team, { parent, call, kind: 'task', context, notes }, specs);
  const proposed = state.dispatches.findLast((known) => known.parent === parent && known.call === call) ?? record(plan(post, subagents));
  const replan = (edited: Requested[]) => plan(post, edited, proposed);
  const edited = await consent(post, proposed, `Start ${plural(proposed.jobs.length, 'child', 'children')}`, replan);
  const dispatch = edited ? record({ specs: edited, notes: ['The user edited the plan before approving it. These are the jobs that ran.'] }) : proposed;
  const waiting = jobsOf(state, dispatch).filter(({ status }) => status.is === 'planned');
  const inherited = await (waiting.length ? role.handDown?.() : undefined)?.catch((error: unknown) => {
    for (const job of waiting.filter(isLive)) team.board.move(job, { is: 'stopped', withRun: !!team.haltFor(error) });
    throw error;
  });
  return { jobs: launch(post, dispatch, inherited), notes: dispatch.notes };
}

/** Starts a dispatch that needs no more consent. Without `inherited`, each job starts from the checkout. */
export function launch({ worker }: Post, dispatch: Dispatch, inherited?: { start: Start; branch: string }): Job[] {
  const { team } = worker;
  const { state, ledger, board } = team;
  const jobs = jobsOf(state, dispatch);
  for (const job of jobs.filter(({ status }) => status.is === 'planned')) {
    if (inherited) ledger.emit({ type: 'job.based', job: job.id, ...inherited });
    const asking = job.spec.fork ? agentOf(state, worker.id).messages.findLastIndex((message) => message.role === 'assistant' && callsOf(message).some(({ id }) => id === dispatch.call)) : -1;
    if (asking >= 0) ledger.emit({ type: 'forked', job: job.id, count: asking });
    board.move(job, { is: job.after.length ? 'blocked' : 'queued' });
  }
  // The lead's children outlive its calls; anybody else's end with their parent.
  for (const job of jobs.filter(isLive)) void board.start(job, worker.id === LEAD ? team.signal : worker.scope.signal);
  return jobs;
}

/** Waits, without a slot and with the clocks stopped, until the jobs have ended or `sooner` holds. */
export async function awaitJobs({ worker, role }: Post, jobs: Job[], sooner = () => false): Promise<void> {
  const { team, scope, watch } = worker;
  try {
    await watch.paused({ is: 'waiting' }, () => role.standBy(() => team.ledger.until(() => !jobs.some(isLive) || sooner(), scope.signal)));
  } finally {
    if (scope.signal.aborted && worker.id !== LEAD) await Promise.all(jobs.filter(isLive).map((job) => team.board.start(job, scope.signal)));
  }
  // The call stays unanswered, so that resuming the run waits for these jobs again.
  if (jobs.some(({ status }) => status.is === 'stopped' && status.withRun)) throw team.board.lastHalt ?? new Halt('stopped', 'Stopped.');
}

function plan(post: Post, requested: Requested[], replacing?: Dispatch): ReturnType<typeof planSpecs> {
  const { worker: { team, id }, role, outfit: { models } } = post;
  const { state, settings } = team;
  const own = Object.values(state.jobs).filter((job) => job.parent === id && job.dispatch !== replacing?.id);
  return planSpecs(requested, {
    seats: delegatesOf(post),
    maxSubagents: settings.maxSubagents,
    noWriting: noWritingUnder(state, role.depth),
    earlier: childrenOf(state, id).filter((job) => own.includes(job)).map((job) => ({ spec: job.spec, live: isLive(job) || job.status.is === 'idle' })),
    misfits: own.flatMap(({ status, spec }) => (status.is === 'failed' && status.reroute ? [spec] : [])),
    modelOf: (seat, wanted) => models.forSeat(seat, state.preset, wanted),
  });
}

/**
 * Arming forced mode is consent, and so is approving a submitted plan or the child that now delegates. With `replan`
 * the user may edit the jobs: the dispatch is then discarded, and the specs that are to replace it are returned.
 */
export async function consent({ worker }: Post, dispatch: Dispatch, title: string, replan?: (edited: Requested[]) => { specs: Spec[] }): Promise<Spec[] | undefined> {
  const { team } = worker;
  const { settings, state, board } = team;
  const all = jobsOf(state, dispatch);
  const declined = (comment?: string) => new Problem('refused', `The user declined this fan-out, and nothing was started. ${comment ? `They said: ${comment}` : 'Do the work yourself, or ask what they want.'}`);
  if (all.every(({ approved, status }) => !approved && status.is === 'discarded')) throw declined();
  if (all.some(({ approved }) => approved) || worker.id !== LEAD || settings.team === 'auto' || state.turn?.forced || state.turn?.planApproved) return undefined;

  const question = {
    kind: 'plan' as const,
    title: `${title}: ${listText(all.map(({ spec }) => spec.label))}?`,
    detail: all.map(({ spec }) => `${spec.label} (${spec.seat}): ${spec.description}`).join('\n'),
    dispatch: replan && dispatch.id,
  };
  const { choice, comment, specs } = await worker.ask(question, { check: (answer) => answer.specs && replan?.(answer.specs) }).catch((error: unknown) => {
    for (const job of all) board.move(job, { is: 'stopped', withRun: true });
    throw error;
  });
  if (choice !== 'no' && !(specs && replan)) return undefined;
  const edited = choice !== 'no' && specs ? replan?.(specs).specs : undefined;
  for (const job of all) board.move(job, { is: 'discarded' });
  if (!edited) throw declined(comment);
  return edited;
}
