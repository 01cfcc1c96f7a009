// Most work lands in files that nobody else has touched, which can be told from those files and the names of the others.
import fs from 'node:fs';
import path from 'node:path';
import type { Buffers } from '../protocol/buffers';
import type { Work } from '../protocol/jobs';
import { ifPresent } from '../store/files';
import { pause, paced } from '../system/pace';
import type { Listing } from './checkout';
import { onDisk, type RawPath, toRaw, toText } from './git';
import { filesAt, foldersAbove, split, storeEntry } from './overlay';
import type { Shadow } from './shadow';
import type { Snapshot } from './snapshots';
import { ignoresCase, lineage, respellings } from './spelling';
import { splice } from './splice';

const look = ({ checkout }: Shadow, raw: RawPath) => ifPresent(() => fs.lstatSync(onDisk(checkout.root, raw)));

/**
 * True only if `tree`, which holds every file of the `last` snapshot, will do for a new snapshot in landing this work and in
 * undoing it. Where a file is deleted or a folder is gone, git might find a rename.
 */
export async function isUntouched(shadow: Shadow, last: Snapshot, tree: string, work: Work[], buffers?: Buffers): Promise<boolean> {
  const { checkout } = shadow;
  const files = work.flatMap((each) => each.files);
  // A name that is not UTF-8 cannot be found from its text.
  if (last.operation || last.leftOut.length || !checkout.stillTracks(last.listing.tracked) || files.some((file) => file.change === 'deleted' || file.path.includes('\uFFFD'))) return false;
  for (const each of work) if (each.base !== tree && !(await splice(shadow, each.base, tree, each.tree))) return false;
  const [position, listing, unsaved] = await Promise.all([checkout.position(), checkout.list(), buffers?.unsaved()]);
  if (position.operation || position.branch !== last.branch || position.head !== last.head) return false;
  return (await namesAll(shadow, last, tree, listing)) && matchesAt(shadow, tree, files.map((file) => toRaw(file.path)), listing, unsaved);
}

/** Undo would take a file that `tree` lacks for a later one, and so perhaps for the new name of another. */
async function namesAll(shadow: Shadow, last: Snapshot, tree: string, { tracked, untracked, nested }: Listing): Promise<boolean> {
  if (nested.length || tracked !== last.listing.tracked) return false;
  const appeared: RawPath[] = [];
  await paced(untracked, (raw) => last.listing.untracked.has(raw) || appeared.push(raw));
  await paced(last.missing, (raw) => look(shadow, raw) && appeared.push(raw));
  return (await filesAt(shadow, tree, appeared)).size === appeared.length;
}

/** Whether the checkout is as `tree` has it at these paths and the folders above them. */
async function matchesAt(shadow: Shadow, tree: string, paths: RawPath[], { tracked, untracked }: Listing, unsaved?: Map<string, Uint8Array>): Promise<boolean> {
  const { root } = shadow.checkout;
  const folders = await foldersAbove(shadow, tree, paths);
  for (const [folder, entries] of folders) {
    if (folder && (entries.size ? !look(shadow, folder)?.isDirectory() : look(shadow, folder))) return false;
    await pause();
  }
  const present: RawPath[] = [];
  const added = new Set<RawPath>();
  for (const raw of paths) {
    const [folder, name] = split(raw);
    const was = folders.get(folder)?.get(name);
    if (was) {
      const now = tracked.has(raw) && !unsaved?.has(path.join(root, toText(raw))) ? await storeEntry(shadow, root, raw) : undefined;
      if (now?.id !== was.id || (now.mode ?? was.mode) !== was.mode) return false;
      present.push(raw);
    } else if (look(shadow, raw)) return false;
    else added.add(lineage(raw).findLast((above) => folders.get(above)?.size) ?? '');
    await pause();
  }
  // A folder that is added to is in a snapshot for as long as one of its files is.
  for (const folder of [...added].filter(Boolean)) {
    const file = [...(folders.get(folder)?.keys() ?? [])].map((name) => `${folder}/${name}`).find((raw) => (tracked.has(raw) || untracked.has(raw)) && look(shadow, raw)?.isFile());
    if (!file) return false;
    present.push(file);
    await pause();
  }
  return !ignoresCase(root) || !(await respellings(root, present)).size;
}
