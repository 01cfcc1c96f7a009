// Installs the CLI as users do, away from the checkout. It needs the npm registry, and the git URL takes what is committed.
import { execFile } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { expect, it } from 'vitest';
import { fanout, modelOptions } from '../support/cli';
import { call, task, write } from '../support/scripted-model';
import { newModel, newProject } from '../support/team';

const root = path.resolve(import.meta.dirname, '../..');
const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^npm_(?!config_registry|config_cache)/.test(name)));
const npm = async (cwd, ...args) => (await promisify(execFile)('npm', args, { cwd, env, shell: process.platform === 'win32' })).stdout;

it.each([
  ['npm pack', async (folder) => path.join(folder, (await npm(root, 'pack', '--silent', '--ignore-scripts', '--pack-destination', folder)).trim())],
  ['a git URL', async () => `git+${pathToFileURL(root)}`],
])('installed from %s, it finds its seats, skills, grammars, ripgrep and demo', async (_, source) => {
  const project = newProject({ 'a.py': 'def needle():\n    pass\n' });
  const prefix = project.beside('installed');
  fs.mkdirSync(prefix);
  await npm(prefix, 'install', '--global', '--prefix', prefix, '--no-audit', await source(prefix));
  const installed = path.join(prefix, process.platform === 'win32' ? '' : 'lib', 'node_modules', 'fanout');
  expect(fs.readdirSync(installed).filter((name) => name !== 'node_modules').sort()).toEqual(['CHANGELOG.md', 'LICENSE', 'README.md', 'dist', 'media', 'package.json']);
  const cli = process.platform === 'win32' ? path.join(installed, 'dist', 'cli.js') : path.join(prefix, 'bin', 'fanout');

  const looks = [call('grep', { pattern: 'needle' }), call('outline', { path: 'a.py' }), call('skill', { name: 'test-first' })];
  const model = await newModel({ lead: [task(['a']), 'Done.'], a: [...looks, write('b.txt', 'b\n'), 'Done.'] });
  expect((await fanout(project, ['run', ...modelOptions(model), '-n', '1', 'go'], { cli })).code).toBe(0);
  expect(model.of('a')[3].results).toEqual(['a.py:1:def needle():', expect.stringContaining('1-2 def needle()'), expect.stringContaining('fail')]);
  expect(model.of('a')[3].results.join()).not.toContain('Error:');
  expect(project.read('b.txt')).toBe('b\n');

  const demo = await fanout(project, ['demo'], { cli, env: { TMPDIR: prefix } });
  expect([demo.code, demo.stdout.match(/: landed/g)?.length]).toEqual([0, 4]);
}, 600_000);
