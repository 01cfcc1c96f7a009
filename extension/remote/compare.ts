// Reading and writing the trees of a few edits with no process, which would cost each remote command several.
import { type RawPath, toText } from '../git/git';
import { type Edit, FOLDER, overlay, parse } from '../git/overlay';
import type { Shadow } from '../git/shadow';
import type { Change } from '../git/trees';
import { pause } from '../system/pace';

const MOST_REMEMBERED = 5000;

/** Tree objects by id. A snapshot's are packed, and every command after an edit asks for the same few. */
const remembered = new WeakMap<Shadow, Map<string, Buffer>>();

async function readTrees(shadow: Shadow, ids: string[]): Promise<Map<string, Buffer>> {
  let trees = remembered.get(shadow);
  if (!trees || trees.size > MOST_REMEMBERED) remembered.set(shadow, (trees = new Map<string, Buffer>()));
  const known = trees;
  for (const [id, body] of await shadow.read(ids.filter((id) => !known.has(id)))) known.set(id, body);
  return known;
}

/** Past this many edits, one process reads their folders more quickly. */
const MOST_WALKED = 8;

/** As `overlay`. */
export function withEdits(shadow: Shadow, tree: string, edits: Edit[]): Promise<string> {
  if (edits.length > MOST_WALKED) return overlay(shadow, tree, edits);
  const folderAt = async (folder: RawPath): Promise<Buffer | undefined> => {
    const slash = folder.lastIndexOf('/');
    const entry = folder ? parse(await folderAt(folder.slice(0, Math.max(0, slash))), tree.length / 2).get(folder.slice(slash + 1)) : { mode: FOLDER, id: tree };
    return entry?.mode === FOLDER ? (await readTrees(shadow, [entry.id])).get(entry.id) : undefined;
  };
  const folders = async (_: string, paths: RawPath[]) => {
    const bodies = [];
    for (const folder of paths) bodies.push(await folderAt(folder));
    return bodies;
  };
  return overlay({ folders, idOf: (...object) => shadow.idOf(...object), store: (...object) => shadow.store(...object) }, tree, edits);
}

/** The changes between two trees, without line counts, and the ids of the `objects` that `after` has where it differs. */
export async function compare(shadow: Shadow, before: string, after: string): Promise<{ changes: Change[]; objects: string[] }> {
  const changes: Change[] = [];
  const objects = new Set<string>();
  let level: { prefix: RawPath; sides: (string | undefined)[] }[] = before === after ? [] : [{ prefix: '', sides: [before, after] }];
  while (level.length) {
    const trees = await readTrees(shadow, level.flatMap(({ sides }) => sides.flatMap((id) => id ?? [])));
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
