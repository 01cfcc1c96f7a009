import os from 'node:os';
import path from 'node:path';
import { httpModel } from '../models/http-model';
import { parseModelName, providers } from '../models/providers';
import { Problem } from '../protocol/problem';
import { stateHome } from '../store/home';
import type { Host } from '../team/host';
import { readSettingsFile } from '../team/settings';

/** The build may put this file in `dist` or in `dist/chunks`. */
export const MEDIA = path.join(__dirname.replace(/[\\/]chunks$/, ''), '..', 'media');

/** Taken out of the environment, so that no process that Fanout starts inherits it. */
const workersUrl = process.env.FANOUT_WORKERS_URL || undefined;
delete process.env.FANOUT_WORKERS_URL;

/** The terminal's side of a session: settings from `config.json` in the state folder and from options, keys from the environment. */
export function terminalHost(folder: string, overrides: Record<string, unknown>): Host {
  const home = stateHome(process.env);
  return {
    folder,
    home,
    media: MEDIA,
    userHome: os.homedir(),
    carriesSettings: true,
    nudgeDelayMs: 0,
    settings: () => ({ user: readSettingsFile(path.join(home, 'config.json')), overrides: { source: 'The command line', values: { 'workers.url': workersUrl, ...overrides } } }),
    async model({ model, baseUrl }) {
      if (!model) throw new Problem('no-model', `No model is chosen. Pass --model <provider>/<id>, where the provider is one of: ${Object.keys(providers).join(', ')}.`);
      const { provider, id } = parseModelName(model);
      if (provider === 'vscode') throw new Problem('no-model', `The vscode provider works only in the editor. Pass --model with one of: ${Object.keys(providers).join(', ')}.`);
      return httpModel({ provider, id, baseUrl, key: process.env[providers[provider].keyVariable], proxyVariables: process.env });
    },
    // The package has no binary for some platforms, where one on the PATH serves.
    ripgrep: () => import('@vscode/ripgrep').then(({ rgPath }) => rgPath, () => 'rg'),
  };
}
