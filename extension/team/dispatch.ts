import { LEAD } from '../protocol/events';
import { Problem } from '../protocol/problem';
import { currentJobs, type Dispatch, isLive, type Job, jobOf } from '../protocol/state';
import { listText, plural } from '../protocol/wording';
import { Halt } from './interruptions';
import { planSpecs, type Requested } from './specs';
import type { Role, Worker } from './worker';

export interface TaskCall {
  call: string;
  subagents: Requested[];
  context: string;
}

/** Plans the jobs of a `task` call, gets consent, starts them and waits for them. After a crash the same call picks up where it was. */
export async function dispatch(worker: Worker, role: Role, task: TaskCall): Promise<{ jobs: Job[]; notes: string[] }> {
  const { team } = worker;
  const { state, ledger, board } = team;
  const planned = state.dispatches.find(({ parent, call }) => parent === worker.id && call === task.call) ?? plan(worker, role, task);
  const jobs = planned.jobs.map((id) => jobOf(state, id));

  const waiting = jobs.filter(({ status }) => status.is === 'planned');
  if (waiting.length) {
    try {
      await consent(worker, waiting);
      const inherited = await role.handDown?.();
      if (inherited) for (const { id } of waiting) ledger.emit({ type: 'job.based', job: id, ...inherited });
    } catch (error) {
      const status = team.haltFor(error) ? ({ is: 'stopped', withRun: true } as const) : ({ is: 'discarded' } as const);
      for (const { id } of waiting) ledger.emit({ type: 'job.moved', job: id, status });
      throw error;
    }
    for (const { id, after } of waiting) ledger.emit({ type: 'job.moved', job: id, status: { is: after.length ? 'blocked' : 'queued' } });
  }

  await worker.watch.paused({ is: 'waiting' }, () => role.standBy(() => Promise.all(jobs.filter(isLive).map((job) => board.start(job, worker.scope.signal)))));
  worker.scope.signal.throwIfAborted();
  // The call stays unanswered, so that resuming the run waits for these jobs again.
  if (jobs.some(({ status }) => status.is === 'stopped' && status.withRun)) throw board.lastHalt ?? new Halt('stopped', 'Stopped.');
  return { jobs, notes: planned.notes };
}

function plan({ team, id: parent }: Worker, role: Role, { call, subagents, context }: TaskCall): Dispatch {
  const { state, settings, seats } = team;
  const earlier = currentJobs(state).filter((job) => job.parent === parent);
  const { specs, notes } = planSpecs(subagents, {
    parent: role.seat,
    seats,
    maxSubagents: settings.maxSubagents,
    noWriting: role.depth ? "only the lead's own children may write" : state.turn?.forced?.readOnly ? 'the user asked for a read-only fan-out' : undefined,
    earlier: earlier.map((job) => ({ spec: job.spec, live: isLive(job) })),
  });
  const first = Object.keys(state.jobs).length + 1;
  const ids = new Map([...earlier.map(({ spec, id }) => [spec.label, id] as const), ...specs.map(({ label }, index) => [label, `j${first + index}`] as const)]);
  const idOf = (label: string) => ids.get(label) as string;
  team.ledger.emit({
    type: 'dispatch.planned',
    dispatch: { id: state.dispatches.length + 1, parent, call, context, notes, kind: 'task' },
    jobs: specs.map((spec) => ({ id: idOf(spec.label), spec, after: spec.dependsOn.map(idOf) })),
  });
  return state.dispatches.at(-1) as Dispatch;
}

/** Arming forced mode is consent, and so is having approved the child that now delegates. */
async function consent(worker: Worker, jobs: Job[]): Promise<void> {
  const { settings, state } = worker.team;
  if (worker.id !== LEAD || settings.team === 'auto' || state.turn?.forced) return;
  const { choice, comment } = await worker.ask({
    kind: 'plan',
    title: `Start ${plural(jobs.length, 'child', 'children')}: ${listText(jobs.map(({ spec }) => spec.label))}?`,
    detail: jobs.map(({ spec }) => `${spec.label} (${spec.seat}): ${spec.description}`).join('\n'),
  });
  if (choice !== 'no') return;
  throw new Problem('refused', `The user declined this fan-out, and nothing was started. ${comment ? `They said: ${comment}` : 'Do the work yourself, or ask what they want.'}`);
}
