import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { after, before, describe, it } from 'mocha';
import { remove, root, temporaryFolder } from '../rig.mjs';
import { call, fanOut } from '../script.mjs';
import { windows } from './windows.mjs';

async function freePort() {
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

describe('with a remote worker', () => {
  const { open } = windows();
  const processes = [];
  let folder, url;

  /** Resolves once the program has said that it is `ready`. */
  function start(program, args, ready) {
    const child = spawn(program, args, { cwd: folder, env: { ...process.env, FANOUT_HOME: folder }, stdio: ['ignore', 'pipe', 'pipe'] });
    processes.push(child);
    let said = '';
    return new Promise((resolve, reject) => {
      for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (said += text).includes(ready) && resolve());
      child.on('error', reject).on('exit', () => reject(new Error(said)));
    });
  }

  before(async () => {
    const port = await freePort();
    [folder, url] = [temporaryFolder(), `redis://127.0.0.1:${port}`];
    await start(process.env.FANOUT_REDIS_SERVER ?? 'redis-server', ['--bind', '127.0.0.1', '--port', String(port), '--save', ''], 'Ready to accept');
    await start(process.execPath, [join(root, 'dist/cli.js'), 'worker', '--name', 'builder-1', '--url', url], 'is ready');
  });

  after(async () => {
    for (const child of processes) if (child.kill('SIGKILL')) await once(child, 'exit');
    remove(folder);
  });

  it('the panel says where each command and check ran', async () => {
    const replies = [call('bash', { command: 'touch made' }), call('bash', { command: 'git status' })];
    const window = await open({ files: { 'README.md': '# Project\n' }, settings: { 'fanout.workers.url': url, 'fanout.verify': 'test -e made' }, answers: fanOut({ maker: { replies, verify: 'test -e made' } }) });
    const { panel } = window;
    await window.forceFanOut('make a file');
    await panel.getByText('All jobs have reported.').waitFor();
    await window.tab('Board');
    const card = window.card('Done', 'maker');
    await card.getByText('Own check on builder-1 · Project check on builder-1').waitFor();

    await card.getByRole('button', { name: /maker/ }).first().click();
    await panel.getByTitle('Ran on builder-1', { exact: true }).waitFor();
    await panel.getByTitle('Ran on this machine (it only reads)').waitFor();
    assert.deepEqual([await panel.locator('.where').allTextContents(), window.read('made')], [['on builder-1', 'on this machine'], '']);
  });
});
