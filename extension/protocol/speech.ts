import type { AssistantMessage, Call, UserMessage } from './messages';

export const textOf = (message: AssistantMessage): string => message.parts.map((part) => (part.type === 'text' ? part.text : '')).join('').trim();

export const callsOf = (message: AssistantMessage): Call[] => message.parts.filter((part) => part.type === 'call');

export const fromHost = (text: string, cue?: UserMessage['cue']): UserMessage => ({ role: 'user', from: 'host', text, cue });
