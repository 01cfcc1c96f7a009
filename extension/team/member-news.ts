// What the lead is told of a member that has stopped working.
import { finalText } from '../agent/history';
import { envelope, prompt } from '../agent/prompts';
import type { UserMessage } from '../protocol/messages';
import { callsOf, fromHost } from '../protocol/speech';
import { agentOf, type Job, LEAD, type RunState } from '../protocol/state';
import { oneLine } from '../protocol/wording';
import { clip } from '../tools/bounds';
import { JOB_LIMIT } from './report';

/** One line on a member that has gone idle, and what it last wrote to its peers. It wakes nobody. */
export function digest(state: RunState, job: Job): UserMessage {
  const sent = state.mail.filter(({ from, to }) => from === job.spec.label && to !== LEAD);
  const mail = sent.length ? ` Mail to peers (${sent.length}): ${sent.slice(-3).map(({ to, gist }) => `to ${to}, "${gist}"`).join('; ')}.` : '';
  return fromHost(envelope('job', { label: job.spec.label, state: 'idle' }, `${oneLine(finalText(agentOf(state, job.id).messages), 500)}${mail}`));
}

const stintOf = (state: RunState, job: Job) => agentOf(state, job.id).messages.slice(job.attemptFrom);

/** It has completed a card with no changes, or has looked around as a reader, and has not written to the lead. Only its reply can show for that. */
function hasNothingToShow(state: RunState, job: Job): boolean {
  const { status, spec, member } = job;
  const calls = stintOf(state, job).flatMap((message) => (message.role === 'assistant' ? callsOf(message) : []));
  const worked = status.is === 'answered' ? !!member?.delivers.length : status.is === 'idle' && spec.readOnly && calls.some(({ name }) => !name.startsWith('team_'));
  return worked && !state.mail.some(({ origin, to }) => to === LEAD && calls.some(({ id }) => origin === `${job.id}/${id}`));
}

/** Completing a card stops a member before it replies, so it is asked, once. */
export function askForFindings(state: RunState, job: Job): UserMessage | undefined {
  const [stint, text] = [stintOf(state, job), prompt('card-findings')];
  const asked = stint.some((message) => message.role === 'user' && message.text === text);
  return job.status.is === 'answered' && stint.at(-1)?.role === 'tool' && !asked && hasNothingToShow(state, job) ? fromHost(text) : undefined;
}

/** The reply of a member that has nothing else to show. It wakes the lead. */
export function findings(state: RunState, job: Job): UserMessage | undefined {
  if (!hasNothingToShow(state, job)) return undefined;
  const attributes = { label: job.spec.label, state: job.status.is === 'idle' ? 'idle' : `completed ${job.member?.delivers.join(', ')} with no changes` };
  return fromHost(prompt('findings', { report: envelope('job', attributes, clip(finalText(stintOf(state, job)), JOB_LIMIT)) }), 'wake');
}
