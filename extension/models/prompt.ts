import type { LanguageModelV3Message, LanguageModelV3Prompt, LanguageModelV3ToolResultPart, SharedV3ProviderOptions } from '@ai-sdk/provider';
import type { Message, Part, ToolMessage } from '../protocol/messages';
import type { Dialect } from './dialect';
import type { ModelRequest } from './model';

type AssistantContent = Extract<LanguageModelV3Message, { role: 'assistant' }>['content'];
type UserContent = Extract<LanguageModelV3Message, { role: 'user' }>['content'];
type Target = Omit<Dialect, 'connect'> & { provider: string };

/** The text of a last message that no later request will repeat. */
export function snapshotOf({ messages }: ModelRequest): string | undefined {
  const last = messages.at(-1);
  return last?.role === 'user' && last.cue === 'snapshot' && last.text.trim() ? last.text : undefined;
}

/**
 * The conversation in a form that every provider accepts: it starts and ends on the user's side,
 * turns alternate, nothing is empty, and results follow their calls in order. A longer conversation
 * gives the same prefix, which keeps prompt caches warm.
 */
export function toPrompt(request: ModelRequest, target: Target): LanguageModelV3Prompt {
  const { system } = request;
  const snapshot = target.cachesBlocks ? snapshotOf(request) : undefined;
  const messages = snapshot ? request.messages.slice(0, -1) : request.messages;
  const turns: LanguageModelV3Prompt = [];
  const resultOf = resultsIn(messages);
  const wireId = target.keepsCallIds ? (id: string) => id : uniqueIds();

  for (const message of messages) {
    if (message.role === 'user') addUserText(turns, message.text);
    if (message.role !== 'assistant') continue;

    const content: AssistantContent = [];
    const results: LanguageModelV3ToolResultPart[] = [];
    const images: UserContent = [];
    for (const part of message.parts) {
      const providerOptions = ownMeta(part, target.provider);
      if (part.type === 'call') {
        const call = { toolCallId: wireId(part.id), toolName: plainName(part.name) };
        content.push({ type: 'tool-call', ...call, input: argumentsOf(part.input), providerOptions });
        const result = withoutRefusedImage(resultOf(part.id), target);
        results.push({ type: 'tool-result', ...call, output: outputOf(result, target) });
        if (result?.image && target.imagesFollow) {
          images.push({ type: 'text', text: `The image from ${call.toolName}, call ${call.toolCallId}:` }, { type: 'file', mediaType: result.image.mediaType, data: result.image.base64 });
        }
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
    if (images.length > 0) turns.push({ role: 'user', content: images });
  }

  if (turns[0]?.role !== 'user') turns.unshift(userTurn('Begin.'));
  if (turns.at(-1)?.role === 'assistant') turns.push(userTurn('Continue.'));
  if (snapshot) turns.push(userTurn(snapshot));
  return system.trim() ? [{ role: 'system', content: system }, ...turns] : turns;
}

const userTurn = (text: string): LanguageModelV3Message => ({ role: 'user', content: [{ type: 'text', text }] });

function addUserText(turns: LanguageModelV3Prompt, text: string): void {
  if (!text.trim()) return;
  const last = turns.at(-1);
  const open = last?.role === 'user' ? last.content.at(-1) : undefined;
  if (open?.type === 'text') open.text += `\n\n${text}`;
  else if (last?.role === 'user') last.content.push({ type: 'text', text });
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

function withoutRefusedImage(result: ToolMessage | undefined, { refusedImages }: Target): ToolMessage | undefined {
  if (!result?.image || !refusedImages?.includes(result.image.mediaType)) return result;
  return { ...result, image: undefined, text: `${result.text}\n[You cannot be shown ${result.image.mediaType}. Read a PNG copy instead.]` };
}

function outputOf(result: ToolMessage | undefined, { imagesFollow }: Target): LanguageModelV3ToolResultPart['output'] {
  if (!result) return { type: 'error-text', value: 'No result was recorded.' };
  const text = result.text.trim() ? result.text : '(no output)';
  if (!result.image || imagesFollow) return { type: result.failed ? 'error-text' : 'text', value: text };
  return { type: 'content', value: [{ type: 'text', text }, { type: 'image-data', mediaType: result.image.mediaType, data: result.image.base64 }] };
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
