// Getting children's results and proposals to their parent, once.
import { envelope, prompt } from '../agent/prompts';
import { currentJobs, hasSucceeded, isLive, type Job, jobOf, LEAD, nameOf, type RunState } from '../protocol/state';
import { clip } from '../tools/bounds';
import { report } from './report';
import type { Team } from './team';

/** The jobs that an agent started, leaving out those that the host started for it. */
export const childrenOf = (state: RunState, parent: string): Job[] =>
  currentJobs(state).filter((job) => job.parent === parent && ['task', 'team'].includes(state.dispatches[job.dispatch - 1]?.kind ?? ''));

const hasEnded = (job: Job) => !isLive(job) && job.status.is !== 'idle' && !(job.status.is === 'stopped' && job.status.withRun);

/** Results that the parent has not had. A call that is run again after a crash gets what it took the first time. A member's normal end is no news. */
export const arrived = (state: RunState, parent: string, by?: string): Job[] =>
  childrenOf(state, parent).filter((job) => hasEnded(job) && job.approved && (!job.collectedBy || job.collectedBy === by) && !(job.member && hasSucceeded(job)));

/** Those whose child is still waiting for the answer. */
export const openProposals = (state: RunState) => state.proposals.filter(({ answer, agent }) => answer === undefined && isLive(jobOf(state, agent)));

export function proposalsText(state: RunState): string {
  const open = openProposals(state);
  const texts = open.map(({ id, agent, path, line, current, replacement, reason }) =>
    envelope('proposal', { id: String(id), from: nameOf(state, agent), at: line ? `${path}:${line}` : path }, clip(`${reason}\nReplace:\n${current}\nWith:\n${replacement}`, Math.floor(16_000 / open.length))));
  return open.length ? prompt('proposals', { proposals: texts.join('\n') }) : '';
}

/** The report on these jobs. Those that have ended count as collected from now on. */
export function handOver({ state, ledger }: Team, parent: string, jobs: Job[], { by, notes, window }: { by: string; notes: string[]; window: number }): string {
  const ended = jobs.filter((job) => hasEnded(job) && !job.collectedBy).map(({ id }) => id);
  if (ended.length) ledger.emit({ type: 'job.collected', jobs: ended, by });
  const rest = jobs.some(isLive) ? ['Get the rest with `collect` and a waitMs, or end your turn and they will wake you.'] : [];
  return [parent === LEAD && proposalsText(state), report(state, jobs, [...notes, ...rest], window)].filter(Boolean).join('\n');
}
