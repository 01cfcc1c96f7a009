import { expect, test } from 'vitest';
import { toolName, toolSchema } from '../../../extension/tools/mcp/offer';

test('long and odd names stay within what providers accept, and apart', () => {
  const server = 'io.github.some-organisation/a-server-with-a-very-long-name';
  const names = ['search_é_1', 'search_é_2'].map((tool) => toolName(server, tool, new Set()));
  for (const name of names) expect(name).toMatch(/^mcp__io_github[\w-]*__search___\d_\w{8}$/);
  expect(toolName(server, 'x'.repeat(200), new Set())).toHaveLength(64);
  expect(toolName('a', 'b__c', new Set([toolName('a__b', 'c', new Set())]))).not.toBe('mcp__a__b__c');
});

test('references are inlined, a recursive one is cut, and arrays get items', () => {
  const $defs = { node: { type: 'object', properties: { next: { $ref: '#/$defs/node' }, tags: { type: 'array' } } } };
  expect(toolSchema({ $schema: 'x', type: 'object', $defs, properties: { definitions: { $ref: '#/$defs/node', description: 'Head.' } } })).toEqual({
    type: 'object',
    properties: { definitions: { type: 'object', description: 'Head.', properties: { next: { type: 'object' }, tags: { type: 'array', items: {} } } } },
  });
});

test('alternatives at the top become properties, and only known ones are required', () => {
  const part = (name: string) => ({ properties: { [name]: { type: 'string' } }, required: [name] });
  expect(toolSchema({ oneOf: [part('id'), part('url')], allOf: [part('mode')], required: ['ghost'] })).toEqual({
    type: 'object', properties: { id: { type: 'string' }, url: { type: 'string' }, mode: { type: 'string' } }, required: ['mode'],
  });
});
