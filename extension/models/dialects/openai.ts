import { createHash } from 'node:crypto';
import { createOpenAI } from '@ai-sdk/openai';
import type { Dialect } from '../dialect';

export const dialect: Dialect = {
  connect: ({ id, baseUrl, key }, fetch) => createOpenAI({ baseURL: baseUrl, apiKey: key, fetch }).responses(id),

  tune(call, { system, tools }) {
    // The Responses API is strict unless told otherwise, which makes every optional argument required.
    call.tools = call.tools?.map((tool) => ({ ...tool, strict: false }));
    const promptCacheKey = createHash('sha256').update(JSON.stringify([tools, system])).digest('hex').slice(0, 32);
    // With nothing stored, the SDK asks reasoning models for their encrypted reasoning.
    call.providerOptions = { openai: { store: false, promptCacheKey } };
  },
};
