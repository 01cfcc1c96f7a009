import type { Call, Message, ToolMessage, UserMessage } from '../../extension/protocol/messages';
import type { Notice } from '../../extension/protocol/state';

export type Entry = { key: string } & (
  | { is: 'notice'; notice: Notice }
  | { is: 'user'; message: UserMessage }
  | { is: 'text' | 'reasoning'; text: string }
  | { is: 'call'; call: Call; result?: ToolMessage }
  | { is: 'cut'; finish: 'length' | 'refusal' }
);

/** The transcript from message `start` on, with each result joined to its call and each notice in its place. */
export function entriesOf(messages: Message[], notices: Notice[], start: number): Entry[] {
  const entries: Entry[] = [];
  const calls = new Map<string, Extract<Entry, { is: 'call' }>>();
  let next = notices.findLastIndex(({ position }) => position < start) + 1;
  for (let index = start; index <= messages.length; index++) {
    for (let notice; (notice = notices[next]) && notice.position <= index; next++) entries.push({ key: `notice ${next}`, is: 'notice', notice });
    const message = messages[index];
    if (message?.role === 'user') entries.push({ key: `${index}`, is: 'user', message });
    if (message?.role === 'tool') {
      const entry = calls.get(message.call);
      if (entry) entry.result = message;
    }
    if (message?.role !== 'assistant') continue;
    for (const [place, part] of message.parts.entries()) {
      const key = `${index}.${place}`;
      if (part.type === 'call') {
        const entry = { key, is: 'call', call: part } as const;
        calls.set(part.id, entry);
        entries.push(entry);
      } else if (part.text.trim()) entries.push({ key, is: part.type, text: part.text });
    }
    if (message.finish !== 'stop') entries.push({ key: `${index}`, is: 'cut', finish: message.finish });
  }
  return entries;
}

/** A call's arguments for reading: one per line, with strings as they are. */
export function argumentsText({ input }: Call): string {
  try {
    const values: unknown = JSON.parse(input);
    if (typeof values !== 'object' || !values) return input;
    return Object.entries(values).map(([name, value]) => `${name}: ${typeof value === 'string' ? value : JSON.stringify(value, null, 2)}`).join('\n');
  } catch {
    return input;
  }
}

/** Those of a call's arguments that are strings. */
export function stringArguments({ input }: Call): Record<string, string | undefined> {
  try {
    return Object.fromEntries(Object.entries(JSON.parse(input) as object).filter(([, value]) => typeof value === 'string'));
  } catch {
    return {};
  }
}
