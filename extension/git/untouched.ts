// Most work lands in files that nobody else has touched, which can be told without a look at all the others.
import fs from 'node:fs';
import path from 'node:path';
import type { Buffers } from '../protocol/buffers';
import type { FileChange } from '../protocol/jobs';
import { ifPresent } from '../store/files';
import { pause } from '../system/pace';
import { onDisk, type RawPath, toRaw, toText } from './git';
import { foldersAbove, split, storeEntry } from './overlay';
import type { Shadow } from './shadow';
import type { Snapshot } from './snapshots';
import { ignoresCase, lineage, respellings } from './spelling';

/**
 * True only if a merge with a new snapshot would leave these changes from `base` exactly as they are, and `last`, an earlier
 * one, still says all that bears on them. Where a file is deleted or a folder is gone, git might find a rename.
 */
export async function isUntouched(shadow: Shadow, last: Snapshot, base: string, files: FileChange[], buffers?: Buffers): Promise<boolean> {
  const { checkout } = shadow;
  const { root } = checkout;
  const { tracked, nested } = last.listing;
  if (last.operation || nested.length || !checkout.stillTracks(tracked)) return false;
  // A name that is not UTF-8 cannot be found from its text.
  if (files.some((file) => file.change === 'deleted' || file.path.includes('\uFFFD'))) return false;
  const paths = files.map((file) => toRaw(file.path));
  const [position, folders, unsaved] = await Promise.all([checkout.position(), foldersAbove(shadow, base, paths), buffers?.unsaved()]);
  if (position.operation || position.branch !== last.branch || position.head !== last.head) return false;

  const look = (raw: RawPath) => ifPresent(() => fs.lstatSync(onDisk(root, raw)));
  for (const [folder, entries] of folders) {
    if (folder && (entries.size ? !look(folder)?.isDirectory() : look(folder))) return false;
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
    } else if (look(raw)) return false;
    else added.add(lineage(raw).findLast((above) => folders.get(above)?.size) ?? '');
    await pause();
  }
  // A folder that is added to is in a snapshot for as long as one of its tracked files is.
  for (const folder of [...added].filter(Boolean)) {
    const file = [...(folders.get(folder)?.keys() ?? [])].map((name) => `${folder}/${name}`).find((raw) => tracked.has(raw) && look(raw)?.isFile());
    if (!file) return false;
    present.push(file);
    await pause();
  }
  return !ignoresCase(root) || !(await respellings(root, present)).size;
}
