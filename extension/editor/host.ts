import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import * as vscode from 'vscode';
import type { EditorHost } from '../engine/link';
import type { HttpChoice } from '../models/http-model';
import type { Model } from '../models/model';
import { parseModelName, type ProviderName, providers } from '../models/providers';
import { Problem } from '../protocol/problem';
import type { Settings } from '../protocol/settings';
import { stateHome } from '../store/home';
import type { SettingsLayers } from '../team/host';
import { lmId, lmModel } from './lm';

const NUDGE_DELAY_MS = 3000;

export const secretName = (provider: ProviderName): string => `key.${provider}`;

export async function keyOf(secrets: vscode.SecretStorage, provider: ProviderName): Promise<string | undefined> {
  return (await secrets.get(secretName(provider))) || process.env[providers[provider].keyVariable];
}

export function editorHost(folder: string, context: vscode.ExtensionContext): EditorHost {
  return {
    folder,
    home: stateHome(process.env),
    settings: () => settingsOf(folder, context.extension.packageJSON as Manifest),
    model: (settings) => modelOf(settings, context.secrets),
    models: listedModels,
    media: context.asAbsolutePath('media'),
    userHome: homedir(),
    ripgrep,
    nudgeDelayMs: NUDGE_DELAY_MS,
  };
}

interface Manifest { contributes: { configuration: { properties: object } } }

function settingsOf(folder: string, { contributes }: Manifest): SettingsLayers {
  const names = Object.keys(contributes.configuration.properties).map((key) => key.slice('fanout.'.length));
  // The whole section at once, as each `inspect` merges all of the editor's settings anew.
  const section = vscode.workspace.getConfiguration(undefined, vscode.Uri.file(folder)).inspect('fanout');
  return {
    user: { source: 'your VS Code settings', values: valuesIn(names, section?.globalValue) },
    workspace: { source: 'the workspace settings', values: { ...valuesIn(names, section?.workspaceValue), ...valuesIn(names, section?.workspaceFolderValue) } },
  };
}

/** The editor keeps a name such as `budget.usd` as one object inside another. */
function valuesIn(names: string[], section: unknown): Record<string, unknown> {
  const valueOf = (name: string) => name.split('.').reduce((found, key) => (found as Record<string, unknown> | undefined)?.[key], section);
  return Object.fromEntries(names.map((name) => [name, valueOf(name)] as const).filter(([, value]) => value !== undefined));
}

async function modelOf({ model, baseUrl }: Settings, secrets: vscode.SecretStorage): Promise<Model | HttpChoice> {
  const { provider, id } = model ? parseModelName(model) : ({ provider: 'vscode', id: '' } as const);
  if (provider !== 'vscode') return { provider, id, baseUrl, key: await keyOf(secrets, provider) };
  const chats = await vscode.lm.selectChatModels();
  const chat = id ? (chats.find((offered) => lmId(offered) === id) ?? chats.find((offered) => offered.id === id || offered.family === id)) : chats[0];
  if (chat) return lmModel(chat);
  throw new Problem('no-model', `VS Code offers no language model${id && ` named "${id}"`}. Sign in to a provider such as GitHub Copilot, or choose a model with an API key.`);
}

/** Only VS Code lists its models. */
async function listedModels({ model }: Settings): Promise<string[]> {
  return !model || parseModelName(model).provider === 'vscode' ? (await vscode.lm.selectChatModels()).map(lmId) : [];
}

/** The editor's own binary, so that the package needs none for each platform. */
export function ripgrep(): Promise<string> {
  const binary = process.platform === 'win32' ? 'rg.exe' : 'rg';
  const folders = ['ripgrep/bin', `ripgrep-universal/bin/${process.platform}-${process.arch}`];
  const found = ['node_modules', 'node_modules.asar.unpacked']
    .flatMap((modules) => folders.map((folder) => join(vscode.env.appRoot, modules, '@vscode', folder, binary)))
    .find((path) => existsSync(path));
  return Promise.resolve(found ?? binary);
}
