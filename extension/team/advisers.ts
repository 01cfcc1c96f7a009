// Children that the host starts by itself: a job's reviewer, and the three voices of a council.
import { finalText } from '../agent/history';
import { envelope, prompt } from '../agent/prompts';
import { patch } from '../git/trees';
import type { Spec, Start, Work } from '../protocol/jobs';
import { Problem } from '../protocol/problem';
import { agentOf, hasSucceeded, type Job, type RunState } from '../protocol/state';
import { statusText } from '../protocol/wording';
import { clip } from '../tools/bounds';
import type { Fault } from './board';
import { awaitJobs, launch, recordDispatch } from './dispatch';
import { jobReport } from './report';
import type { Post } from './tools/gated';

const LENSES = ['risk', 'economy', 'structure'];
const DIFF_LIMIT = 24_000;

const contextOf = (state: RunState, job: Job) => state.dispatches[job.dispatch - 1]?.context ?? '';

/** `call` names the occasion, so that a resumed run finds the children that it had started for it. */
async function consult(post: Post, job: Job, kind: 'review' | 'lenses', call: string, specs: () => Promise<Spec[]> | Spec[], inherited?: { start: Start; branch: string }): Promise<Job[]> {
  const { team } = post.worker;
  const { state } = team;
  const known = state.dispatches.find((dispatch) => dispatch.parent === job.id && dispatch.call === call);
  const jobs = launch(post, known ?? recordDispatch(team, { parent: job.id, call, kind, context: contextOf(state, job), notes: [] }, await specs()), inherited);
  await awaitJobs(post, jobs);
  return jobs;
}

const adviser = (label: string, seat: string, description: string, text: string, model?: string): Spec =>
  ({ label, seat, description, prompt: text, model, readOnly: true, files: [], dependsOn: [] });

export const isCouncil = (state: RunState, job: Job): boolean => job.spec.seat === 'council' && state.dispatches[job.dispatch - 1]?.kind !== 'lenses';

/** What the council's own child is given to weigh. */
export async function hearLenses(post: Post, job: Job): Promise<string> {
  const { state } = post.worker.team;
  const { label, prompt: question, model } = job.spec;
  const voices = await consult(post, job, 'lenses', `lenses-${job.retries}`, () => LENSES.map((lens) => adviser(`${label}-${lens}`, 'council', `The lens of ${lens}`, `${question}\n\n${prompt(`lens-${lens}`)}`, model)));
  if (!voices.some(hasSucceeded)) throw new Problem('failed', `none of its three voices answered (${statusText(voices[0] as Job)})`);
  return prompt('council', { answers: voices.map((voice) => jobReport(state, voice)).join('\n') });
}

/** Has a reviewer read the job's diff against its spec. Work that nobody approved does not land. */
export async function reviewFault(post: Post, job: Job, work: Work): Promise<Fault | undefined> {
  const { worker: { team }, outfit: { kit, models } } = post;
  const { state, repository } = team;
  const { base, tree } = work;
  const spec = async () => {
    const cards = (job.member?.delivers ?? []).map((id) => `${state.cards[id]?.subject}\n${state.cards[id]?.description}`);
    const said = job.repairs ? `\nThe builder's answer to what was sent back to it:\n${clip(finalText(agentOf(state, job.id).messages), 3000)}` : '';
    const text = prompt('review', {
      job: envelope('job', { label: job.spec.label }, [job.spec.prompt, ...cards].join('\n') + said),
      diff: envelope('output', { command: 'git diff HEAD' }, clip((await patch(repository.shadow, base, tree, { binary: false })).toString(), DIFF_LIMIT)),
    });
    return [adviser(`${job.spec.label}-review`, 'reviewer', `Review ${job.spec.label}`, text, models.forSeat(kit.seats.get('reviewer'), state.preset))];
  };
  const [reviewer] = (await consult(post, job, 'review', `review-${job.retries}-${job.attemptFrom}-${tree}`, spec, { start: { base, tree, conflicts: [] }, branch: job.branch as string })) as [Job];
  if (!hasSucceeded(reviewer)) return { reason: 'review', cause: `its reviewer did not finish (${statusText(reviewer)})` };
  const review = finalText(agentOf(state, reviewer.id).messages);
  const verdict = verdictOf(review);
  if (verdict === 'approve') return undefined;
  const message = prompt('objections', { review: envelope('job', { label: reviewer.spec.label }, clip(review, 8000)) });
  return { reason: 'review', cause: verdict ? 'its reviewer objects' : 'its reviewer did not approve it', evidence: clip(review, 8000), repair: { message, start: job.start as Start } };
}

/** The last verdict line counts. A reply that opens or closes with a plain approval is taken as one too. */
function verdictOf(review: string): 'approve' | 'object' | undefined {
  const stated = [...review.matchAll(/^\W*verdict\W+(\w+)/gim)].at(-1)?.[1];
  if (stated) return /^approved?$/i.test(stated) ? 'approve' : 'object';
  const lines = review.trim().split('\n');
  const plain = [lines[0], lines.at(-1)].some((line) => /^\W*(approved?|lgtm|no objections?)\**([.!]|$)/i.test(line ?? ''));
  return plain && !/\b(but|however|except|once|provided)\b/i.test(review) ? 'approve' : undefined;
}
