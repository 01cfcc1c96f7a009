// The panel holds only the messages that it has shown or been told of. Its transcripts have their true length, with holes for the rest.
import type { Message } from './messages';
import { callsOf } from './speech';
import { type Agent, LEAD, type RunState } from './state';

/** Messages in one excerpt. */
const SIZE = 50;
/** More than the lead's tab shows at first, so that it opens without a round trip. */
const LEAD_TAIL = 80;

/** An agent's messages from index `from` on. */
export interface Excerpt { agent: string; from: number; messages: Message[] }

/** `index`, moved back so that no result is parted from its call. */
export function stepStart(messages: Message[], index: number): number {
  let start = Math.max(0, index);
  while (start > 0 && messages[start]?.role === 'tool') start -= 1;
  return start;
}

/** At least one excerpt, so that even an empty range tells how far the transcript goes. */
export function excerptsOf({ id, messages }: Agent, from: number, to: number): Excerpt[] {
  const end = Math.min(to, messages.length);
  const start = stepStart(messages, Math.min(from, end));
  return Array.from({ length: Math.ceil((end - start) / SIZE) || 1 }, (_, index) => start + index * SIZE)
    .map((first) => ({ agent: id, from: first, messages: messages.slice(first, Math.min(first + SIZE, end)) }));
}

/** What a page gets unasked. Of a child that is only a last reply with calls, which the fold reads to tell tools from thinking. */
export function tailOf(agent: Agent): Excerpt[] {
  const { id, messages } = agent;
  const last = messages[stepStart(messages, messages.length - 1)];
  const count = id === LEAD ? LEAD_TAIL : last?.role === 'assistant' && callsOf(last).length ? 1 : 0;
  return excerptsOf(agent, messages.length - count, messages.length);
}

export function fillIn(state: RunState, { agent, from, messages }: Excerpt): void {
  const held = state.agents[agent]?.messages;
  if (!held) return;
  if (held.length < from) held.length = from;
  for (const [offset, message] of messages.entries()) held[from + offset] ??= message;
}

/** Just after the last hole from `from` on, or undefined if there is none. */
export function missingUntil(messages: Message[], from: number): number | undefined {
  for (let index = messages.length - 1; index >= from; index--) if (!messages[index]) return index + 1;
  return undefined;
}
