// Taking a landing back. Its trees are exact where it changed something, and may lack files that were elsewhere in the checkout.
import fs from 'node:fs';
import { ifPresent } from '../store/files';
import { paced } from '../system/pace';
import { onDisk, type RawPath } from './git';
import { filesAt, foldersAbove, overlay, serialise } from './overlay';
import type { Shadow } from './shadow';
import { lineage } from './spelling';
import { splice } from './splice';
import { type Change, diff, type Merge, mergeInGit } from './trees';

/** How far a file's time may lag the clock's, as some disks keep only every other second. */
const LAG_MS = 2000;

interface Landed {
  before: string;
  after: string;
  /** No file that it wrote is older, under whatever name. */
  at: number;
}

/** Stores the folders of `before` that `revert` reads for these changes. They may be only borrowed, and the user may prune them. */
export async function keepFolders(shadow: Shadow, before: string, changes: Change[]): Promise<void> {
  await paced((await foldersAbove(shadow, before, changes.map(({ raw }) => raw))).values(), (entries) => shadow.store('tree', serialise(entries)));
}

/** `current` without the change from `before` to `after`. It follows renames, but not to the `fresh` paths, which are known to be new files. */
export async function revert(shadow: Shadow, landed: Landed, current: string, fresh: Set<RawPath>): Promise<Merge> {
  const { before, after } = landed;
  const spliced = await splice(shadow, after, current, before);
  if (spliced) return { tree: spliced, conflicts: [] };
  const own = await diff(shadow, before, after);
  const inPlace = await filesAt(shadow, current, own.map(({ raw }) => raw));
  if (own.every((change) => change.after && inPlace.has(change.raw))) {
    // With no rename to find, the rest of its trees is not needed, and the user may have pruned it.
    return mergeInGit(shadow, await overlay(shadow, current, own), current, await overlay(shadow, current, own.map(({ raw, before: was }) => ({ raw, after: was }))));
  }
  const others = await bystanders(shadow, landed, own, current, fresh);
  return mergeInGit(shadow, await overlay(shadow, after, others), current, await overlay(shadow, before, others));
}

/** The files that `current` adds to the landing's tree and that no rename since can have made, however alike git would find them. */
async function bystanders(shadow: Shadow, { after, at }: Landed, own: Change[], current: string, fresh: Set<RawPath>): Promise<Change[]> {
  const ownFiles = new Set(own.map(({ raw }) => raw));
  const ownParts = new Set([...ownFiles].flatMap(lineage));
  const added = (await diff(shadow, after, current)).filter(({ raw, before }) => !before && !ownParts.has(raw) && !lineage(raw).some((part) => ownFiles.has(part)));
  // A landing that deletes has had a snapshot, and needs the old files of a folder to see that it has moved.
  const since = own.every((change) => change.after) ? at - LAG_MS : 0;
  const isOlder = (raw: RawPath) => (madeAt(onDisk(shadow.checkout.root, raw)) ?? since) < since;
  const found: Change[] = [];
  await paced(added, (change) => (fresh.has(change.raw) || isOlder(change.raw)) && found.push(change));
  return found;
}

/** A time by which the file was there. Windows gives a new file the creation time of the one that it replaces. */
function madeAt(file: string | Buffer): number | undefined {
  const stats = ifPresent(() => fs.lstatSync(file));
  return (process.platform !== 'win32' && stats?.birthtimeMs) || stats?.ctimeMs;
}
