import fc from 'fast-check';
import { expect, it } from 'vitest';
import { toRaw } from '../../../extension/git/git';
import { Repository } from '../../../extension/git/repository';
import { overlay } from '../../../extension/git/overlay';
import { splice } from '../../../extension/git/splice';
import { diff, merge, mergeInGit } from '../../../extension/git/trees';
import { CheckoutWriter } from '../../../extension/git/write';
import { seeded } from '../../support/seeds';
import { newProject } from '../../support/team';

/** Sets of files in which no path is a folder of another. */
const trees = fc.dictionary(fc.constantFrom('a', 'a.x', 'a-/b', 'a/b', 'a/b/c', 'a/d', 'é f', 'g'), fc.constantFrom('1\n', '2\r\n', '\0', ''), { noNullPrototype: true })
  .map((files) => Object.fromEntries(Object.entries(files).filter(([name]) => !Object.keys(files).some((other) => name.startsWith(`${other}/`)))));

const treesIn = (shadow) => (files) => overlay(shadow, undefined, Object.entries(files).map(([name, text]) => ({ raw: toRaw(name), after: { mode: '100644', id: shadow.store('blob', Buffer.from(text)) } })));

it('writes any tree over any other, and a clean merge, undone, gives back what was there', async () => {
  const project = newProject();
  const { shadow, snapshots } = await Repository.open(project.root, project.home);
  const treeOf = treesIn(shadow);
  await fc.assert(fc.asyncProperty(trees, trees, async (files, additions) => {
    const [before, after] = [(await snapshots.take()).tree, await treeOf(files)];
    expect(await overlay(shadow, before, await diff(shadow, before, after))).toBe(after);
    expect(await new CheckoutWriter(shadow, await diff(shadow, before, after)).write()).toBeUndefined();
    expect([project.files(), (await snapshots.take()).tree]).toEqual([files, after]);

    const [base, incoming] = [await treeOf({}), await treeOf(Object.fromEntries(Object.entries(additions).map(([name, text]) => [`new/${name}`, text])))];
    const merged = await merge(shadow, base, after, incoming);
    expect([merged.conflicts, await merge(shadow, incoming, merged.tree, base)]).toEqual([[], { tree: after, conflicts: [] }]);
  }), seeded(40));
});

it('merges without git only where git gives the same tree and no conflict, whatever is moved', async () => {
  const project = newProject();
  const { shadow } = await Repository.open(project.root, project.home);
  const path = fc.array(fc.constantFrom('a', 'b', 'c'), { minLength: 1, maxLength: 3 }).map((parts) => parts.join('/'));
  const steps = (most) => fc.array(fc.record({ is: fc.constantFrom('write', 'write', 'remove', 'move'), at: path, to: path }), { minLength: 1, maxLength: most });
  const isAt = (name, folder) => name === folder || name.startsWith(`${folder}/`);
  const after = (start, taken, side) => taken.reduce((files, { is, at, to }, index) => {
    const added = is === 'write' ? [[at, `${side} wrote ${at} in step ${index}\n`]] : is === 'move' ? files.filter(([name]) => isAt(name, at)).map(([name, text]) => [to + name.slice(at.length), text]) : [];
    return [...files.filter(([name]) => !isAt(name, at) && !added.some(([other]) => isAt(name, other) || isAt(other, name))), ...added];
  }, start);
  let spliced = 0;
  await fc.assert(fc.asyncProperty(fc.array(path, { maxLength: 12, size: 'max' }), steps(2), steps(2), async (names, ours, theirs) => {
    const base = after([], names.map((at) => ({ is: 'write', at })), 'base');
    const sides = await Promise.all([base, after(base, ours, 'ours'), after(base, theirs, 'theirs')].map((files) => treesIn(shadow)(Object.fromEntries(files))));
    const tree = await splice(shadow, ...sides);
    if (!tree || new Set(sides).size < 3) return;
    spliced++;
    expect(await mergeInGit(shadow, ...sides)).toEqual({ tree, conflicts: [] });
  }), seeded(400));
  expect(spliced).toBeGreaterThan(50);
});
