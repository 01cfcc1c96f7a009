import { createHash } from 'node:crypto';
import { createOpenAI } from '@ai-sdk/openai';
import type { LanguageModelV3Message } from '@ai-sdk/provider';
import type { Dialect } from '../dialect';
import { snapshotOf } from '../prompt';
import { withSteadyIds } from './steady-ids';

/** From GPT-5.6 on, a prefix is cached only where a request ended or was marked. Earlier models refuse the mark. */
const TAKES_BREAKPOINTS = /^gpt-(5\.([6-9]|\d\d)|[6-9])/;

export const dialect: Dialect<'lacksBreakpoints'> = {
  connect({ id, baseUrl, key }, fetch) {
    const isGateway = new URL(baseUrl).host !== 'api.openai.com';
    return createOpenAI({ baseURL: baseUrl, apiKey: key, fetch: isGateway ? async (url, init) => withSteadyIds(await fetch(url, init)) : fetch }).responses(id);
  },

  cachesBlocks: true,

  rules: { lacksBreakpoints: /prompt_cache_breakpoint/ },

  tune(call, request, { id, learned }) {
    // The Responses API is strict unless told otherwise, which makes every optional argument required.
    call.tools = call.tools?.map((tool) => ({ ...tool, strict: false }));
    const promptCacheKey = createHash('sha256').update(JSON.stringify([request.tools, request.system])).digest('hex').slice(0, 32);
    // With nothing stored, the SDK asks reasoning models for their encrypted reasoning.
    call.providerOptions = { openai: { store: false, promptCacheKey } };
    if (!TAKES_BREAKPOINTS.test(id) || learned.has('lacksBreakpoints')) return;
    // Siblings share the system prompt, and the next request shares all but the snapshot.
    mark(call.prompt.find(({ role }) => role === 'system'));
    if (snapshotOf(request)) mark(call.prompt.at(-2));
  },
};

function mark(message: LanguageModelV3Message | undefined): void {
  const part = message?.role === 'system' ? message : message?.content.at(-1);
  const block = part && 'output' in part && part.output.type === 'content' ? part.output.value.at(-1) : part;
  if (block) block.providerOptions = { openai: { promptCacheBreakpoint: { mode: 'explicit' } } };
}
