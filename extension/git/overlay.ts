import fs from 'node:fs';
import { ifPresent } from '../store/files';
import { pause } from '../system/pace';
import { onDisk, type RawPath } from './git';
import type { Shadow } from './shadow';

export const FOLDER = '40000';

export interface Edit {
  raw: RawPath;
  /** Absent to remove the file. Without a `mode`, the file keeps the one that it has. */
  after?: { mode?: string; id: string };
}

export type Entries = Map<string, { mode: string; id: string }>;

const split = (raw: RawPath): [RawPath, string] => [raw.slice(0, Math.max(0, raw.lastIndexOf('/'))), raw.slice(raw.lastIndexOf('/') + 1)];

/**
 * `tree` with these files set or removed. Only the folders above them are read and written again, so the cost
 * follows the edits, where going through an index would follow the size of the repository.
 */
export async function overlay(shadow: Shadow, tree: string | undefined, edits: Edit[]): Promise<string> {
  if (tree && !edits.length) return tree;
  const folders = await foldersAbove(shadow, tree, edits.map(({ raw }) => raw));
  const locate = (raw: RawPath) => [folders.get(split(raw)[0]) as Entries, split(raw)[1]] as const;

  const modes = new Map<RawPath, string>();
  for (const { raw } of edits) {
    const [entries, name] = locate(raw);
    const mode = entries.get(name)?.mode;
    if (!mode || mode === FOLDER) continue;
    modes.set(raw, mode);
    entries.delete(name);
  }
  const files = new Set<RawPath>();
  for (const { raw, after } of edits) {
    const [entries, name] = locate(raw);
    if (after) entries.set(name, { mode: after.mode ?? modes.get(raw) ?? '100644', id: after.id });
    if (after) files.add(raw);
  }
  for (const [folder, entries] of [...folders].sort(([a], [b]) => b.length - a.length)) {
    if (!folder) return shadow.store('tree', serialise(entries));
    const [parent, name] = locate(folder);
    if (entries.size && !files.has(folder)) parent.set(name, { mode: FOLDER, id: shadow.store('tree', serialise(entries)) });
    else if (parent.get(name)?.mode === FOLDER) parent.delete(name);
  }
  throw new Error('The root is always among the folders.');
}

/** Stores the file or link that is at this path of the working tree at `root`, if one is. */
export async function storeEntry(shadow: Shadow, root: string, raw: RawPath): Promise<Edit['after']> {
  const file = onDisk(root, raw);
  const stats = ifPresent(() => fs.lstatSync(file));
  if (stats?.isSymbolicLink()) return { mode: '120000', id: shadow.store('blob', fs.readlinkSync(file, 'buffer')) };
  if (!stats?.isFile()) return undefined;
  const mode = shadow.checkout.flag('filemode', true) ? (stats.mode & 0o100 ? '100755' : '100644') : undefined;
  return { mode, id: await shadow.storeFile(stats.size > 65_536 ? await fs.promises.readFile(file) : fs.readFileSync(file)) };
}

/** Those of `paths` that are files in `tree`. */
export async function filesAt(shadow: Shadow, tree: string, paths: RawPath[]): Promise<Entries> {
  const folders = await foldersAbove(shadow, tree, paths);
  return new Map(paths.flatMap((raw) => {
    const [folder, name] = split(raw);
    const entry = folders.get(folder)?.get(name);
    return entry && entry.mode !== FOLDER ? [[raw, entry] as const] : [];
  }));
}

/** The entries of the root and of each folder on the way to these files. There are none where `tree` has no folder. */
export async function foldersAbove(shadow: Shadow, tree: string | undefined, files: RawPath[]): Promise<Map<RawPath, Entries>> {
  const above = new Set(['']);
  for (const raw of files) for (let [folder] = split(raw); !above.has(folder); [folder] = split(folder)) above.add(folder);
  const paths = [...above].sort();
  const folders = new Map<RawPath, Entries>();
  for (const [index, folder] of paths.entries()) {
    const [parent, name] = split(folder);
    const entry = folder ? folders.get(parent)?.get(name) : { mode: FOLDER, id: tree };
    const id = entry?.mode === FOLDER ? entry.id : undefined;
    const ahead = () => paths.slice(index + 1).map((later) => `${tree}:${later}`);
    folders.set(folder, id ? parse((await shadow.trees([id], ahead)).get(id), id.length / 2) : (new Map() as Entries));
    await pause();
  }
  return folders;
}

/** A tree object is a row of `<mode> <name>\0<id>`. */
export function parse(body: Buffer | undefined, idLength: number): Entries {
  const entries: Entries = new Map();
  for (let start = 0; body && start < body.length; ) {
    const [space, end] = [body.indexOf(32, start), body.indexOf(0, start)];
    entries.set(body.toString('latin1', space + 1, end), { mode: body.toString('latin1', start, space).replace(/^0/, ''), id: body.toString('hex', end + 1, (start = end + 1 + idLength)) });
  }
  return entries;
}

/** Git orders entries by their bytes, as if a folder's name ended in a slash. */
export function serialise(entries: Entries): Buffer {
  const rows = [...entries].map(([name, { mode, id }]) => ({ key: mode === FOLDER ? `${name}/` : name, text: `${mode} ${name}\0${Buffer.from(id, 'hex').toString('latin1')}` }));
  return Buffer.from(rows.sort((a, b) => (a.key < b.key ? -1 : 1)).map(({ text }) => text).join(''), 'latin1');
}
