import { expect, it } from 'vitest';
import { estimateTokens } from '../../../extension/models/tokens';

// The counts are those of OpenAI's o200k_base tokenizer.
it.each([
  ['prose', 'A lead agent plans the work, and its children carry it out side by side, each in a tree of its own.', 25],
  ['code', 'for (const [key, value] of Object.entries(rows)) {\n  total += value * 2;\n}', 23],
  ['JSON', '{"id":4821,"version":"1.20.3","sha":"9f86d081884c7d65","tags":["a","b"],"ok":true}', 38],
  ['Chinese', '每个子任务都在自己的工作树中运行，完成后合并。', 17],
])('is above the true count for %s, but under twice it', (_, text, count) => {
  expect(estimateTokens(text)).toBeGreaterThanOrEqual(count);
  expect(estimateTokens(text)).toBeLessThan(count * 2);
});
