import { createHash } from 'node:crypto';
import { createOpenAICompatible, type MetadataExtractor } from '@ai-sdk/openai-compatible';
import type { JSONObject, LanguageModelV3Message, LanguageModelV3Prompt } from '@ai-sdk/provider';
import type { Dialect } from '../dialect';

type Chunk = { choices?: { delta?: { reasoning_content?: unknown; reasoning_details?: unknown } | null }[] };

/**
 * Reasoning goes back as `reasoning_content`, so only to a server that sent it under that name:
 * such servers may require it, and others may refuse the field. OpenRouter has Gemini's thought
 * signatures and OpenAI's reasoning among its `reasoning_details`, as the encrypted ones.
 */
const metadataExtractor: MetadataExtractor = {
  extractMetadata: () => Promise.resolve(undefined),
  createStreamExtractor() {
    let seen = false;
    const details: JSONObject[] = [];
    return {
      processChunk(chunk) {
        const { reasoning_content: content, reasoning_details: more } = (chunk as Chunk).choices?.[0]?.delta ?? {};
        seen ||= Boolean(content);
        if (Array.isArray(more)) details.push(...(more as (JSONObject | null)[]).filter((detail): detail is JSONObject => detail?.type === 'reasoning.encrypted'));
      },
      buildMetadata: () => ({ ...(seen && { reasoning: { field: 'reasoning_content' } }), ...(details.length > 0 && { reply: { details } }) }),
    };
  },
};

export const dialect: Dialect<'noUserAfterTool' | 'shortCallIds' | 'needsReasoning' | 'noCacheControl'> = {
  connect: ({ provider, id, baseUrl, key }, fetch) =>
    createOpenAICompatible({ name: provider, baseURL: baseUrl, apiKey: key, includeUsage: true, metadataExtractor, fetch })(id),

  keepsCallIds: true,
  imagesFollow: true,

  rules: {
    // Mistral's API, and its models' chat templates on any server.
    noUserAfterTool: /Unexpected role 'user' after role 'tool'|roles must alternate/i,
    shortCallIds: /Tool call id.*length (of )?9/i,
    // DeepSeek and Kimi want the field even on a reply that had no reasoning.
    needsReasoning: /reasoning_content.*(must be passed back|is missing)|missing `?reasoning_content/i,
    noCacheControl: /cache_control/,
  },

  tune(call, { messages }, { id, learned }) {
    // OpenRouter caches Claude only when asked, and then up to the last block. A snapshot there would be paid for and never read.
    const last = messages.at(-1);
    const cached = id.startsWith('anthropic/') && !learned.has('noCacheControl') && !(last?.role === 'user' && last.cue === 'snapshot');
    if (cached) call.providerOptions = { openaiCompatible: { cache_control: { type: 'ephemeral' } } };
    for (const message of call.prompt) {
      if (message.role === 'assistant') replayReasoning(message, learned.has('needsReasoning'));
    }
    if (learned.has('shortCallIds')) shortenCallIds(call.prompt);
    if (learned.has('noUserAfterTool')) call.prompt = call.prompt.flatMap(replyBetween);
  },
};

function replayReasoning(message: Extract<LanguageModelV3Message, { role: 'assistant' }>, required: boolean): void {
  const fields: JSONObject = required && !message.content.some(({ type }) => type === 'reasoning') ? { reasoning_content: '' } : {};
  for (const part of message.content) {
    const meta = part.providerOptions?.['openai-compatible'];
    if (meta?.details) fields.reasoning_details = meta.details;
    // The SDK reports Gemini's thought signatures under this provider's name, but reads them under `google`.
    if (meta) part.providerOptions = { google: meta };
  }
  message.providerOptions = { openaiCompatible: fields };
}

function shortenCallIds(prompt: LanguageModelV3Prompt): void {
  for (const part of prompt.flatMap<{ type: string; toolCallId?: string }>((message) => (message.role === 'system' ? [] : message.content))) {
    if (part.toolCallId && !/^[a-z\d]{9}$/i.test(part.toolCallId)) part.toolCallId = createHash('sha256').update(part.toolCallId).digest('hex').slice(0, 9);
  }
}

const replyBetween = (message: LanguageModelV3Message, index: number, prompt: LanguageModelV3Prompt): LanguageModelV3Prompt =>
  message.role === 'user' && prompt[index - 1]?.role === 'tool' ? [{ role: 'assistant', content: [{ type: 'text', text: 'I have the results.' }] }, message] : [message];
