import { pause } from '../system/pace';
import { type Entries, FOLDER, parse, serialise } from './overlay';
import type { Shadow } from './shadow';

/**
 * Merges two sides that have no file in common among their changes, as most jobs do, with no process. Undefined where
 * they meet at anything but a folder that both still have, which is also the only way for a rename to matter.
 */
export async function splice(shadow: Shadow, base: string, current: string, incoming: string): Promise<string | undefined> {
  const entries = await spliceFolder(shadow, base, current, incoming);
  return entries && shadow.store('tree', serialise(entries));
}

async function spliceFolder(shadow: Shadow, ...sides: [base: string | undefined, current: string, incoming: string]): Promise<Entries | undefined> {
  const bodies = await shadow.trees(sides.filter((id) => id !== undefined));
  const [base, merged, incoming] = sides.map((id) => parse(id ? bodies.get(id) : undefined, sides[1].length / 2)) as [Entries, Entries, Entries];
  await pause();
  for (const name of new Set([...base.keys(), ...incoming.keys()])) {
    const [was, ours, theirs] = [base, merged, incoming].map((entries) => entries.get(name));
    const isUnchanged = (entry: typeof was) => entry?.id === was?.id && entry?.mode === was?.mode;
    if (isUnchanged(theirs)) continue;
    let entry = theirs;
    if (!isUnchanged(ours)) {
      if (ours?.mode !== FOLDER || theirs?.mode !== FOLDER || (was && was.mode !== FOLDER)) return undefined;
      const inner = await spliceFolder(shadow, was?.id, ours.id, theirs.id);
      if (!inner) return undefined;
      entry = inner.size ? { mode: FOLDER, id: shadow.store('tree', serialise(inner)) } : undefined;
    }
    if (entry) merged.set(name, entry);
    else merged.delete(name);
  }
  return merged;
}
