import { expect, test } from 'vitest';
import * as z from 'zod';
import { builtinTools, leadBash } from '../../../extension/tools/builtin';
import type { Tool } from '../../../extension/tools/tool';

const tools = builtinTools({ ripgrep: async () => 'rg' });
const definitionOf = ({ name, description, input }: Tool) => ({ name, description, parameters: { ...z.toJSONSchema(input, { io: 'input' }), $schema: undefined } });

test('the eight definitions together stay under 2.7 KB', () => {
  expect(tools.map(({ name }) => name)).toEqual(['read_file', 'write_file', 'edit_file', 'glob', 'grep', 'bash', 'outline', 'web_fetch']);
  expect(JSON.stringify(tools.map(definitionOf)).length).toBeLessThan(2700);
});

test('only the lead is told of `outside`', () => {
  expect(JSON.stringify(tools.map(definitionOf))).not.toContain('outside');
  expect(definitionOf(leadBash).parameters.properties).toHaveProperty('outside');
});

test('only proven read-only commands run alongside other calls', async () => {
  expect(await leadBash.concurrent({ command: 'git status' })).toBe(true);
  expect(await leadBash.concurrent({ command: 'npm test' })).toBe(false);
});
