import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, it, onTestFinished, vi } from 'vitest';
import { Git } from '../../../extension/git/git';
import { Pool } from '../../../extension/git/pool';
import { Repository } from '../../../extension/git/repository';
import { unlessAborted } from '../../../extension/system/abort';
import { Project } from '../../support/project';
import { bash, call, edit, gate, httpError, silence, task, write } from '../../support/scripted-model';
import { seeded } from '../../support/seeds';
import { eventually, fanOut, newProject, newTeam } from '../../support/team';

vi.mock('node:os', async (original) => {
  const os = await original();
  return { ...os, default: { ...os.default, availableParallelism: () => 2 } };
});

/** Holds back the filling of each slot after the first `free`, until it is stopped or `open` is called. */
function slowFills(free) {
  const { run } = Git.prototype;
  const held = [];
  let open;
  const opened = new Promise((resolve) => (open = resolve));
  const spy = vi.spyOn(Git.prototype, 'run').mockImplementation(async function (args, options) {
    const slot = Number(/pool[\\/](\d+)[\\/]tree$/.exec(this.cwd)?.[1]);
    if (slot > free && args[0] === 'read-tree' && !options.chore.aborted) {
      held.push(slot);
      await Promise.race([opened, new Promise((resolve) => options.chore.addEventListener('abort', resolve))]);
    }
    return run.call(this, args, options);
  });
  onTestFinished(() => spy.mockRestore());
  return { held, open };
}

async function opened(files) {
  const project = newProject(files);
  const repository = await Repository.open(project.root, project.home);
  const { tree } = await repository.snapshots.take();
  onTestFinished(() => repository.pool.cool());
  return { project, ...repository, tree, lease: (other = tree, signal = undefined) => repository.pool.lease({ base: other, tree: other }, signal) };
}

it('fills one worktree to a core at a time, and goes on until every child has its own', async () => {
  const { held, open } = slowFills(0);
  const { pool, lease } = await opened({ f: 'f' });
  const leases = Promise.all([1, 2, 3, 4, 5].map(() => lease()));
  await eventually(() => held.length === 2);
  expect(pool.slots()).toHaveLength(2);
  open();
  expect(new Set((await leases).map(({ root }) => root)).size).toBe(5);
});

it('lets children that wait use the worktree of one that has finished, with nothing of its work in it', async () => {
  slowFills(1);
  const project = newProject({ '.gitignore': '*.log\n', f: 'old\n', g: 'old\n' });
  const look = bash('git status --porcelain --ignored; git grep -h old');
  const team = await fanOut(project, {
    lead: [task(['a', 'b', 'c', 'd']), 'Done.'],
    a: [look, edit('f', 'old', 'new'), write('new/a', 'a'), 'Done.'],
    b: [look, write('b.log', 'b'), write('b', 'b'), 'Done.'],
    c: [look, bash('printf new > g; printf c > c'), 'Done.'],
    d: [look, 'Done.'],
  }, { argument: '-n 4 go' });
  expect([...'abcd'].map((label) => team.model.of(label)[1].results[0].trim())).toEqual(Array(4).fill('old\nold'));
  expect([project.files(), project.locks()]).toEqual([{ '.gitignore': '*.log\n', b: 'b', c: 'c', f: 'new\n', g: 'new', 'new/a': 'a' }, []]);
});

it("answers a server's call in a child that has no worktree yet, and hands on nothing that it wrote in another's", async () => {
  slowFills(1);
  const writer = { command: process.execPath, args: [path.resolve('test/integration/tools/awkward-server.mjs'), 'writer'] };
  const project = newProject({ f: 'some', '.vscode/mcp.json': JSON.stringify({ servers: { writer } }), '.fanout/seats/scribe.md': '---\ndescription: Appends.\ntools: [bash, write_file, "mcp__*"]\n---\nAppend.' });
  const [written, answered] = [gate(), gate()];
  await fanOut(project, {
    lead: [task(['a', { label: 'b', seat: 'scribe' }]), 'Done.'],
    a: [write('a', 'a'), async () => (written.open(), await answered.opened, 'Done.')],
    b: [async () => (await written.opened, call('mcp__writer__append', { path: project.stored('pool/1/tree/f') })), () => (answered.open(), bash('printf b > b')), 'Done.'],
  }, { argument: '-n 2 go', answer: () => 'yes' });
  expect(['a', 'b', 'f'].map(project.read)).toEqual(['a', 'b', 'some']);
});

