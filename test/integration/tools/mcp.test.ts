import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import type { Answer, Ask } from '../../../extension/protocol/questions';
import { ifPresent } from '../../../extension/store/files';
import { McpHub, type HubOptions } from '../../../extension/tools/mcp/hub';
import { readServers } from '../../../extension/tools/mcp/servers';
import { RESULT_LIMIT, type ToolContext } from '../../../extension/tools/tool';
import { listening, REFERENCE } from '../../support/mcp';
import { workbench } from './workbench';

const everything = { command: process.execPath, args: [REFERENCE, 'stdio'] };
const awkward = (...args: string[]) => ({ command: process.execPath, args: [join(import.meta.dirname, 'awkward-server.mjs'), ...args] });
const eventually = (check: () => void) => vi.waitFor(check, { timeout: 60_000 });

afterEach(() => vi.unstubAllEnvs());

function start(definitions: Record<string, unknown>, options: Partial<HubOptions> = {}) {
  const bench = workbench({ lead: true });
  const warnings: string[] = [];
  const consents: Ask[] = [];
  const stop = new AbortController();
  const { servers } = readServers(bench.root, definitions);
  const hub = new McpHub({ servers, root: bench.root, signal: stop.signal, warn: (text) => warnings.push(text), ask: async (ask) => (consents.push(ask), { choice: 'yes' }), ...options });
  onTestFinished(() => hub.close());
  const pids = () => [...bench.read('server.log').matchAll(/\d+/g)].map(([pid]) => pid);
  return {
    ...bench, hub, warnings, consents, stop, pids,
    alive: () => pids().filter((pid) => /^[^Z]/.test(process.platform === 'linux' ? (ifPresent(() => readFileSync(`/proc/${pid}/stat`, 'utf8'))?.split(') ').at(-1) ?? '') : spawnSync('ps', ['-o', 'stat=', '-p', pid], { encoding: 'utf8' }).stdout.trim())),
    async use(name: string, input: object = {}, context: Partial<ToolContext> = {}): Promise<any> {
      return (await hub.tools()).find((tool) => tool.name === `mcp__${name}`)!.run(input, { ...bench.context, ...context });
    },
  };
}

describe('the reference server', () => {
  test('offers its tools with their schemas, and read-only ones answer unasked', async () => {
    const { hub, use, questions, consents, told } = start({ ref: everything });
    const tools = await hub.tools();
    expect(tools.find(({ name }) => name === 'mcp__ref__get-sum')).toMatchObject({ writes: false, schema: { type: 'object', required: ['a', 'b'] } });
    expect((await use('ref__get-sum', { a: 2, b: 40 })).text).toContain('42');
    expect((await use('ref__get-tiny-image')).image).toEqual({ mediaType: 'image/png', base64: expect.stringMatching(/^iVBOR/) });
    await expect(use('ref__get-sum', { a: 'two' })).rejects.toMatchObject({ code: 'failed', message: expect.stringMatching(/invalid/i) });
    expect(questions).toEqual([]);
    expect(told).not.toContain('begin');
    expect(consents).toMatchObject([{ kind: 'mcp', detail: expect.stringContaining('index.js'), remember: [expect.stringMatching(/^ref@\w{32}$/)] }]);
  });

  test('runs a tool that is not marked read-only only after a yes, and never for a read-only agent', async () => {
    const { use, user, questions, told } = start({ ref: everything });
    const toggle = 'ref__toggle-simulated-logging';
    await expect(use(toggle, {}, { readOnly: true })).rejects.toThrow('read-only');
    user.answer = { choice: 'no', comment: 'not now' };
    await expect(use(toggle)).rejects.toThrow('not now');
    expect(told).toEqual([]);
    user.answer = { choice: 'yes' };
    expect((await use(toggle)).text).toContain('Started');
    expect(told[0]).toBe('begin');
    expect(questions[1]).toMatchObject({ kind: 'mcp', remember: [expect.stringContaining('ref/toggle-simulated-logging@')] });
  });

  test('gets the variables of its definition, and none of our keys', async () => {
    vi.stubEnv('ANTHROPIC_API_KEY', 'sk-ant-0123456789abcdef');
    vi.stubEnv('SEARCH_TOKEN', 'for-the-server');
    const { use } = start({ ref: { ...everything, env: { TOKEN: '${env:SEARCH_TOKEN}' } } });
    const { text } = await use('ref__get-env');
    expect(JSON.parse(text).TOKEN).toBe('for-the-server');
    expect(text).not.toContain('sk-ant-');
  });

  test.each([['http', 'streamableHttp', '/mcp'], ['sse', 'sse', '/sse'], ['http', 'sse', '/sse']])('answers as type %s when it speaks %s', async (type, mode, path) => {
    const { use, hub, warnings } = start({ web: { type, url: (await listening(mode)) + path } });
    await hub.tools();
    expect(warnings).toEqual([]);
    expect((await use('web__echo', { message: 'hello' })).text).toContain('hello');
  });
});

