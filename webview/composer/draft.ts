import type { Command } from '../../extension/protocol/commands';
import { messageOf } from '../../extension/protocol/problem';
import { parseTeamArgument } from '../../extension/protocol/team-argument';

export type Draft = { is: 'empty' } | { is: 'invalid'; error: string } | { is: 'ready'; command: Command };

/** What the input box would send. */
export function readDraft(typed: string): Draft {
  const text = typed.trim();
  if (!text) return { is: 'empty' };
  if (!/^\/team(\s|$)/i.test(text)) return { is: 'ready', command: { type: 'say', text } };
  const argument = text.slice('/team'.length).trim();
  try {
    parseTeamArgument(argument);
    return { is: 'ready', command: { type: 'team', argument } };
  } catch (error) {
    return { is: 'invalid', error: messageOf(error) };
  }
}
