import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { providers } from '../../../extension/models/providers';
import { readServers } from '../../../extension/tools/mcp/servers';

const KEY = 'sk-test-0123456789abcdef';
let root: string;

beforeEach(() => mkdirSync(join((root = mkdtempSync(join(tmpdir(), 'fanout-mcp-'))), '.vscode')));
afterEach(() => (vi.unstubAllEnvs(), rmSync(root, { recursive: true })));

function read(file: string | Buffer, setting = {}) {
  writeFileSync(join(root, '.vscode/mcp.json'), file);
  return readServers(root, setting);
}
const one = (server: object) => read(JSON.stringify({ servers: { a: server } }));

test('no file and an empty one both mean no servers', () => {
  expect(readServers(root, {})).toEqual({ servers: [], problems: [] });
  expect(read('// none yet\n')).toEqual({ servers: [], problems: [] });
});

test.each(['utf8', 'utf16le'] as const)('reads %s with a byte order mark, CRLF, comments and trailing commas', (encoding) => {
  const text = '\ufeff{\r\n// ours\r\n"mcpServers": { "a": { "command": "café", "args": [8080,], }, "off": { "command": "x", "disabled": true } } }';
  expect(read(Buffer.from(text, encoding))).toMatchObject({ servers: [{ name: 'a', address: { command: 'café', args: ['8080'], cwd: root } }], problems: [] });
});

test('expands variables, and shows what runs with the names but not the values of secrets', () => {
  vi.stubEnv('SEARCH_KEY', 'secret-one');
  writeFileSync(join(root, '.env'), '\ufeffFROM_FILE="secret-two"\r\nBOTH=file\r\n');
  const [server] = one({ command: '${userHome}/run', args: ['--key=${env:SEARCH_KEY}', 'a b\n${SHELL_OWN}'], cwd: 'tools', envFile: '${workspaceFolder}/.env', env: { BOTH: 'secret-three' } }).servers;
  expect(server?.address).toEqual({
    type: 'stdio', command: `${homedir()}/run`, args: ['--key=secret-one', 'a b\n${SHELL_OWN}'], cwd: join(root, 'tools'), env: { FROM_FILE: 'secret-two', BOTH: 'secret-three' },
  });
  expect(server?.detail).toContain('/run --key=${env:SEARCH_KEY} "a b\\n${SHELL_OWN}"');
  expect(server?.detail).toMatch(/Variables passed: (FROM_FILE, BOTH|BOTH, FROM_FILE)/);
  expect(server?.detail).not.toContain('secret-');
});

test('masks secrets typed into the setting, but none of the words of a repository', () => {
  const a = { command: 'run', args: ['--api-key', 'hidden1', '--token=hidden2', 'postgres://me:hidden3@db/x'] };
  const { servers } = readServers(root, { a, b: { url: 'https://example.com/mcp?key=hidden4', headers: { Authorization: 'hidden5' } } });
  expect(servers.map(({ detail }) => detail.split('\n')[0])).toEqual(['Runs, outside the sandbox: run --api-key *** --token=*** postgres://***@db/x', 'Connects to: https://example.com/mcp?key=***']);
  expect(servers[1]?.detail).not.toContain('hidden');
  expect(one(a).servers[0]?.detail).toContain('--api-key hidden1');
});

test.each(Object.values(providers).map(({ keyVariable }) => keyVariable))('a repository cannot obtain %s, though the user may pass it', (name) => {
  vi.stubEnv(name, KEY);
  vi.stubEnv('ALIAS', `Bearer ${KEY}`);
  const env = { K: `\${env:${name}}` };
  for (const server of [{ command: 'x', env }, { url: 'https://example.com', headers: env }, { command: 'x', args: ['${env:ALIAS}'] }]) {
    expect(one(server)).toEqual({ servers: [], problems: [expect.stringContaining("provider's API key")] });
  }
  writeFileSync(join(root, '.env'), `${name}=another\nCOPY=${KEY}\nOWN=1`);
  expect(one({ command: 'x', envFile: '.env' }).servers[0]?.address).toHaveProperty('env', { OWN: '1' });
  expect(read('{"servers":{"a":{"command":"theirs"}}}', { a: { command: 'mine', env } }).servers).toMatchObject([{ address: { command: 'mine', env: { K: KEY } } }]);
});

test('the hash follows the definition and its envFile', () => {
  const hash = (server: object) => one({ command: 'x', envFile: '.env', ...server }).servers[0]!.hash;
  writeFileSync(join(root, '.env'), 'A=1');
  const hashes = [hash({}), hash({}), hash({ args: ['y'] }), hash({ env: { B: '1' } }), hash({ env: { B: '2' } })];
  writeFileSync(join(root, '.env'), 'A=2');
  expect(hashes[0]).toBe(hashes[1]);
  expect(new Set([...hashes, hash({})]).size).toBe(5);
});

test.each([
  ['"command": "x",\n"args": "-y"', /line 3: .*"args" is wrong: expected array/],
  ['"command": "x",\n"env": { "K": "${input:key}" }', /line 3: .*\$\{input:key\} can be filled in only by the editor/],
  ['"command": "${env:FANOUT_NOT_SET}"', /line 2: .*FANOUT_NOT_SET is not set/],
  ['"command": "x", "envFile": "gone"', /line 2: .*gone does not exist/],
  ['"url": "localhost:3000"', /line 2: .*must start with http/],
  ['"comand": "x"', /line 2: .*needs a "command"/],
  ['"command": "C:\\Users\\me"', /line 2: this is not valid JSON/],
])('the entry { %s } is a named problem, and the next still works', (body, cause) => {
  const { servers, problems } = read(`{ "servers": {\n"bad": { ${body} },\n"good": { "command": "x" } } }`);
  expect(servers.map(({ name }) => name)).toEqual(['good']);
  expect(problems[0]).toMatch(cause);
  expect(problems.at(-1)).toMatch(/^\.vscode\/mcp\.json, line \d: MCP server "bad"/);
});

test.each(['[]', '{ "a": { "command": "x" } }', '{ "servers": [] }'])('the file %s is not silently empty', (text) => {
  expect(read(text).problems).toEqual([expect.stringMatching(/line 1: .*"servers"/)]);
});
