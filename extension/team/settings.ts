import fs from 'node:fs';
import path from 'node:path';
import { isRecord, parseJsonc } from '../protocol/jsonc';
import { Problem } from '../protocol/problem';
import { CONCEALED, type SettingName, settingNames, Settings } from '../protocol/settings';
import { oneLine } from '../protocol/wording';
import { readDefinition } from '../system/definitions';
import type { SettingsLayer, SettingsLayers } from './host';

const FREE: SettingName[] = ['verify', 'verifyTimeoutMs', 'setup', 'landing', 'review', 'register'];
const LIMITS: SettingName[] = [
  'maxSubagents', 'maxConcurrent', 'maxTeamConcurrent', 'maxDepth', 'budget.tokens', 'budget.usd', 'budget.requests',
  'watchdog.wallClockMs', 'watchdog.idleMs', 'watchdog.streamStallMs', 'watchdog.checkMs',
];
const CAUTION = ['off', 'ask', 'auto'];

/** A repository may set its checks and how work lands, and may tighten limits. It never picks a model or loosens anything. */
function repositoryMaySet(name: SettingName, value: unknown, user: Settings): boolean {
  if (FREE.includes(name) || value === user[name]) return true;
  if (name === 'team') return CAUTION.indexOf(value as string) < CAUTION.indexOf(user.team);
  return LIMITS.includes(name) && (value as number) < (user[name] as number);
}

/**
 * The settings in force, and a sentence for each one of the repository's that was passed over. A turn that is carried
 * on keeps its `earlier` settings, except where one is set now, and keeps landing where it began to.
 */
export function resolveSettings(layers: SettingsLayers, root?: string, earlier?: Settings): { settings: Settings; ignored: string[] } {
  const user = layered(earlier ?? Settings.parse({}), checked(layers.user));
  const settings = { ...user };
  const ignored: string[] = [];
  const files = root ? [readSettingsFile(path.join(root, '.fanout', 'config.json')), readEditorSettings(path.join(root, '.vscode', 'settings.json'))] : [];
  for (const layer of [...files, layers.workspace]) {
    for (const [name, value] of Object.entries(checked(layer, ignored)) as [SettingName, unknown][]) {
      if (repositoryMaySet(name, value, user)) Object.assign(settings, { [name]: value });
      else ignored.push(`A repository may not ${LIMITS.includes(name) ? 'raise' : 'change'} the setting ${name}, so its value is ignored. Set it in your own settings if you want it.`);
    }
  }
  return { settings: { ...layered(settings, checked(layers.overrides)), ...(earlier && { landing: earlier.landing }) }, ignored: [...new Set(ignored)] };
}

/** An endpoint goes with its provider: one provider's key must never be sent to the address that was given for another. */
function layered(below: Settings, above: Partial<Settings>): Settings {
  const switched = below.model && above.model && below.model.split('/')[0] !== above.model.split('/')[0];
  return { ...below, ...(switched && { baseUrl: '' }), ...above };
}

/** Names may be dotted or nested, in any letter case, with or without `fanout.`. With `unknown`, a name that is none of ours goes there and the rest still counts. */
function checked(layer?: SettingsLayer, unknown?: string[]): Partial<Settings> {
  const settings: Record<string, unknown> = {};
  const visit = (values: object, keys: string[]): void => {
    for (const [key, value] of Object.entries(values) as [string, unknown][]) {
      const written = [...keys, key.trim()].join('.');
      const name = settingNames.find((known) => known.toLowerCase() === written.toLowerCase().replace(/^fanout\./, ''));
      const fault = (text: string) => new Problem('settings', `${layer?.locate?.([...keys, key]) ?? layer?.source}: ${text}`);
      if (value === undefined || value === null || key === '$schema') continue;
      if (name) {
        const parsed = Settings.shape[name].safeParse(value);
        if (!parsed.success) throw fault(`${name} cannot be ${name in CONCEALED ? 'that' : oneLine(JSON.stringify(value), 60)}. ${parsed.error.issues[0]?.message}.`);
        settings[name] = parsed.data;
      } else if (typeof value === 'object' && keys.length < 2) visit(value, [...keys, key]);
      else if (unknown) unknown.push(fault(`there is no setting named "${oneLine(written, 60)}", so it is ignored.`).message);
      else throw fault(`there is no setting named "${oneLine(written, 60)}". The settings are: ${settingNames.join(', ')}.`);
    }
  };
  visit(layer?.values ?? {}, []);
  return settings;
}

/** A JSON file of settings, with comments and trailing commas allowed. */
export function readSettingsFile(file: string): SettingsLayer | undefined {
  if (!fs.existsSync(file)) return undefined;
  const { value, locate } = parseJsonc(readDefinition(file), file, 'settings');
  if (value === undefined) return undefined;
  if (!isRecord(value)) throw new Problem('settings', `${locate([])}: settings must be an object, such as { "verify": "npm test" }.`);
  return { source: file, values: value, locate };
}

/** The file is VS Code's, so it is our business only when it mentions Fanout. */
function readEditorSettings(file: string): SettingsLayer | undefined {
  const layer = fs.statSync(file, { throwIfNoEntry: false })?.isFile() && /"fanout[."]/.test(fs.readFileSync(file, 'latin1')) ? readSettingsFile(file) : undefined;
  return layer && { ...layer, values: Object.fromEntries(Object.entries(layer.values).filter(([key]) => /^fanout(\.|$)/.test(key))) };
}
