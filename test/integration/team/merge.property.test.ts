import fc from 'fast-check';
import { expect, it } from 'vitest';
import { toRaw } from '../../../extension/git/git';
import { Repository } from '../../../extension/git/repository';
import { overlay } from '../../../extension/git/overlay';
import { diff, merge } from '../../../extension/git/trees';
import { CheckoutWriter } from '../../../extension/git/write';
import { seeded } from '../../support/seeds';
import { newProject } from '../../support/team';

/** Sets of files in which no path is a folder of another. */
const trees = fc.dictionary(fc.constantFrom('a', 'a.x', 'a-/b', 'a/b', 'a/b/c', 'a/d', 'é f', 'g'), fc.constantFrom('1\n', '2\r\n', '\0', ''), { noNullPrototype: true })
  .map((files) => Object.fromEntries(Object.entries(files).filter(([name]) => !Object.keys(files).some((other) => name.startsWith(`${other}/`)))));

it('writes any tree over any other, and a clean merge, undone, gives back what was there', async () => {
  const project = newProject();
  const { shadow, snapshots } = await Repository.open(project.root, project.home);
  const treeOf = (files) => overlay(shadow, undefined, Object.entries(files).map(([name, text]) => ({ raw: toRaw(name), after: { mode: '100644', id: shadow.store('blob', Buffer.from(text)) } })));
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
