import { Problem } from '../protocol/problem';
import type { Model } from './model';
import { type Provider, type ProviderName, providers } from './providers';
import type { Send } from './transport';

/** Always given to the SDKs, which would otherwise take an endpoint from the environment. */
const defaultUrls: Record<ProviderName, string> = {
  anthropic: 'https://api.anthropic.com/v1',
  openai: 'https://api.openai.com/v1',
  google: 'https://generativelanguage.googleapis.com/v1beta',
  'openai-compatible': '',
};

const dialects = {
  anthropic: () => import('./dialects/anthropic'),
  openai: () => import('./dialects/openai'),
  google: () => import('./dialects/google'),
  'openai-compatible': () => import('./dialects/openai-compatible'),
};

export interface HttpChoice {
  provider: ProviderName;
  id: string;
  /** Empty for the provider's own. */
  baseUrl: string;
  key: string | undefined;
}

/**
 * Checks the set-up and loads the provider's SDK. Sends nothing. The way to the user's proxy is either
 * `proxyVariables`, or a `send` that knows it.
 */
export async function httpModel(options: HttpChoice & { proxyVariables?: NodeJS.ProcessEnv; send?: Send }): Promise<Model> {
  const { provider, id, proxyVariables = {} } = options;
  const baseUrl = checkedUrl(options.baseUrl.trim() || defaultUrls[provider]);
  const key = checkedKey(providers[provider], options.key?.trim() ?? '');
  const [{ adapt }, { dialect }] = await Promise.all([import('./adapter'), dialects[provider]()]);
  const proxy = Object.keys(proxyVariables).some((name) => /_proxy$/i.test(name)) ? await (await import('./proxy')).proxyFor(baseUrl, proxyVariables) : undefined;
  return adapt(dialect, { ...providers[provider], provider, id, baseUrl, key, proxy }, options.send);
}

/** The messages never repeat the URL, which may hold a secret. */
function checkedUrl(text: string): string {
  const refuse = (cause: string) => new Problem('settings', `${cause} Set --base-url or fanout.baseUrl to the API root, such as http://127.0.0.1:11434/v1.`);
  if (!text) throw refuse('An openai-compatible model needs a base URL.');
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.protocol !== 'http:' && url?.protocol !== 'https:') throw refuse('The base URL is not an http or https URL.');
  if (url.username || url.password) throw refuse('The base URL must not hold a user name or password; give the credential as the API key.');
  if (url.search || url.hash) throw refuse('The base URL must not have a query or a fragment.');
  return url.origin + url.pathname.replace(/\/+$/, '');
}

function checkedKey({ title, keyVariable, keyRequired }: Provider, key: string): string {
  const next = `Set ${keyVariable}, or run "Team: Set API Key" in the editor.`;
  if (!key && keyRequired) throw new Problem('no-key', `There is no API key for ${title}. ${next}`);
  if (/[^\x20-\x7e]/.test(key)) throw new Problem('no-key', `The API key holds a line break or another character that cannot be sent. Copy it again. ${next}`);
  return key;
}
