import fs from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { expect, it, onTestFinished, vi } from 'vitest';
import { overlay } from '../../../extension/git/overlay';
import { Repository } from '../../../extension/git/repository';
import { Snapshots } from '../../../extension/git/snapshots';
import { lineage } from '../../../extension/git/spelling';
import { diff, filesOf, mergeInGit } from '../../../extension/git/trees';
import { isUntouched } from '../../../extension/git/untouched';
import { numbered } from '../../support/project';
import { edit, task, write } from '../../support/scripted-model';
import { seeded } from '../../support/seeds';
import { eventually, fanOut, newProject, newTeam } from '../../support/team';

const TRACKED = ['top', 'a/f', 'a/g', 'a/deep/f', 'b/only', 'c/deep/f'];
const NEW = ['new', 'a/new', 'a/deep/new', 'b/new', 'c/new', 'c/new/f', 'made/f'];

it('skips the snapshot only where it would give the same changes, and has no other file', async () => {
  const project = newProject({ '.gitignore': '*.log\n', ...Object.fromEntries([...TRACKED, 'away'].map((name) => [name, numbered(9).replaceAll('line', name)])) });
  const { shadow, snapshots } = await Repository.open(project.root, project.home);
  const clear = (at) => fs.rmSync(project.path(at), { recursive: true, force: true });
  const actions = {
    write: (at) => (clear(at), project.write({ [at]: 'the user wrote this\n' })),
    remove: clear,
    move: (at) => fs.renameSync(project.path(at), project.path('moved')),
    // Only an ignored file is left in the folder.
    empty: (at) => (fs.renameSync(project.path(at), project.path('moved')), project.write({ [`${at}/x.log`]: '' })),
    link: (at) => (fs.renameSync(project.path(at), project.path('moved')), fs.symlinkSync(project.path('moved'), project.path(at))),
    run: (at) => fs.chmodSync(project.path(at), 0o755),
    nest: (at) => (fs.mkdirSync(project.path(at), { recursive: true }), project.git('init', '-q', at)),
    ignore: (at) => project.write({ '.gitignore': `/${at}\n` }),
    untrack: (at) => (project.git('rm', '-rq', '--cached', at), project.write({ '.gitignore': `/${at}\n` })),
    branch: () => fs.writeFileSync(project.path('.git/HEAD'), project.git('rev-parse', 'HEAD')),
    merge: () => fs.writeFileSync(project.path('.git/MERGE_HEAD'), project.git('rev-parse', 'HEAD')),
  };
  const saved = project.beside('saved');
  fs.cpSync(project.root, saved, { recursive: true });
  const step = fc.tuple(fc.constantFrom(...Object.keys(actions)), fc.constantFrom(...TRACKED, ...NEW, 'loose', 'a', 'a', 'a/deep', 'b', 'b', 'c', 'made'));
  const work = fc.uniqueArray(fc.constantFrom(...TRACKED, ...NEW.filter((name) => name !== 'c/new/f'), 'loose'), { minLength: 1, maxLength: 2 });
  const verdicts = [];
  const inTheWay = ['top', 'loose', 'a/f', 'a/new', 'b/new', 'made/f'].flatMap((file) => lineage(file).flatMap((at) => Object.keys(actions).map((action) => [[action, at], [file]])));
  for (const [[action, at], paths] of [...inTheWay, [['write', 'away'], ['top']], ...fc.sample(fc.tuple(step, work), seeded(60))]) {
    for (const name of fs.readdirSync(project.root)) if (name !== '.git') clear(name);
    clear('.git/MERGE_HEAD');
    fs.cpSync(saved, project.root, { recursive: true, filter: (file) => path.basename(file) !== 'objects' });
    project.write({ loose: 'untracked\n' });
    clear('away');
    const first = await snapshots.take();
    const base = first.tree;
    const tree = await overlay(shadow, base, paths.map((raw) => ({ raw, after: { id: shadow.store('blob', Buffer.from(`the job wrote ${raw}\n`)) } })));
    const changes = await diff(shadow, base, tree);
    try {
      actions[action](at);
    } catch {
      // The step does not fit what is at that path.
    }
    const judged = (last) => isUntouched(shadow, last, last.tree, [{ base, tree, files: filesOf(changes) }]);
    const byFirst = await judged(first);
    verdicts.push(byFirst);
    // Another job may have started, and so have taken a snapshot, since the user's step.
    const now = await snapshots.take();
    for (const last of [byFirst && first, (await judged(now)) && now].filter(Boolean)) {
      const [exact, quick] = await Promise.all([now, last].map(async (onto) => {
        const merged = await mergeInGit(shadow, base, onto.tree, tree);
        return [merged.conflicts, await diff(shadow, onto.tree, merged.tree), onto.branch, onto.operation];
      }));
      const nested = now.listing.nested.filter((folder) => paths.some((file) => file.startsWith(`${folder}/`)));
      const unnamed = (await diff(shadow, last.tree, now.tree)).filter(({ before }) => !before);
      expect([exact, quick, nested, unnamed], `${action} ${at}, and the job wrote ${paths}`).toEqual([quick, [[], changes, last.branch, undefined], [], []]);
    }
  }
  expect([true, false].map((verdict) => verdicts.filter((each) => each === verdict).length > 30)).toEqual([true, true]);
});

it('takes no snapshot to land work in files that the user has left alone, and undoes it around their other edits', async () => {
  const project = newProject({ 'src/f': 'old\n', other: 'old\n' });
  const take = vi.spyOn(Snapshots.prototype, 'take');
  onTestFinished(() => take.mockRestore());
  const team = await fanOut(project, { lead: [task(['a']), 'Done.'], a: [edit('src/f', 'old', 'new'), write('src/g', 'g'), () => (project.write({ other: 'mine\n' }), take.mockClear(), 'Done.')] });
  expect([project.files(), take.mock.calls]).toEqual([{ other: 'mine\n', 'src/f': 'new\n', 'src/g': 'g' }, []]);
  await team.do({ type: 'undo' });
  expect(project.files()).toEqual({ other: 'mine\n', 'src/f': 'old\n' });
});

it("takes none for a later job either, although its sibling's new files were in no snapshot", async () => {
  const project = newProject({ f: '' });
  const take = vi.spyOn(Snapshots.prototype, 'take');
  onTestFinished(() => take.mockRestore());
  const team = await newTeam(project, {
    lead: [task(['a', 'b']), 'Done.'],
    a: [write('new/a', 'a'), () => eventually(() => team.job('b').start).then(() => (take.mockClear(), 'Done.'))],
    b: [write('new/b', 'b'), () => team.reaches('a', 'landed').then(() => 'Done.')],
  });
  await team.run();
  expect([project.files(), take.mock.calls]).toEqual([{ f: '', 'new/a': 'a', 'new/b': 'b' }, []]);
});
