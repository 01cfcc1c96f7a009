// Reading a transcript.
import type { Call, Message } from '../protocol/messages';
import { callsOf, fromHost, textOf } from '../protocol/speech';
import type { Agent } from '../protocol/state';
import { prompt } from './prompts';

/** The calls of the latest reply that have no result, unless the conversation has moved on. */
export function unansweredCalls(messages: Message[]): Call[] {
  const index = messages.findLastIndex(({ role }) => role !== 'tool');
  const reply = messages[index];
  if (reply?.role !== 'assistant') return [];
  const answered = new Set(messages.slice(index + 1).map((message) => message.role === 'tool' && message.call));
  return callsOf(reply).filter(({ id }) => !answered.has(id));
}

/** The latest thing that an agent said, joined up if the length limit cut it into pieces. */
export function finalText(messages: Message[]): string {
  const replies = messages.filter((message) => message.role === 'assistant');
  const end = replies.findLastIndex((reply) => textOf(reply)) + 1;
  let start = Math.max(0, end - 1);
  while (replies[start - 1]?.finish === 'length') start--;
  return replies.slice(start, end).map(textOf).filter(Boolean).join('\n');
}

/** What the model is sent: the summary in place of what was compacted, and a result for every call, even one that was cut short. */
export function historyOf({ messages, compaction }: Agent): Message[] {
  const history: Message[] = compaction ? [fromHost(compaction.summary)] : [];
  let open: Call[] = [];
  for (const message of messages.slice(compaction?.from)) {
    if (message.role === 'tool') open = open.filter(({ id }) => id !== message.call);
    else {
      history.push(...open.map(({ id, name }): Message => ({ role: 'tool', call: id, name, text: prompt('interrupted'), failed: true })));
      open = message.role === 'assistant' ? callsOf(message) : [];
    }
    history.push(message);
  }
  return history;
}

export function plainText(message: Message): string {
  if (message.role !== 'assistant') return message.text;
  return message.parts.map((part) => (part.type === 'call' ? `${part.name}(${part.input})` : part.text)).join('\n');
}
