import { readlink, realpath } from 'node:fs/promises';
import { basename, dirname, join, relative, resolve, sep } from 'node:path';
import { errorCode, Problem } from '../protocol/problem';
import { within } from '../system/paths';
import type { Place } from './place';

export interface Located {
  /** With links resolved. It need not exist. */
  absolute: string;
  /** `/`-separated from the root, which is `.`; absolute for a file in the temp folder. */
  name: string;
}

const MOST_LINKS = 40;

/** Resolves links in a path that need not exist. A dangling link leads to where a write would land. */
export async function resolveLinks(path: string, followed = 0): Promise<string> {
  try {
    return await realpath(path);
  } catch (error) {
    const code = errorCode(error);
    if (code === 'ELOOP' || followed > MOST_LINKS) throw new Problem('failed', `${path} is a loop of symbolic links.`);
    if ((code !== 'ENOENT' && code !== 'ENOTDIR') || dirname(path) === path) throw error;
  }
  const folder = await resolveLinks(dirname(path), followed);
  const entry = join(folder, basename(path));
  const target = await readlink(entry).catch(() => undefined);
  return target === undefined ? entry : resolveLinks(resolve(folder, target), followed + 1);
}

/** Whether any part is `.git` on some file system: in any case, by its NTFS short name or stream, or with characters that HFS+ ignores. */
export const namesGit = (path: string): boolean =>
  path.replace(/\p{Cf}/gu, '').split(/[\\/]/).some((part) => /^(\.git|git~\d+)[. ]*(:.*)?$/i.test(part));

const nameOf = (place: Place, path: string): string => relative(place.root, path).split(sep).join('/') || '.';

/** Moves a path in the user's checkout to the same spot in the agent's tree. */
export function ownCopy(place: Place, path: string): string {
  const theirs = within(place.checkout, path) && !within(place.root, path) && !within(place.temp, path);
  return theirs ? join(place.root, relative(place.checkout, path)) : path;
}

const inTree = (place: Place, path: string): boolean =>
  within(place.root, path) && !(within(place.root, place.home) && within(place.home, path));

async function follow(place: Place, path: string): Promise<string> {
  if (path.includes('\0')) throw new Problem('usage', 'A path cannot hold a NUL character.');
  let current = ownCopy(place, resolve(place.root, path));
  // Preparing can bring in links, and a link can lead to something else that needs preparing.
  for (let followed = 0; followed < MOST_LINKS; followed++) {
    if (current !== place.root && inTree(place, current)) await place.prepare(nameOf(place, current));
    const next = ownCopy(place, await resolveLinks(current));
    if (next === current) return current;
    current = next;
  }
  throw new Problem('failed', `${path} is a loop of symbolic links.`);
}

const outside = (path: string): Problem =>
  new Problem('refused', `${path} leads outside your working tree. Use a path relative to the repository's root.`);

/** A path in the agent's tree or its temp folder. */
export async function locateReadable(place: Place, path: string): Promise<Located> {
  const absolute = await follow(place, path);
  if (within(place.temp, absolute) && !within(place.temp, place.root)) return { absolute, name: absolute };
  if (inTree(place, absolute)) return { absolute, name: nameOf(place, absolute) };
  if (path.startsWith('/tmp/')) {
    // What a sandboxed command calls /tmp is the agent's temp folder.
    const written = await realpath(join(place.temp, path.slice('/tmp/'.length))).catch(() => undefined);
    if (written !== undefined && within(place.temp, written)) return { absolute: written, name: written };
  }
  throw outside(path);
}

/** A path in the agent's tree that is no part of a git folder. */
export async function locateWritable(place: Place, path: string): Promise<Located> {
  const absolute = await follow(place, path);
  if (!inTree(place, absolute)) throw outside(path);
  const name = nameOf(place, absolute);
  const asTyped = nameOf(place, ownCopy(place, resolve(place.root, path)));
  if (namesGit(name) || namesGit(asTyped) || place.gitFolders.some((folder) => within(place.root, folder) && within(folder, absolute))) {
    throw new Problem('refused', `${path} belongs to git and cannot be written.`);
  }
  return { absolute, name };
}
