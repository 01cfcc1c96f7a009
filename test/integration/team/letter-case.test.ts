import fs from 'node:fs';
import path from 'node:path';
import { afterAll, beforeAll, describe, expect, it, vi } from 'vitest';
import { Repository } from '../../../extension/git/repository';
import { diff, filesOf } from '../../../extension/git/trees';
import { CheckoutWriter } from '../../../extension/git/write';
import { caselessDisk } from '../../support/caseless';
import { numbered } from '../../support/project';
import { bash, edit, task, write } from '../../support/scripted-model';
import { fanOut, newProject, newTeam } from '../../support/team';

const disk = await caselessDisk();
afterAll(() => disk?.remove());

const one = (...steps) => ({ lead: [task(['a']), 'Done.'], a: [...steps, 'Done.'] });
/** In two steps, as Linux takes both spellings for the same file and does nothing. */
const mv = (from, to) => `mv ${from} aside && mv aside ${to}`;
function rename(root, from, to) {
  fs.renameSync(path.join(root, from), path.join(root, 'aside'));
  fs.renameSync(path.join(root, 'aside'), path.join(root, to));
}

async function open(project) {
  const { shadow, snapshots, pool } = await Repository.open(project.root, project.home);
  const { tree } = await snapshots.take();
  const changesTo = async (other) => filesOf(await diff(shadow, tree, other)).map(({ change, path: file }) => `${change} ${file}`);
  return { shadow, snapshots, pool, tree, changesTo, lease: () => pool.lease({ base: tree, tree }) };
}

