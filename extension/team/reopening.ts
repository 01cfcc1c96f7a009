// Putting a job that has ended back to work, or away for good.
import { prompt } from '../agent/prompts';
import { merge } from '../git/trees';
import type { Landing } from '../protocol/jobs';
import type { UserMessage } from '../protocol/messages';
import { Problem } from '../protocol/problem';
import { agentOf, isLive, type Job } from '../protocol/state';
import { listText, statusText } from '../protocol/wording';
import { checkedOnTopOf, reject } from './decisions';
import type { Team } from './team';

const fromUser = (text: string, typed?: string): UserMessage => ({ role: 'user', from: 'user', text, typed });

export function requireStatus(job: Job, statuses: Job['status']['is'][], verb: string): void {
  if (!statuses.includes(job.status.is)) throw new Problem('refused', `${job.spec.label} cannot be ${verb}: it is ${statusText(job)}.`);
}

/** A held job goes through its checks and the merge queue afresh. A failed or stopped child is asked to carry on. */
export async function retry(team: Team, job: Job): Promise<void> {
  requireStatus(job, ['held', 'failed', 'stopped'], 'retried');
  if (job.depth > 1) throw new Problem('refused', `${job.spec.label} worked for another child, so retry that one.`);
  if (job.member && !team.state.team?.members.includes(job.id)) team.crew.change(job, { shutdown: 'approved' });
  const { branch } = await team.repository.checkout.position();
  const message = job.status.is !== 'held' && agentOf(team.state, job.id).messages.length > job.ownFrom ? fromUser(prompt('carry-on')) : undefined;
  team.ledger.emit({ type: 'job.retried', job: job.id, status: { is: job.start ? 'queued' : 'blocked' }, branch, message });
  void team.board.start(job);
}

/** Sends staged or held work back to its child with the user's words. */
export async function comment(team: Team, job: Job, text: string): Promise<void> {
  requireStatus(job, ['staged', 'held'], 'sent back');
  const { state, ledger, destination, repository: { shadow } } = team;
  const staged: Landing | undefined = state.landings.find(({ agent, to }) => agent === job.id && to === 'stage');
  const [base, tree] = staged ? [staged.before, staged.after] : [job.work?.base, job.work?.tree];
  const current = await destination.current(undefined, job.id);
  const merged = base && tree ? await merge(shadow, base, current.tree, tree) : { tree: current.tree, conflicts: [] };
  const conflict = merged.conflicts.length ? `\n\n${prompt('conflict', { paths: listText(merged.conflicts, 50) })}` : '';
  const unchecked = staged ? checkedOnTopOf(state, [staged]) : [];
  if (unchecked.length) ledger.emit({ type: 'stage.narrowed', landings: unchecked });
  shadow.keep(team.run, `${job.id}-start`, current.tree, merged.tree);
  ledger.emit({ type: 'job.returned', job: job.id, start: { base: current.tree, ...merged }, message: fromUser(prompt('comment', { text }) + conflict, text), repair: false });
  void team.board.start(job);
}

/** Its work stays in the shadow repository until the run is cleaned up. */
export async function discard(team: Team, job: Job): Promise<void> {
  if (job.status.is === 'staged') return reject(team, job.id);
  if (isLive(job) || job.status.is === 'idle') return team.board.dismiss(job, { is: 'discarded' });
  requireStatus(job, ['held', 'failed', 'stopped'], 'discarded');
  team.board.move(job, { is: 'discarded' });
}
