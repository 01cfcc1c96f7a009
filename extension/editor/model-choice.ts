import * as vscode from 'vscode';
import { type ProviderName, providers } from '../models/providers';
import { keyOf, secretName } from './host';
import { lmId } from './lm';
import { plainText } from './plain-text';
import { answered } from './trouble';

const providerNames = Object.keys(providers) as ProviderName[];
const separator = (label: string): vscode.QuickPickItem => ({ label, kind: vscode.QuickPickItemKind.Separator });

const setting = (name: 'model' | 'baseUrl'): string => String(vscode.workspace.getConfiguration('fanout').get(name) ?? '').trim();

/** An empty value is written, not removed: in a remote window, removing one can uncover another in the local settings. */
async function change(name: 'model' | 'baseUrl', value: string): Promise<void> {
  if (setting(name) !== value) await vscode.workspace.getConfiguration('fanout').update(name, value, vscode.ConfigurationTarget.Global);
}

export const chosenModel = (): string => setting('model');
const chosenProvider = () => providerNames.find((name) => chosenModel().startsWith(`${name}/`));

export async function chooseModel(secrets: vscode.SecretStorage): Promise<void> {
  const chats = await vscode.lm.selectChatModels();
  const item = (label: string, model: string) => ({ label: plainText(label), model, description: model === chosenModel() ? 'current' : undefined });
  const { model = '', provider } = await answered(vscode.window.showQuickPick<vscode.QuickPickItem & { model?: string; provider?: ProviderName }>([
    separator('VS Code, no key needed'),
    ...chats.map((chat) => item(`${chat.name} (${chat.vendor})`, `vscode/${lmId(chat)}`)),
    item('The first model that VS Code offers', ''),
    separator('With your own key or server'),
    ...providerNames.map((name) => ({ label: `${providers[name].title}…`, provider: name, description: name === chosenProvider() ? plainText(chosenModel()) : undefined })),
  ], { title: 'Team: Choose Model', placeHolder: 'The model for the lead and its children' }));

  // An endpoint belongs to its provider. Left in place, it would be sent the next provider's key.
  let baseUrl = provider && provider === chosenProvider() ? setting('baseUrl') : '';
  if (provider === 'openai-compatible') baseUrl = await askBaseUrl(baseUrl);
  const name = provider ? `${provider}/${await askModelId(provider)}` : model;
  await change('baseUrl', baseUrl);
  await change('model', name);
  if (provider && providers[provider].keyRequired && !(await keyOf(secrets, provider))) await askKey(secrets, provider);
}

async function askModelId(provider: ProviderName): Promise<string> {
  const { title, suggestions } = providers[provider];
  const other = 'Another model…';
  const picked = await answered(vscode.window.showQuickPick([...suggestions, other], { title, placeHolder: 'The model' }));
  if (picked !== other) return picked;
  const validateInput = (id: string) => (id.trim() ? undefined : 'Type the id of a model.');
  return (await answered(vscode.window.showInputBox({ title, prompt: 'The model id, as the provider spells it', ignoreFocusOut: true, validateInput }))).trim();
}

async function askBaseUrl(current: string): Promise<string> {
  const url = await answered(vscode.window.showInputBox({
    title: providers['openai-compatible'].title,
    prompt: 'The API root',
    value: current || 'http://127.0.0.1:11434/v1',
    ignoreFocusOut: true,
    validateInput: (text) => (/^https?:\/\//i.test(text.trim()) && URL.canParse(text.trim()) ? undefined : 'Type an http or https URL.'),
  }));
  return url.trim();
}

export async function setApiKey(secrets: vscode.SecretStorage): Promise<void> {
  const names = providerNames.toSorted((a, b) => Number(b === chosenProvider()) - Number(a === chosenProvider()));
  const items = await Promise.all(names.map(async (provider) => {
    const { title, keyVariable } = providers[provider];
    const source = (await secrets.get(secretName(provider))) ? 'a key is stored' : process.env[keyVariable] ? `using ${keyVariable}` : undefined;
    return { label: title, description: source, provider };
  }));
  const { provider } = await answered(vscode.window.showQuickPick(items, { title: 'Team: Set API Key', placeHolder: 'The provider' }));
  await askKey(secrets, provider);
}

async function askKey(secrets: vscode.SecretStorage, provider: ProviderName): Promise<void> {
  const { title } = providers[provider];
  const prompt = "Kept in VS Code's secret storage. Leave it empty to remove the stored key.";
  const key = (await answered(vscode.window.showInputBox({ title: `API key for ${title}`, prompt, password: true, ignoreFocusOut: true }))).trim();
  await (key ? secrets.store(secretName(provider), key) : secrets.delete(secretName(provider)));
  vscode.window.setStatusBarMessage(`The key for ${title} is ${key ? 'stored' : 'removed'}.`, 5000);
}
