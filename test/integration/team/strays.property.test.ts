import fs from 'node:fs';
import path from 'node:path';
import { setImmediate, setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, it, onTestFinished, vi } from 'vitest';
import { Repository } from '../../../extension/git/repository';
import { Project } from '../../support/project';
import { seeded } from '../../support/seeds';
import { newProject } from '../../support/team';

const FILES = { '.gitignore': '*.log\n', top: 'top', 'a/f': 'a', 'a/deep/f': 'deep', 'a/deep/only': 'only', 'b/f': 'b', 'b/deep/f': 'other' };

/** Every name under `root` but its `.git`, with what a file holds. */
function contents(root, folder = '') {
  return fs.readdirSync(path.join(root, folder)).sort().map((name) => path.posix.join(folder, name)).filter((file) => file !== '.git').flatMap((file) => {
    const stats = fs.lstatSync(path.join(root, file));
    return stats.isDirectory() ? [`${file}/`, ...contents(root, file)] : `${file}: ${stats.isFile() ? fs.readFileSync(path.join(root, file)) : 'a link'}`;
  });
}

async function leased(files) {
  const project = newProject(files);
  const repository = await Repository.open(project.root, project.home);
  const { tree } = await repository.snapshots.take();
  const worktree = await repository.pool.lease({ base: tree, tree });
  return { project, ...repository, worktree, tree, inside: new Project(worktree.root) };
}

const folder = fc.constantFrom('a', 'b', 'a/deep', 'b/deep', 'new');
const mess = fc.tuple(fc.constantFrom('file', 'ignored', 'folder', 'repository', 'edit', 'remove', 'swap', 'link', 'flatten', 'inflate'), folder, folder);

it('a reset leaves just the tree, whatever was done in the worktree, and touches nothing that a link leads to', async () => {
  const { project, snapshots, worktree, tree, inside } = await leased(FILES);
  const trees = [[tree, contents(project.root)]];
  fs.rmSync(project.path('a/deep/only'));
  project.write({ 'new/f': 'new' });
  trees.push([(await snapshots.take()).tree, contents(project.root)]);
  const elsewhere = new Project(project.beside('elsewhere'));
  elsewhere.write({ keep: '', 'deep/keep': '' });
  const replace = (file, make) => (fs.rmSync(file, { recursive: true, force: true }), make(file));
  const isReal = (name) => fs.existsSync(inside.path(name)) && fs.realpathSync(inside.path(name)) === inside.path(name) && fs.statSync(inside.path(name)).isDirectory();
  const actions = {
    file: (at) => replace(`${at}/stray`, (file) => fs.writeFileSync(file, '')),
    ignored: (at) => fs.writeFileSync(`${at}/x.log`, ''),
    folder: (at) => fs.mkdirSync(`${at}/empty/too`, { recursive: true }),
    repository: (at) => fs.mkdirSync(`${at}/.git`, { recursive: true }),
    edit: (at) => replace(`${at}/f`, (file) => fs.writeFileSync(file, 'an edit')),
    remove: (at) => replace(at, () => undefined),
    swap: (at, other) => [[at, inside.path('aside')], [other, at], [inside.path('aside'), other]].forEach(([from, to]) => fs.renameSync(from, to)),
    link: (at) => replace(at, () => fs.symlinkSync(elsewhere.root, at, 'junction')),
    flatten: (at) => replace(at, () => fs.writeFileSync(at, '')),
    inflate: (at) => replace(`${at}/f`, (file) => fs.mkdirSync(`${file}/g`, { recursive: true })),
  };
  for (const [round, [steps, which]] of fc.sample(fc.tuple(fc.array(mess, { maxLength: 3 }), fc.constantFrom(0, 0, 0, 1)), seeded(120)).entries()) {
    worktree.measureFrom(tree);
    for (const [action, at, other] of steps) {
      if (isReal(at) && (action !== 'swap' || (isReal(other) && at[0] !== other[0]))) actions[action](inside.path(at), inside.path(other));
    }
    await worktree.reset(trees[which][0]);
    expect(contents(worktree.root), `round ${round}: ${JSON.stringify(steps)}`).toEqual(trees[which][1]);
    expect(contents(elsewhere.root)).toEqual(['deep/', 'deep/keep: ', 'keep: ']);
  }
});

