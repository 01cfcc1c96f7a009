import { expect, it } from 'vitest';
import { isOverflow } from '../../../extension/models/errors';

it.each([
  ['Anthropic', 'prompt is too long: 213462 tokens > 200000 maximum'],
  ['Anthropic', 'input length and `max_tokens` exceed context limit: 190000 + 32000 > 200000'],
  ['OpenAI', 'Your input exceeds the context window of this model.'],
  ['OpenAI', "This model's maximum context length is 128000 tokens. However, your messages resulted in 130000 tokens."],
  ['Google', 'The input token count (1196265) exceeds the maximum number of tokens allowed (1048575).'],
  ['Ollama', 'the input length exceeds the context length'],
  ['Ollama', 'prompt too long; exceeded max context length by 1200 tokens'],
  ['llama.cpp', 'request (69716 tokens) exceeds the available context size (65536 tokens), try increasing it'],
  ['vLLM', 'The decoder prompt (length 9000) is longer than the maximum model length of 8192.'],
  ['OpenRouter', "This endpoint's maximum context length is 131072 tokens. However, you requested about 140000 tokens"],
  ['Copilot', 'prompt token count of 90000 exceeds the limit of 64000'],
  ['MiniMax', 'invalid params, context window exceeds limit'],
  ['Kimi', 'Your request exceeded model token limit: 262144 (requested: 270000)'],
  ['VS Code', 'Message exceeds token limit.'],
])('recognises an overflow at %s: %s', (_, text) => {
  expect(isOverflow(text)).toBe(true);
});

it.each([
  'This request would exceed the rate limit of 30,000 input tokens per minute. Reduce the prompt length or try again later.',
  'max_tokens: 32000 > 8192, which is the maximum allowed number of output tokens',
  'context deadline exceeded',
])('sees no overflow in: %s', (text) => {
  expect(isOverflow(text)).toBe(false);
});
