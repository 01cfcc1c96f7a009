// Clearing a worktree of what its tree does not have. `git clean` lists every folder, and leaves a repository that was made in a
// tracked one. No name is added to a folder without changing its time, so a folder that was found tidy need not be listed again.
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { readText, removeTree, setMarker } from '../store/files';
import { whenFree } from '../system/busy';
import { paced } from '../system/pace';
import { Git, onDisk, type RawPath, toRaw } from './git';
import { parse } from './overlay';
import type { Shadow } from './shadow';
import { composed, lineage } from './spelling';

interface Folder {
  raw: RawPath;
  /** Of the tree object that says what belongs in it. */
  id?: string;
  /** The same for as long as its names and `id` are. Absent if it changed too lately to tell. */
  print?: string;
}

/** A working tree, and the folder around it in which its tidy folders are noted. */
interface Site {
  root: string;
  slot: string;
}

/** Removes all that is under `root` and not in `tree`, but its `.git` and the `spared` paths, and follows no link. */
export async function removeStrays(shadow: Shadow, { root, slot }: Site, tree: string, { spared = [], chore }: { spared?: string[]; chore?: AbortSignal }): Promise<void> {
  const notes = path.join(slot, 'tidy');
  const wasTidy = new Set(readText(notes)?.split('\n'));
  const { folders, strays } = await survey(root, await shadow.folders(tree), diskTime(notes));
  const isKnown = ({ print }: Folder) => !!print && wasTidy.has(print);
  const tidy = folders.filter(isKnown);
  const changed = folders.filter((folder) => !isKnown(folder));
  const bodies = await shadow.trees(changed.flatMap(({ id }) => id ?? []));
  const kept = new Set(['.git', ...spared].map((file) => composed(toRaw(file))));
  const aboveKept = new Set([...kept].flatMap(lineage));
  for (const folder of changed) {
    chore?.throwIfAborted();
    const entries = parse(bodies.get(folder.id ?? ''), tree.length / 2);
    const extra = (await fs.promises.readdir(onDisk(root, folder.raw), 'latin1')).filter((name) => !entries.has(name));
    if (!extra.length) tidy.push(folder);
    for (const raw of extra.map((name) => path.posix.join(folder.raw, name))) {
      if (kept.has(composed(raw))) continue;
      if (aboveKept.has(composed(raw)) && fs.lstatSync(onDisk(root, raw)).isDirectory()) changed.push({ raw });
      else strays.push(raw);
    }
  }
  setMarker(notes, tidy.flatMap(({ print }) => print ?? []).join('\n'));
  await discard(shadow, { root, slot }, strays, chore);
}

/** Folders can be huge, so they are moved out and left to git, which works beside us and can be stopped. What is left goes next time. */
async function discard(shadow: Shadow, { root, slot }: Site, strays: RawPath[], chore?: AbortSignal): Promise<void> {
  const trash = path.join(slot, 'trash');
  fs.mkdirSync(trash, { recursive: true });
  await paced(strays, (raw) => {
    chore?.throwIfAborted();
    const stray = onDisk(root, raw);
    const stats = fs.lstatSync(stray, { throwIfNoEntry: false });
    // A read-only folder cannot be moved.
    if (stats?.isDirectory()) fs.chmodSync(stray, 0o700);
    if (stats) whenFree(() => (stats.isDirectory() ? fs.renameSync(stray, path.join(trash, randomUUID())) : fs.unlinkSync(stray)));
  });
  if (!fs.readdirSync(trash).length) return;
  await Git.shadow(shadow.folder, trash).run(['clean', '-ffdxq'], { chore, env: { GIT_INDEX_FILE: path.join(trash, 'no-index') } }).catch(() => {
    chore?.throwIfAborted();
    // Git gives up on read-only folders.
    return removeTree(trash);
  });
}

/** Those of the tree's folders that are there, and what stands in the place of others. Parents come first in `ids`. */
async function survey(root: string, ids: Map<RawPath, string>, now: number): Promise<{ folders: Folder[]; strays: RawPath[] }> {
  const folders = new Map<RawPath, Folder>();
  const strays: RawPath[] = [];
  await paced(ids, ([raw, id]) => {
    const stats = raw === '.' || folders.has(path.posix.dirname(raw)) ? fs.lstatSync(onDisk(root, raw), { throwIfNoEntry: false }) : undefined;
    if (stats?.isDirectory()) folders.set(raw, { raw, id, print: stats.ctimeMs < now ? `${id} ${stats.ino} ${stats.ctimeMs}` : undefined });
    else if (stats) strays.push(raw);
  });
  return { folders: [...folders.values()], strays };
}

/** The time that a folder gets when `file` is made in it. On a disk that does not date folders, that is older than all below it. */
export function diskTime(file: string): number {
  setMarker(file, '');
  return fs.statSync(path.dirname(file)).ctimeMs;
}