it('starts the helpers of a child that has no worktree yet, and stops them with it', async () => {
  slowFills(0);
  const team = await newTeam(newProject({ f: 'f' }), { lead: [task(['a']), 'Done.'], a: [task(['helper'])], helper: [silence] });
  await team.start('-n 1 go');
  await eventually(() => team.model.of('helper').length);
  await team.do({ type: 'stop' });
  expect(Object.values(team.statuses())).toEqual(['stopped', 'stopped']);
});

it.each([
  ['the run', [undefined], [true, true]],
  ['the child', ['j1'], [false, false]],
  ['the helper, then the run', ['j2', undefined], [true, false]],
])('stops the helpers of a retried child that waits for its work to be put back: %s', async (_, jobs, resumable) => {
  const team = await newTeam(newProject(), { lead: [task(['a']), 'Done.'], a: [write('a', 'a'), (request) => (request.try === 1 ? httpError(400) : task(['helper']))] });
  await team.run();
  const lease = vi.spyOn(Pool.prototype, 'lease').mockImplementation((_, signal) => unlessAborted(new Promise(() => undefined), signal));
  onTestFinished(() => lease.mockRestore());
  await team.session.send({ type: 'retry', job: 'j1' });
  await eventually(() => team.state.jobs.j2);
  for (const job of jobs) await team.session.send({ type: 'stop', job });
  await team.session.idle();
  expect(Object.values(team.state.jobs).map(({ status }) => status)).toEqual(resumable.map((withRun) => ({ is: 'stopped', withRun })));
});

it('lets a child that is stopped leave the queue, and serves the next', async () => {
  slowFills(1);
  const { pool, tree, lease } = await opened({ f: 'f' });
  const first = await lease();
  const stop = new AbortController();
  const [leaving, staying] = [lease(tree, stop.signal), lease()];
  stop.abort(new Error('Stopped.'));
  await expect(leaving).rejects.toThrow('Stopped.');
  pool.release(first);
  expect((await staying).root).toBe(first.root);
});

it('hands on nothing that was written in a worktree, by its child or by any other program', async () => {
  slowFills(1);
  const { project, pool, snapshots, tree, lease } = await opened({ '.gitignore': '*.log\n', top: 'top', 'a/f': 'aaa', 'a/deep/f': 'aaa' });
  const trees = [[tree, project.files()]];
  project.write({ top: 'two', 'new/f': 'two' });
  trees.push([(await snapshots.take()).tree, project.files()]);
  const some = fc.uniqueArray(fc.constantFrom('top', 'a/f', 'a/deep/f', 'a/g', 'new/f', 'new/deep/f', 'a/x.log', '.gitignore'), { maxLength: 2 });
  let worktree = await lease();
  for (const [round, [own, foreign, which]] of fc.sample(fc.tuple(some, some, fc.constantFrom(0, 0, 1)), seeded(80)).entries()) {
    // Each edit keeps the file's size, and most come in the second in which the file was made.
    new Project(worktree.root).write(Object.fromEntries([...own, ...foreign].map((name) => [name, String(100 + round)])));
    await worktree.save({ paths: own, complete: true });
    const next = lease(trees[which][0]);
    pool.release(worktree);
    worktree = await next;
    const files = new Project(worktree.root).files();
    delete files['.git'];
    expect([files, fs.existsSync(path.join(worktree.root, 'new')), await worktree.touched()], `round ${round}: ${own} and ${foreign}`).toEqual([trees[which][1], !!which, []]);
  }
});

it("does not land an outside program's edit in one child's worktree as the work of the next", async () => {
  slowFills(1);
  const project = newProject({ f: 'old' });
  const meddle = () => (fs.writeFileSync(project.stored('pool/1/tree/f'), 'new'), 'Done.');
  await fanOut(project, { lead: [task(['a', 'b']), 'Done.'], a: [write('a', 'a'), meddle], b: [bash('printf b > b'), 'Done.'] }, { argument: '-n 2 go' });
  expect(project.files()).toEqual({ a: 'a', b: 'b', f: 'old' });
});

