import type { Usage } from './messages';

export const noUsage = (): Usage => ({ requests: 0, input: 0, output: 0, cacheRead: 0, cacheWrite: 0, usd: 0, estimated: false, unpriced: false });

export const addUsage = (a: Usage, b: Usage): Usage => ({
  requests: a.requests + b.requests,
  input: a.input + b.input,
  output: a.output + b.output,
  cacheRead: a.cacheRead + b.cacheRead,
  cacheWrite: a.cacheWrite + b.cacheWrite,
  usd: a.usd + b.usd,
  estimated: a.estimated || b.estimated,
  unpriced: a.unpriced || b.unpriced,
});

export const tokensOf = (usage: Usage): number => usage.input + usage.output;
