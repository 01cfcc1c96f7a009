import type { PriceOptions } from '@pydantic/genai-prices';
import { isLoopback } from './loopback';
import type { Model, Tokens } from './model';

export interface Listing {
  contextWindow?: number;
  /** US dollars for one request. Tiers depend on its size, so do not pass a sum of requests. */
  price?: (tokens: Tokens) => number;
}

const listings = new Map<string, Promise<Listing>>();

/** What the bundled catalogue knows about a model; empty if nothing. It never uses the network. */
export function lookUp({ provider, id }: Pick<Model, 'provider' | 'id'>, baseUrl = ''): Promise<Listing> {
  // The editor's models are paid for by subscription, and local ones are free and unlisted.
  if (provider === 'vscode' || (provider === 'openai-compatible' && isLoopback(baseUrl))) return Promise.resolve({});
  const key = JSON.stringify([provider, id, baseUrl]);
  const listing = listings.get(key) ?? find(id, sellers(provider, id, baseUrl));
  listings.set(key, listing);
  return listing;
}

/** Whose price list to read, best guess first: the server's own, the model's maker's, then OpenRouter's for its `maker/model` ids. */
function sellers(provider: string, id: string, baseUrl: string): PriceOptions[] {
  if (provider !== 'openai-compatible') return [{ providerId: provider }];
  return [...(baseUrl ? [{ providerApiUrl: baseUrl }] : []), id.includes('/') ? { providerId: 'openrouter' } : {}];
}

async function find(id: string, candidates: PriceOptions[]): Promise<Listing> {
  const { calcPrice } = await import('@pydantic/genai-prices');
  for (const seller of candidates) {
    const model = calcPrice({}, id, seller)?.model;
    if (!model) continue;
    const price = ({ input, output, cacheRead, cacheWrite }: Tokens) => {
      // The catalogue throws on more cached tokens than input, which a server may well report.
      const usage = { input_tokens: Math.max(input, cacheRead + cacheWrite), output_tokens: output, cache_read_tokens: cacheRead, cache_write_tokens: cacheWrite };
      return calcPrice(usage, id, seller)?.total_price ?? 0;
    };
    return { contextWindow: model.context_window, price };
  }
  return {};
}
