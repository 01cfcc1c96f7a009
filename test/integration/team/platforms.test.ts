// What Fanout does differently on Windows and macOS, as far as it can be shown on another system.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { afterEach, describe, expect, it, onTestFinished, vi } from 'vitest';
import { copyTree } from '../../../extension/git/copy';
import { Repository } from '../../../extension/git/repository';
import { diff } from '../../../extension/git/trees';
import { CheckoutWriter } from '../../../extension/git/write';
import { replaceFile } from '../../../extension/store/files';
import { isLocked, tryLock } from '../../../extension/store/lock';
import { spawnable } from '../../../extension/system/programs';
import { commandEnvironment } from '../../../extension/tools/environment';
import { startUnconfined } from '../../../extension/tools/processes';
import { withoutDoubleBackslashes } from '../../../extension/tools/programs';
import { newProject } from '../../support/team';

afterEach(() => void vi.restoreAllMocks().unstubAllEnvs());

function pretend(platform) {
  const real = process.platform;
  Object.defineProperty(process, 'platform', { value: platform });
  onTestFinished(() => void Object.defineProperty(process, 'platform', { value: real }));
}

describe('on Windows', () => {
  it('a bare name is the first such program on PATH, and never one in the working folder', () => {
    const project = newProject({ 'git.exe': '', 'rg.exe': '', 'first/npx': '', 'first/npx.cmd': '', 'second/npx.exe': '', 'second/git.exe': '' }, { commit: false });
    for (const file of Object.keys(project.files())) fs.chmodSync(project.path(file), 0o755);
    vi.stubEnv('PATH', ['.', project.path('first'), project.path('second')].join(path.delimiter));
    expect(['git.exe', 'npx', 'rg', './tool'].map((name) => spawnable(name, 'win32'))).toEqual([project.path('second/git.exe'), project.path('first/npx.cmd'), undefined, './tool']);
  });

  it('a command ends when it is killed, even if taskkill fails', async () => {
    pretend('win32');
    vi.stubEnv('PATH', '');
    const running = startUnconfined({ argv: [process.execPath, '-e', 'setTimeout(() => {}, 60000)'], cwd: os.tmpdir(), environment: {}, onOutput: () => undefined });
    running.kill();
    expect(await running.ended).not.toBe(0);
  });

  it('a command means the same after its backslashes have been halved', () => {
    const command = String.raw`printf '%s|' 'a\\b' "é\\\\d" 'C:\\cafe' 'it'\''s'` + "\ncat <<'END'\n\\\\n $HOME\nEND";
    const run = (text) => execFileSync('bash', ['-c', text], { encoding: 'utf8' });
    expect(run(withoutDoubleBackslashes(command).replaceAll('\\\\', '\\'))).toBe(run(command));
  });

  it("a child's variables lead to its own tree, however they and the checkout are spelled", () => {
    const [checkout, root] = ['repo', 'tree'].map((name) => path.resolve('/projects', name));
    const respelled = process.platform === 'win32' ? checkout.toUpperCase() : checkout.replace('/repo', '//repo');
    pretend('win32');
    const host = { Path: path.join(checkout, 'bin'), PYTHONPATH: path.join(checkout, 'src').replace(checkout, respelled) };
    expect(commandEnvironment(host, { place: { checkout, root, temp: path.resolve('/temp') }, port: 1 })).toMatchObject({
      Path: [root, checkout].map((folder) => path.join(folder, 'bin')).join(path.delimiter), PYTHONPATH: path.join(root, 'src'),
    });
  });

  function busyOnce(meanwhile = () => {}) {
    pretend('win32');
    vi.spyOn(fs, 'renameSync').mockImplementationOnce(() => {
      meanwhile();
      throw Object.assign(new Error('operation not permitted'), { code: 'EPERM' });
    });
  }

  it('a file that is open for a moment is replaced', () => {
    const project = newProject({ f: 'old' }, { commit: false });
    busyOnce();
    replaceFile(project.path('f'), 'new');
    expect(project.files()).toEqual({ f: 'new' });
  });

  it.each([[undefined, 'child'], ['saved', 'saved']])('a landing waits for an open file, and does not overwrite a save (%s)', async (saved, content) => {
    const project = newProject({ f: 'child' });
    const { shadow, snapshots } = await Repository.open(project.root, project.home);
    const after = await snapshots.take();
    project.write({ f: 'old' });
    const changes = await diff(shadow, (await snapshots.take()).tree, after.tree);
    await shadow.storeFile(Buffer.from('old'));
    busyOnce(() => saved && project.write({ f: saved }));
    expect([await new CheckoutWriter(shadow, changes).write(), project.files()]).toEqual([saved && 'f', { f: content }]);
  });

  it('linked folders are copied as junctions', async () => {
    const project = newProject({ 'packages/a/index.js': '', 'node_modules/b/index.js': 'b' }, { commit: false });
    fs.symlinkSync(project.path('packages/a'), project.path('node_modules/a'), 'junction');
    const link = vi.spyOn(fs, 'symlinkSync');
    await copyTree(project.path('node_modules'), project.path('copy'), 'win32');
    expect(link.mock.calls).toEqual([[project.path('packages/a'), project.path('copy/a'), 'junction']]);
    expect(project.read('copy/b/index.js')).toBe('b');
  });
});

describe('on macOS', () => {
  it.skipIf(process.platform === 'win32')('a folder that cp cannot clone is copied', async () => {
    const project = newProject({ 'node_modules/b/index.js': 'b' }, { commit: false });
    await copyTree(project.path('node_modules'), project.path('copy'), 'darwin');
    expect(project.files('copy')).toEqual({ 'copy/b/index.js': 'b' });
  });

  it('a lock from before a restart is free, though its process id is in use', () => {
    const folder = newProject({}, { commit: false }).path('lock');
    pretend('darwin');
    tryLock(folder);
    expect(isLocked(folder)).toBe(true);
    const beforeBoot = Date.now() / 1000 - os.uptime() - 5;
    fs.utimesSync(path.join(folder, fs.readdirSync(folder)[0]), beforeBoot, beforeBoot);
    expect(isLocked(folder)).toBe(false);
  });
});
