// Comparing trees that differ by a few edits with no process, which would cost each remote command several.
import { type RawPath, toText } from '../git/git';
import { FOLDER, parse } from '../git/overlay';
import type { Shadow } from '../git/shadow';
import type { Change } from '../git/trees';
import { pause } from '../system/pace';

/** The changes between two trees, without line counts, and the ids of the `objects` that `after` has where it differs. */
export async function compare(shadow: Shadow, before: string, after: string): Promise<{ changes: Change[]; objects: string[] }> {
  const changes: Change[] = [];
  const objects = new Set<string>();
  let level: { prefix: RawPath; sides: (string | undefined)[] }[] = before === after ? [] : [{ prefix: '', sides: [before, after] }];
  while (level.length) {
    const trees = await shadow.trees(level.flatMap(({ sides }) => sides.flatMap((id) => id ?? [])));
    const below: typeof level = [];
    for (const { prefix, sides } of level) {
      if (sides[1]) objects.add(sides[1]);
      const listings = sides.map((id) => parse(id ? trees.get(id) : undefined, after.length / 2));
      for (const name of new Set(listings.flatMap((entries) => [...entries.keys()]))) {
        const [was, now] = listings.map((entries) => entries.get(name));
        if (was?.id === now?.id && was?.mode === now?.mode) continue;
        const raw = prefix + name;
        const folders = [was, now].map((entry) => (entry?.mode === FOLDER ? entry.id : undefined));
        const [from, to] = [was, now].map((entry) => (entry?.mode === FOLDER ? undefined : entry));
        if (folders.some(Boolean)) below.push({ prefix: `${raw}/`, sides: folders });
        if (to) objects.add(to.id);
        if (from || to) changes.push({ raw, before: from, after: to, file: { path: toText(raw), change: !from ? 'added' : to ? 'modified' : 'deleted', added: 0, removed: 0 } });
      }
      await pause();
    }
    level = below;
  }
  return { changes, objects: [...objects] };
}
