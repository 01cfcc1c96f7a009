import { Problem } from '../protocol/problem';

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

const isProvider = (name: string): name is ProviderName => Object.hasOwn(providers, name);

/** Splits `<provider>/<id>` at the first slash: the id may contain more. */
export function parseModelName(name: string): { provider: ProviderName | 'vscode'; id: string } {
  const [provider = '', ...rest] = name.trim().split('/');
  const id = rest.join('/').trim();
  if (id && (provider === 'vscode' || isProvider(provider))) return { provider, id };
  const cause = name.trim() ? `"${name}" is not a model name.` : 'No model is chosen.';
  throw new Problem('no-model', `${cause} Name one as <provider>/<id>, such as anthropic/${providers.anthropic.suggestions[0]}. The providers are ${Object.keys(providers).join(', ')} and, in the editor, vscode.`);
}
