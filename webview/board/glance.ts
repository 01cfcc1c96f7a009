// What a card tells of its child's conversation.
import type { Message } from '../../extension/protocol/messages';
import { callsOf } from '../../extension/protocol/speech';
import type { Agent } from '../../extension/protocol/state';
import { oneLine } from '../../extension/protocol/wording';
import { stringArguments } from '../transcript/entries';

const LENGTH = 160;

/** The sentences and lines of Markdown as plain text, without its headings and code. The last is empty unless it is unfinished. */
function sentencesOf(text: string): string[] {
  const prose = text.replace(/^ *```[^]*?(^ *```.*|$(?![^]))/gm, '').replace(/^#+ .*/gm, '').replace(/^ *(>|[-*+]|\d+\.) +|\*\*|`/gm, '');
  return prose.split(/\n|(?<=[.!?]) /).map((sentence) => oneLine(sentence, LENGTH));
}

/** The end of a long text, which still opens the code block that it starts in. */
function tailOf(text: string): string {
  const cut = text.lastIndexOf('\n', text.length - 4 * LENGTH) + 1;
  return (text.slice(0, cut).split('```').length % 2 ? '' : '```\n') + text.slice(cut);
}

const saidIn = (message?: Message): string => (message?.role === 'assistant' ? message.parts.map((part) => (part.type === 'text' ? part.text : '')).join('') : '');

/** The index of the last reply that has any text, or of a later hole that may be one. Never less than `from`. */
export function lastReplyAt({ messages }: Agent, from: number): number {
  let index = messages.length - 1;
  while (index > from && messages[index] && !saidIn(messages[index]).trim()) index -= 1;
  return Math.max(index, from);
}

const lastReply = (agent: Agent, from: number): string => saidIn(agent.messages[lastReplyAt(agent, from)]);

/** The last whole sentence that an agent has said. A card that followed every word could not be read. */
export const latestWords = (agent: Agent, from: number): string | undefined =>
  sentencesOf(tailOf(agent.draft.text)).slice(0, -1).findLast(Boolean) ?? sentencesOf(lastReply(agent, from)).findLast(Boolean);

/** How an agent's answer begins. */
export const answerGist = (agent: Agent, from: number): string => oneLine(sentencesOf(lastReply(agent, from)).join(' '), LENGTH);

/** The files that an agent has changed with its file tools, latest first. What its commands change shows only in its diff. */
export function editedFiles({ messages }: Agent, from: number): string[] {
  const asked = new Map<string, string | undefined>();
  const edited: string[] = [];
  for (const message of messages.slice(from).filter(Boolean)) {
    if (message.role === 'assistant') for (const call of callsOf(message)) asked.set(call.id, call.name === 'write_file' || call.name === 'edit_file' ? stringArguments(call).path : undefined);
    const path = message.role === 'tool' && !message.failed && asked.get(message.call);
    if (path) edited.push(path);
  }
  return [...new Set(edited.reverse())];
}
