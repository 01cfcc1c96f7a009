// Deciding by evidence what becomes of a job once its child has stopped.
import type { Ending } from '../agent/harness';
import { envelope, prompt } from '../agent/prompts';
import type { Member, Start } from '../protocol/jobs';
import { Problem } from '../protocol/problem';
import { agentOf, isAddressed, type Job } from '../protocol/state';
import { listText, oneLine } from '../protocol/wording';
import { reviewFault } from './advisers';
import type { Fault } from './board';
import { Dismissal } from './interruptions';
import { scopeOf } from './specs';
import { permitCommand } from './toolbox';
import type { Post } from './tools/gated';

/** Children are told to open with these words. */
const MISFIT = /^[^\n]{0,80}?((\bnot|n['’]t) my kind of (work|job|task)|REROUTE-NOT-RETRY)\b/i;

export async function judge(post: Post, job: Job, ending: Ending, conflicts: string[]): Promise<void> {
  const { state, board, settings } = post.worker.team;
  const { spec, member, work } = job;
  if (ending.is === 'incomplete') throw new Dismissal({ is: 'failed', cause: ending.cause, watchdog: ending.watchdog });
  if (member && !delivers(post, job, member)) return board.move(job, { is: 'idle' });
  if (!member && ending.is === 'answered' && MISFIT.test(ending.text)) throw new Dismissal({ is: 'failed', cause: `it is not a ${spec.seat}'s kind of work`, reroute: true });

  const reviewed = work?.files.length && (settings.review || spec.review);
  const fault = spec.readOnly ? undefined : (conflictFault(job, conflicts) ?? scopeFault(job) ?? (await checkFault(post, job)) ?? (reviewed ? await reviewFault(post, job, work) : undefined));
  if (fault) board.fault(job, fault);
  // Mail that came while its work was being saved and checked still gets its answer.
  else if (!member && isAddressed(agentOf(state, job.id))) board.move(job, { is: 'queued' });
  else board.move(job, work?.files.length ? { is: 'merging', step: 'waiting' } : { is: 'answered' });
}

/** A member's changes go on to land when it has completed a card, or is shutting down with none unfinished. */
function delivers({ worker }: Post, job: Job, member: Member): boolean {
  if (member.abandons !== undefined && job.work?.files.length) return false;
  return member.delivers.length > 0 || (member.shutdown === 'approved' && !worker.team.crew.cardsOf(job).length);
}

const again = (job: Job, message: string): Fault['repair'] => ({ message, start: job.start as Start });

function conflictFault(job: Job, conflicts: string[]): Fault | undefined {
  if (!conflicts.length) return undefined;
  return { reason: 'conflict', cause: `conflict in ${listText(conflicts)}`, repair: again(job, prompt('unresolved', { paths: listText(conflicts, 50) })) };
}

function scopeFault(job: Job): Fault | undefined {
  const { files } = job.spec;
  const within = scopeOf(files);
  const outside = (job.work?.files ?? []).filter(({ path }) => !within(path)).map(({ path, change }) => `${path} (${change})`);
  if (!outside.length) return undefined;
  const message = prompt('outside-scope', { files: files.join(', '), paths: listText(outside, 50) });
  return { reason: 'scope', cause: `changes outside its files: ${listText(outside)}`, repair: again(job, message) };
}

async function checkFault({ worker, role }: Post, job: Job): Promise<Fault | undefined> {
  const { team, watch, scope } = worker;
  const command = job.spec.verify;
  if (!command) return undefined;
  const refused = (evidence: string): Fault => ({ reason: 'consent', cause: 'its check was not allowed to run', evidence });
  try {
    await permitCommand(role.seat, command, (question) => worker.ask(question));
  } catch (error) {
    if (error instanceof Problem) return refused(error.message);
    throw error;
  }
  const activity = { is: 'tool', detail: `checking: ${oneLine(command, 80)}`, until: Date.now() + team.settings.verifyTimeoutMs } as const;
  const { is, output } = await watch.paused(activity, async () => team.checks.run(await role.place(), command, scope.signal, { agent: job.id }));
  if (is !== 'failed') return is === 'refused' ? refused(output) : undefined;
  return { reason: 'check', cause: 'its own check fails', evidence: output, repair: again(job, prompt('own-check', { evidence: envelope('output', {}, output) })) };
}
