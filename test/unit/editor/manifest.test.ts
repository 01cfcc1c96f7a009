import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { BOARD_VIEW, commandIds, TREE_SCHEME } from '../../../extension/editor/names';
import { Settings, settingNames } from '../../../extension/protocol/settings';

const manifest = JSON.parse(readFileSync(new URL('../../../package.json', import.meta.url), 'utf8'));
const { commands, configuration, menus, views } = manifest.contributes;
const described = (name: string) => configuration.properties[`fanout.${name}`];
const accepts = (name: string, value: unknown) => Settings.safeParse({ [name]: value }).success;

it('describes exactly the settings of the schema, with their defaults', () => {
  const defaults = Object.entries<any>(configuration.properties).map(([name, setting]) => [name.replace(/^fanout\./, ''), setting.default]);
  expect(Object.fromEntries(defaults)).toEqual(Settings.parse({}));
  expect(settingNames.filter((name) => !described(name).markdownDescription)).toEqual([]);
});

it.each(settingNames)('offers for %s only what the schema accepts', (name) => {
  const { enum: choices = [], minimum, maximum, exclusiveMinimum, default: value } = described(name);
  const inside = [value, ...choices, minimum, maximum].filter((edge) => edge !== undefined);
  const outside = [minimum - 1, maximum + 1, exclusiveMinimum].filter(Number.isFinite);
  expect(inside.filter((edge) => !accepts(name, edge))).toEqual([]);
  expect(outside.filter((edge) => accepts(name, edge))).toEqual([]);
});

it('keeps models, endpoints, MCP servers, the sandbox and workers out of the reach of a workspace', () => {
  expect(settingNames.filter((name) => described(name).scope === 'machine')).toEqual(['model', 'baseUrl', 'pinModel', 'presets', 'mcpServers', 'sandbox', 'workers.url', 'workers.ca']);
});

it('names the commands, the view and the scheme that the code registers', () => {
  const ids = commandIds.map((id) => `fanout.${id}`);
  expect(commands.map(({ command }: any) => command)).toEqual(ids);
  expect(ids).toEqual(expect.arrayContaining(Object.values<any[]>(menus).flat().map(({ command }) => command)));
  expect(views.fanout[0].id).toBe(BOARD_VIEW);
  expect(manifest.activationEvents).toContain(`onFileSystem:${TREE_SCHEME}`);
});
