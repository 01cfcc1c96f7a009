// On a disk that ignores case, a path leads to its file however it is spelled, so git misses a rename that changes
// only case. Only a folder's listing says what a file is really called.
import fs from 'node:fs';
import path from 'node:path';
import { ifPresent } from '../store/files';
import { whenFree } from '../system/busy';
import { paced } from '../system/pace';
import { onDisk, type RawPath, toRaw, toText } from './git';

/** Whether the disk of the working tree at `root` ignores case. Git's own setting may say otherwise. */
export const ignoresCase = (root: string): boolean => fs.existsSync(path.join(root, '.GIT'));

/** The same for all spellings of a path. */
export const folded = (raw: RawPath): string => toText(raw).normalize().toLowerCase();

/** `a`, `a/b` and `a/b/c` for `a/b/c`. */
export const lineage = (raw: RawPath): RawPath[] => raw.split('/').map((_, index, parts) => parts.slice(0, index + 1).join('/'));

/**
 * Those of `paths` that the disk spells otherwise, each with that spelling. Names in `paths` that differ only in
 * case have to share one on disk, which is no rename, so they are left out.
 */
export async function respellings(root: string, paths: Iterable<RawPath>): Promise<Map<RawPath, RawPath>> {
  const renamed = await renamedParts(root, paths);
  const found = new Map<RawPath, RawPath>();
  if (!renamed.size) return found;
  await paced(paths, (file) => {
    const spelled = lineage(file).map((part) => renamed.get(part) ?? path.posix.basename(part)).join('/');
    if (spelled !== file) found.set(file, spelled);
  });
  return found;
}

/** Renames files and folders so that the disk spells `paths` as they are given. */
export async function respell(root: string, paths: Iterable<RawPath>): Promise<void> {
  await paced(await renamedParts(root, paths), ([part, name]) => {
    const folder = path.posix.dirname(part);
    const [from, to, aside] = [onDisk(root, `${folder}/${name}`), onDisk(root, part), onDisk(root, `${folder}/.respelling.fanout-tmp`)];
    whenFree(() => fs.renameSync(from, to));
    if (!namesIn(root, folder).includes(name)) return;
    // Linux does nothing when both names lead to the same file.
    fs.renameSync(from, aside);
    fs.renameSync(aside, to);
  });
}

/** The outermost files and folders along `from` that `to` has only under another spelling, each with that. */
export function caseRenames(from: RawPath[], to: RawPath[]): Map<RawPath, RawPath> {
  const kept = new Set(to.flatMap(lineage));
  const byFold = new Map([...kept].map((part) => [folded(part), part]));
  return new Map(from.flatMap((file) => {
    const part = lineage(file).find((each) => !kept.has(each));
    const other = part && byFold.get(folded(part));
    return other ? [[part, other] as const] : [];
  }));
}

/** The files and folders along `paths` whose own name is spelled otherwise on disk, each with that name. */
async function renamedParts(root: string, paths: Iterable<RawPath>): Promise<Map<RawPath, string>> {
  const folders = new Map<RawPath, Set<string>>();
  await paced(paths, function note(file): void {
    const cut = file.lastIndexOf('/');
    const folder = file.slice(0, Math.max(0, cut));
    if (folder && !folders.has(folder)) note(folder);
    folders.set(folder, (folders.get(folder) ?? new Set<string>()).add(file.slice(cut + 1)));
  });
  const renamed = new Map<RawPath, string>();
  await paced(folders, ([folder, expected]) => {
    // What is left of `expected` is not in the listing.
    const others = namesIn(root, folder).filter((name) => !expected.delete(name));
    if (!expected.size || !others.length) return;
    const byFold = new Map(others.map((name) => [folded(name), name]));
    for (const name of expected) {
      const part = folder ? `${folder}/${name}` : name;
      const listed = byFold.get(folded(name));
      // A Mac may list a name with its accents apart, where git has them composed.
      const other = listed && (composed(name) === name ? composed(listed) : listed);
      if (other && other !== name && isReached(root, part)) renamed.set(part, other);
    }
  });
  return renamed;
}

export const composed = (name: string): string => toRaw(toText(name).normalize());

/** Whether it is there, with no link on the way to it. */
const isReached = (root: string, raw: RawPath): boolean => lineage(raw).every((part) => {
  const stats = ifPresent(() => fs.lstatSync(onDisk(root, part)));
  return part === raw ? stats : stats?.isDirectory();
});

function namesIn(root: string, folder: RawPath): string[] {
  try {
    return fs.readdirSync(onDisk(root, folder), 'latin1');
  } catch {
    // What is gone or cannot be read has no other spelling to show.
    return [];
  }
}
