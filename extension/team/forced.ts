// Forced team mode: what the user and the lead are told, and when the lead is nudged.
import { prompt } from '../agent/prompts';
import type { Forced, Mode } from '../protocol/events';
import type { Message, UserMessage } from '../protocol/messages';
import { callsOf, fromHost } from '../protocol/speech';
import type { Turn } from '../protocol/state';
import { forcedText } from '../protocol/wording';

/** The time that the user has to cancel is the host's; this is what they read meanwhile. */
export const NUDGE_NOTICE = 'The lead finished without delegating, so it is about to be reminded to fan out.';

const children = (forced: Forced) => forcedText({ ...forced, parts: [] });

export const plannedNotice = (forced: Forced): string => `Planned: a fan-out to ${forcedText(forced)}. The lead is splitting the brief.`;

export function directive(forced: Forced, brief: string): UserMessage {
  const parts = forced.parts.join(', ') + (forced.readOnly ? ' (all read-only)' : '');
  const text = prompt(forced.parts.length ? 'directive-parts' : 'directive', { children: children(forced), parts, brief });
  return { role: 'user', from: 'user', text, typed: brief };
}

export const forcedBlock = (forced: Forced, mode: Mode): string => prompt('block', { children: children(forced), rule: prompt(`block-${mode}`) });

export const nudge = (forced: Forced): UserMessage => fromHost(prompt('nudge', { children: children(forced) }));

const isAttempt = (tool: string) => ['task', 'collect', 'submit_plan'].includes(tool) || tool.startsWith('team_');

/** The gate at the end of a turn that was neither stopped nor in error. `messages` are the lead's. */
export function needsNudge({ forced, nudged, from, settings }: Pick<Turn, 'forced' | 'nudged' | 'from' | 'settings'>, messages: Message[]): boolean {
  const used = messages.slice(from).flatMap((message) => (message.role === 'assistant' ? callsOf(message).map(({ name }) => name) : []));
  return !!forced && !nudged && settings.team !== 'off' && used.length > 0 && !used.some(isAttempt);
}
