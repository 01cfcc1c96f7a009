import { createOpenAICompatible, type MetadataExtractor } from '@ai-sdk/openai-compatible';
import type { Dialect } from '../dialect';

type Chunk = { choices?: { delta?: { reasoning_content?: unknown } | null }[] };

/**
 * Reasoning goes back as `reasoning_content`, so only to a server that sent it under that name:
 * such servers may require it, and others may refuse the field.
 */
const metadataExtractor: MetadataExtractor = {
  extractMetadata: () => Promise.resolve(undefined),
  createStreamExtractor() {
    let seen = false;
    return {
      processChunk: (chunk) => void (seen ||= Boolean((chunk as Chunk).choices?.[0]?.delta?.reasoning_content)),
      buildMetadata: () => (seen ? { reasoning: { field: 'reasoning_content' } } : undefined),
    };
  },
};

export const dialect: Dialect = {
  connect: ({ provider, id, baseUrl, key }, fetch) =>
    createOpenAICompatible({ name: provider, baseURL: baseUrl, apiKey: key, includeUsage: true, metadataExtractor, fetch })(id),

  keepsCallIds: true,
  imagesFollow: true,

  tune({ prompt }) {
    // The SDK reports Gemini's thought signatures under this provider's name, but reads them under `google`.
    for (const part of prompt.flatMap((message) => (message.role === 'assistant' ? message.content : []))) {
      const meta = part.providerOptions?.['openai-compatible'];
      if (meta) part.providerOptions = { google: meta };
    }
  },
};
