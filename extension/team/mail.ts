import { envelope, prompt } from '../agent/prompts';
import { Problem } from '../protocol/problem';
import { fromHost } from '../protocol/speech';
import { agentOf, currentJobs, type Job, LEAD, nameOf, type RunState } from '../protocol/state';
import { listText, oneLine, statusText } from '../protocol/wording';
import type { Ledger } from './ledger';
import { slug } from './specs';

/** Bytes in a message and in an inbox, and messages between agents in a run. */
const MESSAGE_LIMIT = 32 * 1024;
const UNREAD_LIMIT = 256 * 1024;
const RUN_LIMIT = 200;

const refuse = (reason: string) => new Problem('refused', `Not sent. ${reason}`);

/** It will make another request, or can be woken to. */
const canBeReached = ({ status, member }: Job): boolean =>
  ['blocked', 'queued', 'running', 'idle'].includes(status.is) || (!!member && member.shutdown !== 'approved' && status.is === 'merging');

function checkRoom(state: RunState, recipient: string, body: string): void {
  const size = Buffer.byteLength(body);
  if (!body.trim()) throw refuse('The message is empty.');
  if (size > MESSAGE_LIMIT) throw refuse(`The message has ${size} bytes, and the limit is ${MESSAGE_LIMIT} (32 KB). Send the gist, and name files for the rest.`);
  const unread = agentOf(state, recipient).inbox.reduce((sum, { typed = '' }) => sum + Buffer.byteLength(typed), size);
  if (unread > UNREAD_LIMIT) throw refuse(`${nameOf(state, recipient)} has too much unread mail (the limit is 256 KB). Wait until it has caught up.`);
}

/** From one agent to another by name, or from the lead to all. Sending again from the same `call` sends nothing twice. Returns the recipients' names. */
export function sendMail({ state, emit }: Ledger, sender: string, call: string, to: string, body: string): string[] {
  const origin = `${sender}/${call}`;
  const sent = state.mail.filter((mail) => mail.origin === origin).map((mail) => mail.to);
  const reachable = [LEAD, ...currentJobs(state).filter(canBeReached).sort((a, b) => a.depth - b.depth).map(({ id }) => id)].filter((id) => id !== sender);
  const everyone = to.trim() === '*';
  if (everyone && sender !== LEAD) throw refuse('Only the lead may write to everyone. Name one recipient.');
  const recipients = everyone ? reachable : reachable.filter((id) => nameOf(state, id) === slug(to)).slice(0, 1);
  if (!recipients.length && !sent.length) {
    const ended = currentJobs(state).find(({ spec, id }) => spec.label === slug(to) && id !== sender);
    const cause = everyone ? 'Nobody is running.' : ended ? `${ended.spec.label} has ended (${oneLine(statusText(ended), 80)}).` : `Nobody else is named "${oneLine(to, 40)}".`;
    throw refuse(`${cause} You can reach: ${reachable.map((id) => nameOf(state, id)).join(', ') || 'nobody'}.`);
  }
  const waiting = recipients.filter((id) => !sent.includes(nameOf(state, id)));
  if (state.mail.length + waiting.length > RUN_LIMIT) throw refuse(`This run has used its ${RUN_LIMIT} messages between agents. Finish your work without more.`);
  for (const id of waiting) checkRoom(state, id, body);
  const from = nameOf(state, sender);
  const text = prompt('peer', { envelope: envelope('peer_message', { from }, body) });
  for (const agent of waiting) emit({ type: 'mail.sent', agent, origin, message: { role: 'user', from: 'peer', sender: from, text, typed: body } });
  return [...sent, ...waiting.map((id) => nameOf(state, id))];
}

export function sendUserMail({ state, emit }: Ledger, job: Job, text: string): void {
  if (!canBeReached(job)) throw refuse(`${job.spec.label} has ended (${statusText(job)}).`);
  checkRoom(state, job.id, text);
  emit({ type: 'mail.sent', agent: job.id, message: { role: 'user', from: 'user', text: prompt('from-user', { text }), typed: text } });
}

/** Tells the senders, and the user, of the mail that a job has ended without reading. It stays in the inbox for a retry. */
export function reportUnread({ state, emit }: Ledger, job: Job): void {
  const unread = agentOf(state, job.id).inbox.filter(({ from }) => from === 'peer' || from === 'user');
  for (const sender of new Set(unread.map((message) => message.sender))) {
    const gists = unread.filter((message) => message.sender === sender).map(({ typed = '' }) => `"${oneLine(typed, 60)}"`);
    const text = `${job.spec.label} ended without reading what ${sender ?? 'you'} sent: ${listText(gists, 3)}`;
    const agent = sender === LEAD ? LEAD : currentJobs(state).find((other) => other.spec.label === sender && canBeReached(other))?.id;
    emit({ type: 'notice', level: 'warning', text });
    if (agent) emit({ type: 'mail.sent', agent, message: fromHost(text) });
  }
}