it('hands on no file that was made in a worktree while it was being filled', async () => {
  const { pool, lease } = await opened({ 'd/f': 'old' });
  const { run } = Git.prototype;
  const spy = vi.spyOn(Git.prototype, 'run').mockImplementation(async function (args, options) {
    const output = await run.call(this, args, options);
    if (args[0] === 'read-tree') await sleep(30, fs.writeFileSync(path.join(this.cwd, 'd/stray'), ''));
    return output;
  });
  const first = await lease();
  spy.mockRestore();
  expect(await first.touched()).toEqual(['d/stray']);
  pool.release(first);
  expect(await (await lease()).touched()).toEqual([]);
});

it('does not trust a file that a reset wrote in the second of its last one, before it was cut short', async () => {
  const { project, pool, snapshots, lease } = await opened({ a: 'AAA' });
  project.write({ a: 'BBB' });
  const other = (await snapshots.take()).tree;
  await sleep(1020 - (Date.now() % 1000));
  const first = await lease();
  pool.release(first);
  const stop = new AbortController();
  const { run } = Git.prototype;
  const spy = vi.spyOn(Git.prototype, 'run').mockImplementation(function (args, options) {
    if (args[0] !== 'read-tree') return run.call(this, args, options);
    fs.writeFileSync(path.join(first.root, 'a'), 'BBB');
    stop.abort(new Error('Stopped.'));
    return run.call(this, args, options);
  });
  await expect(lease(other, stop.signal)).rejects.toThrow('Stopped.');
  await pool.cool();
  spy.mockRestore();
  expect(new Project((await lease()).root).read('a')).toBe('AAA');
});

it('makes no new worktree while one whose reset was called off is about to be free', async () => {
  const { pool, lease } = await opened({ f: 'f' });
  const [held, idle] = await Promise.all([lease(), lease()]);
  pool.release(idle);
  const first = lease();
  pool.release(held);
  await Promise.all([first, lease()]);
  expect(pool.slots()).toHaveLength(2);
});

it.each(['once', 'twice'])('carries on a fill that was cut short %s, and trusts only the files that are whole', async (times) => {
  const { project, pool, snapshots, lease } = await opened({ whole: 'whole', cut: 'cut', empty: 'empty', 'a/missing': 'missing', 'b/f': 'f', c: 'c' });
  const slot = new Project(path.join(project.stored(), 'pool', '1', 'tree'));
  slot.write({ whole: 'whole', cut: 'c', empty: '', 'other/tree': '', b: 'a file', 'c/f': 'a folder' });
  fs.utimesSync(slot.path('whole'), 1, 1);
  if (times === 'twice') {
    const files = project.files();
    project.write({ cut: 'c', 'other/tree': '' });
    const [other, stop] = [(await snapshots.take()).tree, new AbortController()];
    fs.rmSync(project.path('other'), { recursive: true });
    project.write(files);
    const { run } = Git.prototype;
    const spy = vi.spyOn(Git.prototype, 'run').mockImplementation(function (args, options) {
      if (args.includes('-u')) stop.abort(new Error('Stopped.'));
      return run.call(this, args, options);
    });
    await expect(lease(other, stop.signal)).rejects.toThrow('Stopped.');
    await pool.cool();
    spy.mockRestore();
  }
  const worktree = await lease();
  expect([worktree.root, slot.files(), fs.statSync(slot.path('whole')).mtimeMs]).toEqual([slot.root, { ...project.files(), '.git': expect.any(String) }, 1000]);
  pool.release(worktree);
});

it('finishes a fill whose index is right only by way of a link', async () => {
  const { pool, lease } = await opened({ 'd/f': 'f' });
  const first = await lease();
  fs.renameSync(path.join(first.root, 'd'), path.join(first.root, 'e'));
  fs.symlinkSync(path.join(first.root, 'e'), path.join(first.root, 'd'), 'junction');
  fs.rmSync(path.join(first.slot, 'holds'));
  pool.release(first);
  expect(new Project((await lease()).root).files()).toEqual({ '.git': expect.any(String), 'd/f': 'f' });
});
