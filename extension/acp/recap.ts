// What an outside agent is sent.
import { plainText } from '../agent/history';
import { envelope, prompt } from '../agent/prompts';
import type { Message } from '../protocol/messages';
import type { Agent } from '../protocol/state';
import { clip } from '../tools/bounds';

/** Bytes of one earlier reply or result, and of them all. */
const ITEM_LIMIT = 2000;
const HISTORY_LIMIT = 48_000;

/** Where the messages begin that it has yet to answer. */
const unansweredFrom = (messages: Message[]) => messages.findLastIndex(({ role }) => role !== 'user') + 1;

/** For a session that knows the conversation. */
export const news = ({ messages }: Agent): string => messages.slice(unansweredFrom(messages)).map(plainText).join('\n\n');

/** All that it was told, whole, and as much of the latest that it did as fits. */
function retold(messages: Message[]): string {
  let room = HISTORY_LIMIT;
  return messages.toReversed().flatMap((message) => {
    if (message.role === 'user') return `[user] ${message.text}`;
    const text = `[${message.role}] ${clip(plainText(message), ITEM_LIMIT)}`;
    return (room -= Buffer.byteLength(text)) < 0 ? [] : text;
  }).reverse().join('\n\n');
}

/** For a new session, which knows nothing. */
export function recap(agent: Agent, system: string): string {
  const { messages, compaction } = agent;
  const history = [compaction?.summary, retold(messages.slice(compaction?.from, unansweredFrom(messages)))].filter(Boolean).join('\n\n');
  return [system, history && prompt('outside-history', { history: envelope('context', {}, history) }), news(agent)].filter(Boolean).join('\n\n');
}
