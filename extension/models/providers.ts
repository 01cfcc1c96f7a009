import { Problem } from '../protocol/problem';
import type { Model } from './model';
import type { Send } from './transport';

export type ProviderName = 'anthropic' | 'openai' | 'google' | 'openai-compatible';

export interface Provider {
  title: string;
  /** The environment variable that holds the key. */
  keyVariable: string;
  keyRequired: boolean;
  /** Model ids to offer. Any other id is accepted too. */
  suggestions: string[];
}

export const providers: Record<ProviderName, Provider> = {
  anthropic: { title: 'Anthropic', keyVariable: 'ANTHROPIC_API_KEY', keyRequired: true, suggestions: ['claude-sonnet-5-5', 'claude-opus-5-5', 'claude-haiku-5-5'] },
  openai: { title: 'OpenAI', keyVariable: 'OPENAI_API_KEY', keyRequired: true, suggestions: ['gpt-6.1-sol', 'gpt-6-astra', 'gpt-6-luna'] },
  google: { title: 'Google', keyVariable: 'GOOGLE_GENERATIVE_AI_API_KEY', keyRequired: true, suggestions: ['gemini-3.8-flash', 'gemini-3.1-pro-preview', 'gemini-3.5-flash-lite'] },
  'openai-compatible': { title: 'OpenAI-compatible server', keyVariable: 'OPENAI_COMPATIBLE_API_KEY', keyRequired: false, suggestions: ['anthropic/claude-sonnet-4.5', 'qwen/qwen3-coder', 'deepseek-chat'] },
};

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

const isProvider = (name: string): name is ProviderName => Object.hasOwn(providers, name);

/** Splits `<provider>/<id>` at the first slash: the id may contain more. */
export function parseModelName(name: string): { provider: ProviderName | 'vscode'; id: string } {
  const [provider = '', ...rest] = name.trim().split('/');
  const id = rest.join('/').trim();
  if (id && (provider === 'vscode' || isProvider(provider))) return { provider, id };
  const cause = name.trim() ? `"${name}" is not a model name.` : 'No model is chosen.';
  throw new Problem('no-model', `${cause} Name one as <provider>/<id>, such as anthropic/${providers.anthropic.suggestions[0]}. The providers are ${Object.keys(providers).join(', ')} and, in the editor, vscode.`);
}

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
