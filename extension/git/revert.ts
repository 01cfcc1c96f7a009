// Taking a landing back.
import { messageOf, Problem } from '../protocol/problem';
import { paced } from '../system/pace';
import type { RawPath } from './git';
import { filesAt, foldersAbove, overlay, serialise } from './overlay';
import type { Shadow } from './shadow';
import { lineage } from './spelling';
import { splice } from './splice';
import { type Change, diff, type Merge, mergeInGit } from './trees';

const PRUNED = 'Nothing was undone: a file to undo is gone, and the folders that would show where it went have been pruned from your repository.';

export interface Reverted extends Merge {
  /** The files that it changed because they are like one of the landing's that is gone. */
  guessed?: string[];
}

/** Stores the folders of `before` that `revert` reads while these files stay in place. They may be only borrowed, and the user may prune them. */
export async function keepFolders(shadow: Shadow, before: string, changes: Change[]): Promise<void> {
  await paced((await foldersAbove(shadow, before, changes.map(({ raw }) => raw))).values(), (entries) => shadow.store('tree', serialise(entries)));
}

/** `current` without the change from `before` to `after`. It follows renames, but not to the `fresh` paths, which are known to be new files. */
export async function revert(shadow: Shadow, { before, after }: { before: string; after: string }, current: string, fresh: Set<RawPath>): Promise<Reverted> {
  const spliced = await splice(shadow, after, current, before);
  if (spliced) return { tree: spliced, conflicts: [] };
  const own = await diff(shadow, before, after);
  const inPlace = await filesAt(shadow, current, own.map(({ raw }) => raw));
  if (own.every((change) => change.after && inPlace.has(change.raw))) {
    // With no rename to find, the rest of its trees is not needed, and the user may have pruned it.
    return mergeInGit(shadow, await overlay(shadow, current, own), current, await overlay(shadow, current, own.map(({ raw, before: was }) => ({ raw, after: was }))));
  }
  const ownFiles = new Set(own.map(({ raw }) => raw));
  const ownParts = new Set([...ownFiles].flatMap(lineage));
  const since = await diff(shadow, after, current).catch((error: unknown) => {
    throw /unable to read tree/.test(messageOf(error)) ? new Problem('refused', PRUNED) : error;
  });
  // What all three sides hold is no new name, however alike git would find it.
  const others = since.filter(({ raw, before: was }) => !was && fresh.has(raw) && !ownParts.has(raw) && !lineage(raw).some((part) => ownFiles.has(part)));
  const merged = await mergeInGit(shadow, await overlay(shadow, after, others), current, await overlay(shadow, before, others));
  const gone = new Set(own.filter(({ raw }) => !inPlace.has(raw)).map((change) => change.after?.id));
  const guessed = (await diff(shadow, current, merged.tree)).filter(({ raw, before: was }) => was && !ownFiles.has(raw) && !gone.has(was.id));
  return { ...merged, guessed: guessed.map(({ file }) => file.path) };
}
