import type { LanguageModelV3Message, LanguageModelV3Prompt, LanguageModelV3ToolResultPart, SharedV3ProviderOptions } from '@ai-sdk/provider';
import type { Message, Part, ToolMessage } from '../protocol/messages';
import type { ModelRequest } from './model';

type AssistantContent = Extract<LanguageModelV3Message, { role: 'assistant' }>['content'];

/**
 * The conversation in a form that every provider accepts: it starts and ends on the user's side,
 * turns alternate, nothing is empty, and results follow their calls in order. A longer conversation
 * gives the same prefix, which keeps prompt caches warm.
 */
export function toPrompt({ system, messages }: ModelRequest, target: { provider: string; keepsCallIds?: boolean }): LanguageModelV3Prompt {
  const turns: LanguageModelV3Prompt = [];
  const resultOf = resultsIn(messages);
  const wireId = target.keepsCallIds ? (id: string) => id : uniqueIds();

  for (const message of messages) {
    if (message.role === 'user') addUserText(turns, message.text);
    if (message.role !== 'assistant') continue;

    const content: AssistantContent = [];
    const results: LanguageModelV3ToolResultPart[] = [];
    for (const part of message.parts) {
      const providerOptions = ownMeta(part, target.provider);
      if (part.type === 'call') {
        const call = { toolCallId: wireId(part.id), toolName: plainName(part.name) };
        content.push({ type: 'tool-call', ...call, input: argumentsOf(part.input), providerOptions });
        results.push({ type: 'tool-result', ...call, output: outputOf(resultOf(part.id)) });
      } else if (part.type === 'text' ? part.text.trim() : providerOptions) {
        content.push({ type: part.type, text: part.text, providerOptions });
      }
    }
    // Reasoning that led to nothing, as in a reply cut short, is refused.
    while (content.at(-1)?.type === 'reasoning') content.pop();
    if (content.length === 0) continue;

    const last = turns.at(-1);
    if (last?.role === 'assistant') last.content.push(...content);
    else turns.push({ role: 'assistant', content });
    if (results.length > 0) turns.push({ role: 'tool', content: results });
  }

  if (turns[0]?.role !== 'user') turns.unshift(userTurn('Begin.'));
  if (turns.at(-1)?.role === 'assistant') turns.push(userTurn('Continue.'));
  return system.trim() ? [{ role: 'system', content: system }, ...turns] : turns;
}

const userTurn = (text: string): LanguageModelV3Message => ({ role: 'user', content: [{ type: 'text', text }] });

function addUserText(turns: LanguageModelV3Prompt, text: string): void {
  if (!text.trim()) return;
  const last = turns.at(-1);
  const open = last?.role === 'user' ? last.content[0] : undefined;
  if (open?.type === 'text') open.text += `\n\n${text}`;
  else turns.push(userTurn(text));
}

/** Signatures and encrypted reasoning mean something only to the provider that wrote them. */
function ownMeta({ meta }: Part, provider: string): SharedV3ProviderOptions | undefined {
  return meta?.[provider] && ({ [provider]: meta[provider] } as SharedV3ProviderOptions);
}

/** Hands out each id's results in order, since some servers use the same ids in every reply. */
function resultsIn(messages: Message[]): (id: string) => ToolMessage | undefined {
  const results = new Map<string, ToolMessage[]>();
  for (const message of messages) {
    if (message.role === 'tool') results.set(message.call, [...(results.get(message.call) ?? []), message]);
  }
  return (id) => results.get(id)?.shift();
}

function outputOf(result: ToolMessage | undefined): LanguageModelV3ToolResultPart['output'] {
  if (!result) return { type: 'error-text', value: 'No result was recorded.' };
  return { type: result.failed ? 'error-text' : 'text', value: result.text.trim() ? result.text : '(no output)' };
}

const plainName = (name: string): string => name.replace(/[^\w-]/g, '_').slice(0, 64) || '_';

function uniqueIds(): (id: string) => string {
  const used = new Set<string>();
  return (id) => {
    let unique = plainName(id);
    for (let n = used.size; used.has(unique); n++) unique = `call_${n}`;
    used.add(unique);
    return unique;
  };
}

/** Providers accept only an object here. The call's result tells the model what was wrong with anything else. */
function argumentsOf(input: string): object {
  try {
    const value: unknown = JSON.parse(input);
    return typeof value === 'object' && value !== null && !Array.isArray(value) ? value : {};
  } catch {
    return {};
  }
}