it('lists only the root and the folders that changed since they were found tidy', async () => {
  const { worktree, tree, inside } = await leased(FILES);
  const readdir = vi.spyOn(fs.promises, 'readdir');
  onTestFinished(() => readdir.mockRestore());
  async function listed() {
    readdir.mockClear();
    await sleep(30).then(() => worktree.restore(tree));
    return readdir.mock.calls.length;
  }
  expect([await listed(), await listed()]).toEqual([5, 1]);
  inside.write({ 'b/deep/x.log': '' });
  expect([await listed(), inside.has('b/deep/x.log'), await listed(), await listed()]).toEqual([2, false, 2, 1]);
});

it('removes a file that the next tree lacks from a folder that was tidy, though a command took it out of the index', async () => {
  const { project, snapshots, worktree, tree, inside } = await leased(FILES);
  await sleep(30).then(() => worktree.reset(tree));
  worktree.measureFrom(tree);
  inside.git('rm', '-q', '--cached', 'a/deep/only');
  fs.rmSync(project.path('a/deep/only'));
  await worktree.reset((await snapshots.take()).tree);
  expect(contents(worktree.root)).toEqual(contents(project.root));
});

it('spares what it is told to, but nothing beside it, and only while it is told to', async () => {
  const { worktree, tree, inside } = await leased({ 'a/f': 'a' });
  inside.write({ 'a/node_modules/p/.git/x': '', 'made/deep/kept': '', 'made/deep/other': '', 'made/other': '' });
  for (let pass = 0; pass < 2; pass++) await sleep(30).then(() => worktree.restore(tree, ['a/node_modules', 'made/deep/kept']));
  expect(contents(worktree.root).filter((line) => !line.endsWith('/'))).toEqual(['a/f: a', 'a/node_modules/p/.git/x: ', 'made/deep/kept: ']);
  await worktree.restore(tree);
  expect(contents(worktree.root)).toEqual(['a/', 'a/f: a']);
});

it('removes read-only folders', async () => {
  const { worktree, tree, inside } = await leased({ 'a/f': 'a' });
  inside.write({ 'outer/inner/x': '' });
  for (const name of ['outer/inner', 'outer']) fs.chmodSync(inside.path(name), 0o555);
  await worktree.restore(tree);
  expect([contents(worktree.root), contents(worktree.slot).filter((name) => name.includes('inner'))]).toEqual([['a/', 'a/f: a'], []]);
});

it.runIf(process.platform === 'linux')('removes names that are not UTF-8', async () => {
  const { worktree, tree } = await leased({ 'a/f': 'a' });
  const odd = Buffer.concat([Buffer.from(`${worktree.root}/a/`), Buffer.from([0xe9])]);
  fs.mkdirSync(odd);
  fs.writeFileSync(Buffer.concat([odd, Buffer.from([0x2f, 0xff])]), '');
  await worktree.reset(tree);
  expect(contents(worktree.root)).toEqual(['a/', 'a/f: a']);
});

it('can be stopped while it removes a folder, which is then out of the tree and goes with the next reset', async () => {
  const { worktree, tree, inside } = await leased({ 'a/f': 'a' });
  inside.write({ 'node_modules/p/x': '' });
  const stop = new AbortController();
  const trash = () => fs.readdirSync(path.join(worktree.slot, 'trash'));
  const reset = worktree.reset(tree, stop.signal);
  while (inside.has('node_modules')) await setImmediate();
  stop.abort(new Error('Stopped.'));
  await expect(reset).rejects.toThrow('Stopped.');
  expect(trash()).toHaveLength(1);
  await worktree.reset(tree);
  expect([contents(worktree.root), trash()]).toEqual([['a/', 'a/f: a'], []]);
});
