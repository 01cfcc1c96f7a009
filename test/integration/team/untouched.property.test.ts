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
import { fanOut, newProject } from '../../support/team';

const TRACKED = ['top', 'a/f', 'a/g', 'a/deep/f', 'b/only', 'c/deep/f'];
const NEW = ['new', 'a/new', 'a/deep/new', 'b/new', 'c/new', 'c/new/f', 'made/f'];

it('skips the snapshot only where a merge with it would give the same changes', async () => {
  const project = newProject({ '.gitignore': '*.log\n', ...Object.fromEntries(TRACKED.map((name) => [name, numbered(9).replaceAll('line', name)])) });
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
  for (const [[action, at], paths] of [...inTheWay, ...fc.sample(fc.tuple(step, work), seeded(60))]) {
    for (const name of fs.readdirSync(project.root)) if (name !== '.git') clear(name);
    clear('.git/MERGE_HEAD');
    fs.cpSync(saved, project.root, { recursive: true, filter: (file) => path.basename(file) !== 'objects' });
    project.write({ loose: 'untracked\n' });
    const last = await snapshots.take();
    const tree = await overlay(shadow, last.tree, paths.map((raw) => ({ raw, after: { id: shadow.store('blob', Buffer.from(`the job wrote ${raw}\n`)) } })));
    const changes = await diff(shadow, last.tree, tree);
    try {
      actions[action](at);
    } catch {
      // The step does not fit what is at that path.
    }
    if (!verdicts[verdicts.push(await isUntouched(shadow, last, last.tree, filesOf(changes))) - 1]) continue;
    const now = await snapshots.take();
    const merged = await mergeInGit(shadow, last.tree, now.tree, tree);
    const nested = now.listing.nested.filter((folder) => paths.some((file) => file.startsWith(`${folder}/`)));
    expect([merged.conflicts, await diff(shadow, now.tree, merged.tree), now.branch, now.operation, nested], `${action} ${at}, and the job wrote ${paths}`).toEqual([[], changes, 'main', undefined, []]);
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
