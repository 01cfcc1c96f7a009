import { expect, it } from 'vitest';
import { lookUp } from '../../../extension/models/prices';
import { providers } from '../../../extension/models/providers';

const tokens = { input: 100_000, output: 10_000, cacheRead: 0, cacheWrite: 0 };
const sonnet = { provider: 'anthropic', id: 'claude-sonnet-4-5' };

it('prices plain, cached and output tokens each at their own rate', async () => {
  const { price, contextWindow } = await lookUp(sonnet);
  expect(contextWindow).toBe(200_000);
  expect(price!(tokens)).toBeCloseTo(0.3 + 0.15, 6);
  expect(price!({ ...tokens, cacheRead: 80_000, cacheWrite: 10_000 })).toBeCloseTo(0.03 + 0.024 + 0.0375 + 0.15, 6);
});

it('prices a report of more cached tokens than input', async () => {
  expect((await lookUp(sonnet)).price!({ input: 10, output: 0, cacheRead: 100_000, cacheWrite: 0 })).toBeCloseTo(0.03, 6);
});

it.each(Object.entries(providers).flatMap(([provider, { suggestions }]) => suggestions.map((id) => ({ provider, id }))))('has a price for the suggested $provider/$id', async (model) => {
  expect((await lookUp(model)).price?.(tokens)).toBeGreaterThan(0);
});

it('prices a known model behind an unknown gateway', async () => {
  expect((await lookUp({ provider: 'openai-compatible', id: 'deepseek-chat' }, 'https://llm.example/v1')).price?.(tokens)).toBeGreaterThan(0);
});

it.each(['http://127.0.0.1:11434/v1', 'http://localhost:8080', 'http://[::1]:8000/v1'])('has no price for a local server at %s', async (baseUrl) => {
  expect(await lookUp({ provider: 'openai-compatible', id: 'deepseek-chat' }, baseUrl)).toEqual({});
});

it.each([{ provider: 'vscode', id: 'gpt-5' }, { provider: 'openai', id: 'no-such-model' }])('knows nothing of $provider/$id', async (model) => {
  expect(await lookUp(model)).toEqual({});
});
