import { Problem } from '../protocol/problem';
import { type RawPath, toText } from './git';
import type { Shadow } from './shadow';
import { overlay } from './overlay';
import { lineage } from './spelling';
import { type Change, type Entry, merge } from './trees';

/**
 * Adds one commit to a branch of the user's repository, which starts at `head`. This is the only code that writes
 * their `.git`. The commit holds the job's changes and not the user's uncommitted ones, unless the two cannot be
 * told apart: it then takes the job's files whole, and their paths are returned.
 */
export async function commitToBranch(shadow: Shadow, branch: string, head: string | undefined, changes: Change[], message: string): Promise<string[]> {
  const { git } = shadow.checkout;
  const ref = `refs/heads/${branch}`;
  if ((await git.text(['worktree', 'list', '--porcelain'])).split('\n').includes(`branch ${ref}`)) {
    throw new Problem('refused', `the branch ${branch} is checked out, so it cannot be added to`);
  }
  const tip = await git.text(['rev-parse', '--quiet', '--verify', ref], { allow: [1] });
  const parent = tip || head;
  const current = await (parent ? git.text(['rev-parse', `${parent}^{tree}`]) : overlay(shadow, undefined, []));

  // Our trees hold the bytes on disk. A commit needs them as the repository stores them: line ends converted, filters run.
  const blobs = await shadow.read(changes.flatMap(({ before, after }) => [before?.id ?? [], after?.id ?? []].flat()));
  const stored = async (raw: string, entry?: Entry): Promise<Entry | undefined> => {
    if (!entry) return undefined;
    const conversion = entry.mode === '120000' ? '--no-filters' : `--path=${toText(raw)}`;
    return { mode: entry.mode, id: await git.text(['hash-object', '-w', '--stdin', conversion], { input: blobs.get(entry.id), env: UNFUSSY }) };
  };
  const side = async (name: 'before' | 'after') => {
    const entries = [];
    for (const change of changes) entries.push({ raw: change.raw, after: await stored(change.raw, change[name]) });
    return overlay(shadow, current, entries);
  };
  const [before, after] = [await side('before'), await side('after')];
  const merged = await merge(shadow, before, current, after);
  const commit = shadow.commit(merged.conflicts.length ? after : merged.tree, parent, message, Date.now());

  const pack = await shadow.git.run(['pack-objects', '--quiet', '--revs', '--stdout'], { input: `${commit}\n${parent ? `^${parent}\n` : ''}` });
  await git.run(['unpack-objects', '-q'], { input: pack });
  await git.run(['update-ref', '-m', 'fanout', ref, commit, tip], { env: { GIT_COMMITTER_NAME: 'Fanout', GIT_COMMITTER_EMAIL: 'fanout@localhost' } });
  return merged.conflicts;
}

/** The changes under the names that the user's index has for what their disk spells otherwise. A commit would hold both spellings if not. */
export function asIndexed(changes: Change[], respelled: Map<RawPath, RawPath>): Change[] {
  const indexed = new Map([...respelled].flatMap(([known, spelled]) => lineage(spelled).map((part, depth) => [part, lineage(known)[depth]] as const)));
  return changes.map((change) => {
    const part = lineage(change.raw).findLast((each) => indexed.has(each));
    return part ? { ...change, raw: indexed.get(part) + change.raw.slice(part.length) } : change;
  });
}

/** Whether the branch already has the commit whose message holds `trailer`, as it may after a crash. */
export async function isOnBranch(shadow: Shadow, branch: string, trailer: string): Promise<boolean> {
  return (await shadow.checkout.git.text(['log', '--no-show-signature', '--format=%B', '-n', '64', `refs/heads/${branch}`, '--'], { allow: [128] })).split('\n').includes(trailer);
}

const UNFUSSY = { GIT_CONFIG_COUNT: '1', GIT_CONFIG_KEY_0: 'core.safecrlf', GIT_CONFIG_VALUE_0: 'false' };
