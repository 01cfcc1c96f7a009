import { once } from 'node:events';
import { existsSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { createServer, type Socket } from 'node:net';
import { join } from 'node:path';
import { afterEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { LOG_LIMIT } from '../../../extension/tools/output';
import { RESULT_LIMIT } from '../../../extension/tools/tool';
import { git, put, testSandbox, workbench } from './workbench';

afterEach(() => void vi.unstubAllEnvs());

const eventually = <T>(check: () => T) => vi.waitFor(check, { timeout: 30_000 });
const logOf = (result: object): string => ('log' in result ? String(result.log) : expect.unreachable());

/** `node linger.js` holds a connection for as long as it lives, which shows its end even from inside a sandbox. */
async function lingerer(root: string) {
  put(root, {
    'linger.js': "require('net').connect('s', () => require('fs').writeFileSync('up', '')); process.on('SIGTERM', () => {});",
    'detach.js': "require('child_process').spawn(process.execPath, ['linger.js'], { detached: true, stdio: 'ignore' });",
  });
  const server = createServer().listen(join(root, 's'));
  const connected = once(server, 'connection').then(([socket]) => (socket as Socket).resume());
  onTestFinished(() => {
    server.close();
    void connected.then((socket) => socket.destroy());
  });
  await once(server, 'listening');
  return { connected, gone: connected.then((socket) => once(socket, 'close')) };
}

describe.for(['off', 'auto'] as const)('with sandbox %s', (sandbox) => {
  const it = test.skipIf(sandbox === 'auto' && !testSandbox);

  it('gives the exit status and both streams in order, with no escapes and no input', async () => {
    const { call } = workbench({ sandbox });
    expect(await call('bash', { command: "printf '\\033[31ma\\033[0m\\n'; echo b >&2; cat; echo c; exit 3" })).toBe('a\nb\nc\n[exit status 3]');
  });

  it('keeps both ends of a flood of output', async () => {
    const { call } = workbench({ sandbox });
    const result = await call('bash', { command: 'echo first; yes | head -c 50000000; echo last' });
    expect(result).toMatch(/^first\n[y\n]+\[… 4997\d{4} bytes cut …][y\n]+last$/);
    expect(Buffer.byteLength(result)).toBeLessThanOrEqual(RESULT_LIMIT);
  });

  it('keeps secrets and the host\'s own settings out of the environment', async () => {
    const names = ['ANTHROPIC_API_KEY', 'GITHUB_TOKEN', 'AWS_SECRET_ACCESS_KEY', 'DB_PASSWORD', 'SSH_AUTH_SOCK', 'VSCODE_IPC_HOOK_CLI', 'GIT_DIR', 'NODE_TEST_CONTEXT', 'COPY_OF_IT'];
    const { call } = workbench({ sandbox });
    for (const name of names) vi.stubEnv(name, 'not-for-commands-to-see');
    vi.stubEnv('TOKENIZERS_PARALLELISM', 'kept');
    expect(await call('bash', { command: 'env | grep -c not-for-commands; echo $TOKENIZERS_PARALLELISM' })).toBe('0\nkept');
  });

  it("works on the child's copy when a command names the checkout", async () => {
    const { checkout, call, read } = workbench({ sandbox });
    await call('bash', { command: `cd ${checkout} && echo mine > "${checkout}/a.txt"` });
    expect([read('a.txt'), readFileSync(join(checkout, 'a.txt'), 'utf8')]).toEqual(['mine\n', 'one\n']);
  });

  it("reads history in a worktree without the user's git config, and without preparing the tree", async () => {
    const { base, call, told } = workbench({ sandbox });
    put(base, { 'user/.gitconfig': '[format]\npretty = format:custom' });
    vi.stubEnv('HOME', join(base, 'user'));
    expect(await call('bash', { command: 'git status --short && git log | tail -n 1' })).toBe('    First');
    expect(told).toEqual(['begin', 'deadline 120000']);
  });

  it('tells the host of a change only for a command that may make one', async () => {
    const { call, told } = workbench({ sandbox });
    await call('bash', { command: 'ls' });
    await call('bash', { command: 'touch b', timeoutMs: 1e12 });
    expect(told).toEqual(['prepare all', 'begin', 'deadline 120000', 'prepare all', 'change any', 'begin', 'deadline 3600000']);
  });

  it('cuts a command off at its deadline', async () => {
    const { call } = workbench({ sandbox });
    await expect(call('bash', { command: 'sleep 600', timeoutMs: 1 })).rejects.toThrow('Timed out after 1 ms');
  });

  it('ends even a descendant in a session of its own on abort', async () => {
    const { root, run } = workbench({ sandbox });
    const { connected, gone } = await lingerer(root);
    const stop = new AbortController();
    const result = run('node detach.js', { signal: stop.signal });
    await connected;
    stop.abort(new Error('stopped'));
    await expect(result).rejects.toThrow('stopped');
    await gone;
  });

  it('neither waits for nor keeps what a command leaves behind', async () => {
    const { root, call } = workbench({ sandbox });
    const { gone } = await lingerer(root);
    expect(await call('bash', { command: 'node linger.js & until [ -e up ]; do sleep 0.05; done' })).toContain('set `background`');
    await gone;
  });

  it('ends background commands when it closes, and then runs nothing', async () => {
    const { root, run, shell } = workbench({ sandbox });
    const { connected, gone } = await lingerer(root);
    const log = logOf(await run('node linger.js', { background: true }));
    await connected;
    expect(shell.background).toBe(1);
    await shell.close();
    expect(shell.background).toBe(0);
    expect(readFileSync(log, 'utf8')).toContain('[ended');
    await gone;
    await expect(run('ls')).rejects.toThrow('closed');
  });

  it('keeps a bounded background log that ends with the exit status, for tools and commands to read', async () => {
    const { run, call, shell } = workbench({ sandbox });
    const log = logOf(await run('echo first; yes | head -c 5000000; echo last; exit 4', { background: true }));
    await eventually(() => expect(shell.background).toBe(0));
    expect(statSync(log).size).toBeLessThan(LOG_LIMIT + 100);
    expect(await call('read_file', { path: log, limit: 1 })).toMatch(/^1\tfirst/);
    expect(await call('bash', { command: `tail -n 3 "${log}"` })).toBe('last\n\n[exit status 4]');
  });

  it("lets each shell's later commands reach its own server on PORT", async () => {
    const ports = await Promise.all(['a', 'b', 'c'].map(async (name) => {
      const { run, call } = workbench({ sandbox });
      const server = `require('http').createServer((_, response) => response.end('${name}')).listen(process.env.PORT, '127.0.0.1', () => console.log('up'))`;
      const log = logOf(await run(`node -e "${server}"`, { background: true }));
      await eventually(() => expect(readFileSync(log, 'utf8')).toContain('up'));
      expect(await call('bash', { command: `node -e "fetch('http://127.0.0.1:$PORT').then((response) => response.text()).then(console.log)"` })).toBe(name);
      return call('bash', { command: 'echo $PORT' });
    }));
    expect(new Set(ports).size).toBe(3);
  });

  it("refuses a child's `outside`", async () => {
    const { call, questions } = workbench({ sandbox });
    await expect(call('bash', { command: 'ls', outside: true })).rejects.toThrow('Only the lead');
    expect(questions).toEqual([]);
  });
});

describe('with no sandbox', () => {
  test("a refused command has no effect, and the model hears the user's reason", async () => {
    const { root, call, user, told, questions } = workbench();
    user.answer = { choice: 'no', comment: 'use the script' };
    await expect(call('bash', { command: 'touch b' })).rejects.toThrow('use the script');
    expect(questions).toMatchObject([{ kind: 'command', detail: 'touch b' }]);
    expect([existsSync(join(root, 'b')), told]).toEqual([false, []]);
  });

  test('reading through a link that leaves the tree asks', async () => {
    const { base, root, run, questions } = workbench();
    put(base, { secret: 'secret' });
    put(root, { 'sub/b': '' });
    symlinkSync(join(base, 'secret'), join(root, 'sub/link'));
    await run('cat a.txt');
    expect(questions).toHaveLength(0);
    await run('cd sub && cat link');
    expect(questions).toHaveLength(1);
  });

  test('a folder dressed up as a repository cannot make a read-only command run a program', async () => {
    const { root, run } = workbench();
    git(root, 'init', '--bare', 'fake');
    put(root, { 'fake/config': '[core]\nrepositoryformatversion = 0\nbare = false\nworktree = .\nfsmonitor = "touch ran; false"' });
    expect(await run('git -C fake status', { readOnly: true })).toMatchObject({ is: 'exited', code: 128 });
    expect(existsSync(join(root, 'fake/ran'))).toBe(false);
  });

  test('a tree that has vanished is an error, not a crash', async () => {
    const { base, place, run } = workbench();
    place.root = join(base, 'gone');
    await expect(run('ls')).rejects.toThrow('could not start');
  });
});
