import { once } from 'node:events';
import { chmodSync, existsSync, readFileSync, renameSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer, type AddressInfo } from 'node:net';
import { join } from 'node:path';
import { afterEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { git, put, testSandbox, workbench } from './workbench';

afterEach(() => void vi.unstubAllEnvs());

const sandboxed = (lead = false) => workbench({ sandbox: 'auto', lead });
const connect = (to: string): string => `node -e "require('net').connect(${to}).on('connect', () => process.exit(0)).on('error', () => process.exit(7))"`;

describe.skipIf(!testSandbox)('the sandbox', () => {
  test('runs commands unasked, writing only in the tree, the temp folder and the cache', async () => {
    const { root, checkout, temp, cache, call, questions } = sandboxed();
    symlinkSync(checkout, join(root, 'theirs'));
    await call('bash', { command: 'touch b /tmp/c "$XDG_CACHE_HOME/d"' });
    expect([join(root, 'b'), join(temp, 'c'), join(cache, 'd')].filter((path) => !existsSync(path))).toEqual([]);
    for (const path of ['theirs/b', '../b', '.git', '../shadow/config']) expect(await call('bash', { command: `echo x >> ${path}` })).toContain('writes only in the working tree');
    expect(questions).toEqual([]);
  });

  test('runs each command once while the user keeps saving a file that it mounts over', async () => {
    const { checkout, call, read } = sandboxed();
    const saving = setInterval(() => {
      writeFileSync(join(checkout, 'saving'), 'theirs');
      renameSync(join(checkout, 'saving'), join(checkout, 'a.txt'));
    }, 2);
    const outputs = [];
    try {
      for (let count = 0; count < 40; count++) outputs.push(await call('bash', { command: 'echo x >> log; echo b' }));
    } finally {
      clearInterval(saving);
    }
    expect([new Set(outputs), read('log')]).toEqual([new Set(['b']), 'x\n'.repeat(40)]);
  });

  test('lets a read-only agent run anything but change nothing', async () => {
    const { call, context, read, told } = sandboxed();
    context.readOnly = true;
    expect(await call('bash', { command: 'node -p 1+1; echo x > a.txt' })).toMatch(/^2\n[^]*read-only for you/);
    expect([read('a.txt'), told]).toEqual(['one\n', ['prepare all', 'begin', 'deadline 120000']]);
  });

  test('explains a failed write to the index, and its advice works', async () => {
    const { call, read } = sandboxed();
    expect(await call('bash', { command: 'echo x > a.txt; git restore a.txt' })).toContain('git show HEAD:path > path');
    await call('bash', { command: 'git show HEAD:a.txt > a.txt' });
    expect(read('a.txt')).toBe('one\n');
  });

  test("keeps the lead out of the user's .git until a person lets it outside", async () => {
    const { checkout, run, questions } = sandboxed(true);
    expect(await run('git tag v1')).toMatchObject({ code: 128, output: expect.stringContaining('`outside`') });
    expect(await run('mv .git moved')).toMatchObject({ code: 1 });
    await run('git tag v1', { outside: true });
    expect([git(checkout, 'tag'), questions.map(({ kind }) => kind)]).toEqual(['v1\n', ['outside']]);
  });

  test("hides credentials and other agents' state, but not the rest of the home folder", async () => {
    const { base, home, call } = sandboxed();
    const user = join(base, 'user');
    const secrets = ['.ssh/id', '.aws/credentials', '.config/gh/hosts.yml', '.config/Code/User/state', '.netrc', '.cargo/credentials.toml', 'dotfiles/kube/config'];
    put(user, { ...Object.fromEntries(secrets.map((name) => [name, 'hunter2'])), notes: 'plain\n', '.npmrc': 'fund=false\n//example.invalid/:_authToken=hunter2\n' });
    symlinkSync('dotfiles/kube', join(user, '.kube'));
    put(home, { journal: 'hunter2' });
    vi.stubEnv('HOME', user);
    expect(await call('bash', { command: `grep -Rs hunter2 ~ "${home}"; cat ~/notes ~/.npmrc` })).toBe('plain\nfund=false');
    expect(readFileSync(join(user, '.npmrc'), 'utf8')).toContain('hunter2');
  });

  test('shows no process of the host, and grants no capability', async () => {
    const { call } = sandboxed();
    expect(await call('bash', { command: `test -e /proc/${process.pid}/environ || grep CapEff /proc/self/status` })).toMatch(/^CapEff:\s0+$/);
  });

  test('runs a toolchain that lies in the temp folder', async () => {
    const { base, call } = sandboxed();
    put(base, { 'kit/bin/greet': '#!/bin/sh\ncat "$(dirname "$0")/../lib/words"', 'kit/lib/words': 'hello' });
    chmodSync(join(base, 'kit/bin/greet'), 0o755);
    vi.stubEnv('PATH', `${join(base, 'kit/bin')}:${process.env.PATH}`);
    expect(await call('bash', { command: 'greet' })).toBe('hello');
  });

  test("reaches the host's network only with approval, also once it has a loopback of its own", async () => {
    const { run, questions, user } = sandboxed();
    const server = createServer((socket) => socket.on('error', () => {})).listen(0, '127.0.0.1');
    onTestFinished(() => void server.close());
    await once(server, 'listening');
    const command = connect(`${(server.address() as AddressInfo).port}, '127.0.0.1'`);
    expect(await run(command)).toMatchObject({ code: 7 });
    await run('true', { background: true });
    expect(await run(command)).toMatchObject({ code: 7 });
    expect(await run(command, { network: true })).toMatchObject({ code: 0 });
    user.answer = { choice: 'no' };
    expect(await run(command, { network: true })).toMatchObject({ is: 'refused' });
    expect(questions.map(({ kind }) => kind)).toEqual(['network', 'network']);
  });

  test("cannot reach a socket in the user's runtime folder, even with a toolchain beside it", async () => {
    const { base, run } = sandboxed();
    put(base, { 'run/bin/tool': '' });
    vi.stubEnv('PATH', `${join(base, 'run/bin')}:${process.env.PATH}`);
    vi.stubEnv('XDG_RUNTIME_DIR', join(base, 'run'));
    const server = createServer().listen(join(base, 'run/bus'));
    onTestFinished(() => void server.close());
    await once(server, 'listening');
    expect(await run(connect(`'${base}/run/bus'`))).toMatchObject({ code: 7 });
  });
});