describe('starting', () => {
  test('a server that is declined, missing or broken is a warning without its secrets, and the rest work', async () => {
    const broken = { command: process.execPath, args: ['-e', 'console.error("bad token", process.env.TOKEN)'], env: { TOKEN: 'hunter2-hunter2' } };
    const ask = async ({ title }: Ask): Promise<Answer> => ({ choice: title.includes('declined') ? 'no' : 'yes' });
    const { use, warnings, root } = start({ declined: awkward(), missing: { command: 'fanout-no-such-program' }, broken, ref: everything }, { ask });
    expect((await use('ref__echo', { message: 'still here' })).text).toContain('still here');
    expect(warnings.sort()).toEqual([
      expect.stringMatching(/"broken".*bad token \*\*\*$/),
      expect.stringMatching(/"declined".*not allowed/),
      expect.stringMatching(/"missing".*fanout-no-such-program was not found/),
    ]);
    expect(existsSync(join(root, 'server.log'))).toBe(false);
  });

  test('a server that never answers is given up', async () => {
    const { hub, warnings } = start({ odd: awkward('mute') }, { deadlines: { startMs: 200 } });
    expect(await hub.tools()).toEqual([]);
    expect(warnings).toEqual([expect.stringContaining('did not answer within 0.2 s')]);
  });

  test('a stop during start-up leaves no process and no warning', async () => {
    const { hub, stop, read, alive, warnings } = start({ odd: awkward('mute') });
    const tools = hub.tools();
    await eventually(() => expect(read('server.log')).toContain('initialize'));
    stop.abort();
    expect(await tools).toEqual([]);
    await eventually(() => expect(alive()).toEqual([]));
    expect(warnings).toEqual([]);
  });

  test('closing does not wait for an open question', async () => {
    const { hub } = start({ odd: awkward() }, { ask: () => new Promise(() => {}) });
    const tools = hub.tools();
    await hub.close();
    expect(await tools).toEqual([]);
  });
});

describe('an awkward server', () => {
  test('serves twenty agents from one process, and leaves none behind', async () => {
    const { hub, use, pids, alive } = start({ odd: awkward() });
    expect(await Promise.all(Array.from({ length: 20 }, () => use('odd__a_b')))).toEqual(Array(20).fill({ text: 'dotted' }));
    expect(pids()).toHaveLength(2);
    expect(alive()).toHaveLength(2);
    await hub.close();
    await eventually(() => expect(alive()).toEqual([]));
  });

  test('has all its pages listed, its results bounded and its errors passed on', async () => {
    const { hub, use } = start({ odd: awkward() });
    expect((await hub.tools()).map(({ name }) => name.replace('mcp__odd__', ''))).toEqual(['a_b', expect.stringMatching(/^a_b_\w{8}$/), 'big', 'crash', 'fail', 'hang']);
    expect(Buffer.byteLength((await use('odd__big')).text)).toBeLessThanOrEqual(RESULT_LIMIT);
    await expect(use('odd__fail')).rejects.toMatchObject({ code: 'failed', message: 'No such table.' });
  });

  test('is served when it refuses the handshake, as the 2026-07-28 protocol allows', async () => {
    const { hub, use, warnings, alive } = start({ odd: awkward('modern') });
    await hub.tools();
    expect(warnings).toEqual([]);
    expect(await use('odd__hello')).toEqual({ text: 'Hello.' });
    await hub.close();
    await eventually(() => expect(alive()).toEqual([]));
  });

  test('is told when a call is stopped', async () => {
    const { use, read } = start({ odd: awkward() });
    const stop = new AbortController();
    const call = use('odd__hang', {}, { signal: stop.signal });
    await eventually(() => expect(read('server.log')).toContain('tools/call'));
    stop.abort(new Error('Stopped.'));
    await expect(call).rejects.toThrow(/^Stopped\.$/);
    await eventually(() => expect(read('server.log')).toContain('notifications/cancelled'));
  });

  test('has a call cut off at its deadline', async () => {
    await expect(start({ odd: awkward() }, { deadlines: { callMs: 50 } }).use('odd__hang')).rejects.toThrow('did not answer within');
  });

  test('that crashes fails the call and later ones, and takes its helper with it', async () => {
    const { use, alive } = start({ odd: awkward() });
    await expect(use('odd__crash')).rejects.toThrow('MCP server "odd" failed');
    await expect(use('odd__big')).rejects.toThrow('has stopped');
    await eventually(() => expect(alive()).toEqual([]));
  });
});
