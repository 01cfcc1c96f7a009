// Comparing, merging and combining trees in the shadow repository. Nothing here touches a working tree.
import type { FileChange } from '../protocol/jobs';
import { type RawPath, toText } from './git';
import { overlay } from './overlay';
import type { Shadow } from './shadow';
import { splice } from './splice';

export interface Entry {
  mode: string;
  id: string;
}

export interface Change {
  raw: RawPath;
  before?: Entry;
  after?: Entry;
  file: FileChange;
}

export interface Merge {
  /** With markers where there are conflicts. */
  tree: string;
  conflicts: string[];
}

/** The changes between each pair of trees, from one process. A rename is a deletion and an addition. */
export async function diffAll(shadow: Shadow, pairs: (readonly [string, string])[]): Promise<Change[][]> {
  if (pairs.every(([before, after]) => before === after)) return pairs.map(() => []);
  const input = pairs.map((pair) => `${pair.join(' ')}\n`).join('');
  const output = (await shadow.git.run(['diff-tree', '--stdin', '-r', '-z', '--raw', '--numstat', '--no-renames'], { input })).toString('latin1');
  let position = 0;
  const until = (end: string) => output.slice(position, (position = output.indexOf(end, position) + 1) - 1);
  return pairs.map((pair) => {
    if (until('\n') !== pair.join(' ')) throw new Error(`The trees ${pair.join(' and ')} are no longer stored.`);
    const rows: [string[], RawPath][] = [];
    while (output[position] === ':') rows.push([until('\0').slice(1).split(' '), until('\0')]);
    return rows.map(([[oldMode, newMode, oldId, newId], raw]): Change => {
      const [before, after] = [entryOf(oldMode, oldId), entryOf(newMode, newId)];
      const [added = 0, removed = 0] = until('\0').split('\t', 2).map((count) => Number(count) || 0);
      return { raw, before, after, file: { path: toText(raw), change: !before ? 'added' : after ? 'modified' : 'deleted', added, removed } };
    });
  });
}

const entryOf = (mode = '000000', id = ''): Entry | undefined => (mode === '000000' ? undefined : { mode, id });

export const diff = async (shadow: Shadow, before: string, after: string): Promise<Change[]> => (await diffAll(shadow, [[before, after]])).flat();

export const filesOf = (changes: Change[]): FileChange[] => changes.map(({ file }) => file);

/** Applies the change from `base` to `incoming` onto `current`. */
export async function merge(shadow: Shadow, base: string, current: string, incoming: string): Promise<Merge> {
  if (base === current || current === incoming) return { tree: incoming, conflicts: [] };
  if (base === incoming) return { tree: current, conflicts: [] };
  const spliced = await splice(shadow, base, current, incoming);
  return spliced ? { tree: spliced, conflicts: [] } : mergeInGit(shadow, base, current, incoming);
}

export async function mergeInGit(shadow: Shadow, base: string, current: string, incoming: string): Promise<Merge> {
  // Git 2.38 cannot be told the merge base, so both sides get it as their parent.
  const parent = shadow.commit(base, undefined, 'Base');
  const sides = [shadow.commit(current, parent, 'Current'), shadow.commit(incoming, parent, 'Incoming')];
  const [tree, ...rest] = await shadow.git.paths(['merge-tree', '--write-tree', '-z', '--name-only', ...sides], { allow: [1] });
  if (!tree) throw new Error(`The trees ${current} and ${incoming} could not be merged.`);
  if (!rest.length) return { tree, conflicts: [] };
  // Some conflicts, such as a folder renamed in two ways, name their path only in the messages that follow the list.
  const listed = rest.slice(0, rest.indexOf(''));
  return { tree, conflicts: (listed.length ? listed : rest.slice(2, 3)).map(toText) };
}

/** `before` with only the wanted part of the change to `after`. */
export async function partOf(shadow: Shadow, before: string, after: string, wanted: (path: string) => boolean): Promise<{ tree: string; files: FileChange[] }> {
  const all = await diff(shadow, before, after);
  const part = all.filter(({ file }) => wanted(file.path));
  return { tree: part.length === all.length ? after : await overlay(shadow, before, part), files: filesOf(part) };
}

/** Undefined when the tree has no such file. */
export async function readFile(shadow: Shadow, tree: string, file: string): Promise<Buffer | undefined> {
  const [type, id] = (await shadow.git.text(['ls-tree', tree, '--', file])).split(/\s/).slice(1);
  return type === 'blob' && id ? (await shadow.read([id])).get(id) : undefined;
}

/** A patch that `git apply` takes, unless binary files are left out. */
export const patch = (shadow: Shadow, before: string, after: string, { binary = true } = {}): Promise<Buffer> =>
  shadow.git.run(['diff-tree', '-r', binary ? '--binary' : '--patch', '--find-renames', before, after]);

/** Our markers carry a commit id. The divider does not, and is also how some documents underline a heading. */
const LABELLED = /^(<{7,}|\|{7,}|>{7,}) [0-9a-f]{7,}/gm;
const OPENER = /^<{7,} [0-9a-f]{40}/gm;
const DIVIDER = /^={7}\r?$/gm;

/** The paths at which `tree` leaves a conflict of `marked` as it was, or holds markers that `base` does not. */
export async function unresolved(shadow: Shadow, base: string, marked: Merge, tree: string): Promise<string[]> {
  if (!marked.conflicts.length) return [];
  const touched = (await diff(shadow, marked.tree, tree)).map(({ file }) => file.path);
  const left = marked.conflicts.filter((file) => !touched.includes(file));
  // A conflicted file may also have been moved or copied, markers and all.
  for (const file of touched) {
    const [was, conflicted, now] = (await Promise.all([base, marked.tree, tree].map((side) => readFile(shadow, side, file)))).map((bytes) => bytes?.toString('latin1'));
    const count = (text: string | undefined, marker: RegExp) => text?.match(marker)?.length ?? 0;
    const dividerLeft = marked.conflicts.includes(file) && count(now, DIVIDER) > count(conflicted, DIVIDER) - count(conflicted, OPENER);
    if (dividerLeft || count(now, LABELLED) > count(was, LABELLED)) left.push(file);
  }
  return left;
}
