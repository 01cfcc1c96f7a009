import { createAnthropic } from '@ai-sdk/anthropic';
import type { Dialect } from '../dialect';
import { snapshotOf } from '../prompt';

/** The API requires a limit. The SDK lowers it for models that it knows to allow less. */
const MAX_OUTPUT_TOKENS = 32_000;

export const dialect: Dialect<'bindsThinking' | 'lacksBindingControl'> = {
  connect: ({ id, baseUrl, key }, fetch) => createAnthropic({ baseURL: baseUrl, apiKey: key, fetch })(id),

  cachesBlocks: true,

  rules: {
    // Thinking is tied to all that came before it, which changes with the tools on offer, a snapshot, compaction or a fork.
    bindsThinking: /bound to a different conversation/,
    lacksBindingControl: /block_binding: Extra inputs|Unexpected value.*thinking-binding/,
  },

  tune(call, request, { learned }) {
    call.maxOutputTokens = MAX_OUTPUT_TOKENS;
    // Sent unasked, this would cost their thinking to the accounts that are not checked.
    if (learned.has('bindsThinking') && !learned.has('lacksBindingControl')) {
      call.providerOptions = { anthropic: { thinking: { blockBinding: { prefixMismatchBehavior: 'drop_block' } } } };
    }
    const { prompt, tools } = call;
    const lastReply = prompt.findLastIndex((message) => message.role === 'assistant');
    // Four breakpoints are allowed. Siblings share the first two. The previous request's tail is
    // marked again because the cache is searched only 20 blocks back from a breakpoint.
    const breakpoints = [
      tools?.findLast((tool) => tool.type === 'function'),
      prompt.find((message) => message.role === 'system'),
      prompt[lastReply - 1],
      prompt.at(snapshotOf(request) ? -2 : -1),
    ];
    for (const breakpoint of breakpoints) {
      if (breakpoint) breakpoint.providerOptions = { anthropic: { cacheControl: { type: 'ephemeral' } } };
    }
  },
};