describe.skipIf(!disk)('on a disk that ignores case', () => {
  beforeAll(() => {
    for (const name of ['TMPDIR', 'TEMP']) vi.stubEnv(name, disk.folder);
    return () => vi.unstubAllEnvs();
  });

  it.each(['true', 'false'])('a rename of files and folders that changes only case lands and is undone, with core.ignoreCase %s', async (setting) => {
    const files = { 'readme.md': 'same\n', 'é.txt': 'old\n', 'src/a': 'a\n', 'src/deep/b': 'b\n' };
    const project = newProject(files);
    project.git('config', 'core.ignoreCase', setting);
    const team = await fanOut(project, one(bash([mv('readme.md', 'README.md'), mv('é.txt', 'é.TXT'), 'echo new > é.TXT', mv('src', 'Src'), mv('Src/deep', 'Src/DEEP'), 'echo c > Src/c'].join(' && '))));
    expect(project.files()).toEqual({ 'README.md': 'same\n', 'é.TXT': 'new\n', 'Src/a': 'a\n', 'Src/DEEP/b': 'b\n', 'Src/c': 'c\n' });
    expect(team.notices()).toMatch(/Only the letter case of readme\.md, src.* changed/);
    await team.do({ type: 'undo' });
    expect([project.files(), project.status()]).toEqual([files, []]);
  });

  it('a folder takes its ignored files along, there and back', async () => {
    const project = newProject({ '.gitignore': '*.log\n', 'src/a': 'a', 'src/kept.log': 'kept' });
    const team = await fanOut(project, one(bash(mv('src', 'Src'))));
    expect(project.files()).toEqual({ '.gitignore': '*.log\n', 'Src/a': 'a', 'Src/kept.log': 'kept' });
    await team.do({ type: 'undo' });
    expect(project.files()).toEqual({ '.gitignore': '*.log\n', 'src/a': 'a', 'src/kept.log': 'kept' });
  });

  it('the rename is merged with an edit that the user makes meanwhile, and the next job starts from both', async () => {
    const project = newProject({ 'notes.txt': numbered(9) });
    const team = await fanOut(project, {
      lead: [task(['a', { label: 'b', dependsOn: ['a'] }]), 'Done.'],
      a: [bash(mv('notes.txt', 'Notes.txt')), () => (project.write({ 'notes.txt': numbered(9, { 2: 'user' }) }), 'Done.')],
      b: [bash('ls *.txt > listing'), edit('Notes.txt', 'line 8', 'child'), 'Done.'],
    }, { settings: { maxConcurrent: 1 } });
    expect(project.files()).toEqual({ 'Notes.txt': numbered(9, { 2: 'user', 8: 'child' }), listing: 'Notes.txt\n' });
    await team.do({ type: 'undo', job: team.job('a').id });
    expect(project.files()).toEqual({ 'notes.txt': numbered(9, { 2: 'user', 8: 'child' }), listing: 'Notes.txt\n' });
  });

  it("a child's edit follows a file that the user renames meanwhile", async () => {
    const project = newProject({ 'notes.txt': numbered(9) });
    await fanOut(project, one(edit('notes.txt', 'line 8', 'child'), () => (rename(project.root, 'notes.txt', 'Notes.txt'), 'Done.')));
    expect(project.files()).toEqual({ 'Notes.txt': numbered(9, { 8: 'child' }) });
  });

  it("the lead's own rename and new file are undone", async () => {
    const files = { 'readme.md': 'same', 'notes.txt': 'old' };
    const project = newProject(files);
    const team = await newTeam(project, { lead: [bash(`${mv('readme.md', 'README.md')} && ${mv('notes.txt', 'Notes.txt')} && printf new | tee Notes.txt made`), 'Done.'] });
    await team.say('Go.');
    expect(project.files()).toEqual({ 'README.md': 'same', 'Notes.txt': 'new', made: 'new' });
    await team.do({ type: 'undo' });
    expect(project.files()).toEqual(files);
  });

  it('what a file tool writes under another spelling lands', async () => {
    const project = newProject({ 'src/a': 'old' });
    await fanOut(project, one(edit('SRC/a', 'old', 'new'), write('SRC/b', 'b')));
    expect(project.files()).toEqual({ 'src/a': 'new', 'src/b': 'b' });
  });

  it.runIf(process.platform === 'linux')('commands run beside a name that is not UTF-8, and can rename it', async () => {
    const project = newProject();
    fs.writeFileSync(Buffer.concat([Buffer.from(project.path('caf')), Buffer.of(0xe9)]), '');
    await fanOut(project, one(bash(mv('caf*', "$'CAF\\xe9'"))));
    expect(fs.readdirSync(project.root, 'latin1').sort()).toEqual(['.git', 'CAF\xe9']);
  });

  it('snapshots spell each file once, as the disk does', async () => {
    const project = newProject({ 'readme.md': '', 'src/a': '' });
    const { snapshots, changesTo } = await open(project);
    rename(project.root, 'readme.md', 'README.md');
    rename(project.root, 'src', 'Src');
    for (const options of [undefined, { include: ['readme.md', 'README.md', 'src/a', 'SRC/A'] }, undefined]) {
      expect(await changesTo((await snapshots.take(options)).tree)).toEqual(['added README.md', 'added Src/a', 'deleted readme.md', 'deleted src/a']);
    }
    rename(project.root, 'readme.md', 'readme.md');
    rename(project.root, 'src', 'src');
    expect(await changesTo((await snapshots.take()).tree)).toEqual([]);
  });

  it('tracked folders that differ only in case, and so are one on disk, are not taken for a rename', async () => {
    const project = newProject({ 'src/a': 'a', 'src/b': 'b' });
    project.git('update-index', '--force-remove', 'src/b');
    project.git('update-index', '--add', '--cacheinfo', `100644,${project.git('rev-parse', 'HEAD:src/b').trim()},Src/b`);
    const { tree, lease, changesTo } = await open(project);
    expect(tree).toBe(project.git('write-tree').trim());
    expect(await changesTo((await (await lease()).save()).tree)).toEqual([]);
  });

  it.each([true, false])('a pooled worktree has the old names again for the next child (commands ran: %s)', async (commands) => {
    const { pool, lease, changesTo } = await open(newProject({ 'readme.md': '', 'src/deep/a': '' }));
    const first = await lease();
    if (commands) await first.supply({ list: async () => [] });
    for (const [from, to] of [['readme.md', 'README.md'], ['src', 'Src'], ['Src/deep', 'Src/Deep']]) rename(first.root, from, to);
    expect((await first.touched()).sort()).toEqual(['README.md', 'Src/Deep/a', 'readme.md', 'src/deep/a']);
    pool.release(first);
    const next = await lease();
    expect([next.root, fs.readdirSync(next.root, { recursive: true }).sort()]).toEqual([first.root, ['.git', 'readme.md', 'src', 'src/deep', 'src/deep/a'].map(path.normalize)]);
    expect(await changesTo((await next.save()).tree)).toEqual([]);
  });

  it('a landing that a crash cut short is finished', async () => {
    const project = newProject({ 'readme.md': 'old', z: 'old' });
    const { shadow, tree, lease } = await open(project);
    const worktree = await lease();
    for (const root of [worktree.root, project.root]) {
      rename(root, 'readme.md', 'README.md');
      fs.writeFileSync(path.join(root, 'README.md'), 'new');
    }
    fs.writeFileSync(path.join(worktree.root, 'z'), 'new');
    const stale = await new CheckoutWriter(shadow, await diff(shadow, tree, (await worktree.save()).tree)).write({ again: true });
    expect([stale, project.files()]).toEqual([undefined, { 'README.md': 'new', z: 'new' }]);
  });

  it('a commit on the branch has the rename, and uses the names that git knows for other files', async () => {
    const project = newProject({ 'readme.md': 'same', 'src/a': 'old' });
    rename(project.root, 'src', 'Src');
    const team = await fanOut(project, one(bash(`${mv('readme.md', 'README.md')} && printf new > Src/a && printf b > Src/b`)), { settings: { landing: 'branch' } });
    expect(project.git('diff', '--name-status', '--no-renames', 'main', team.job('a').status.branch)).toBe('A\tREADME.md\nD\treadme.md\nM\tsrc/a\nA\tsrc/b\n');
  });
});
