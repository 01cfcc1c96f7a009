// Counting the changed lines of a worktree in which a child is at work. Nothing is stored, and nothing that the child sees is changed.
import fs from 'node:fs';
import type { FileChange } from '../protocol/jobs';
import { type Git, joinZ, type RawPath, toText } from './git';
import type { Shadow } from './shadow';

/** Git takes a larger file for binary without reading it. */
const MODEST = { GIT_CONFIG_COUNT: '1', GIT_CONFIG_KEY_0: 'core.bigFileThreshold', GIT_CONFIG_VALUE_0: '25m' };
const COUNT = ['--numstat', '-z', '--no-renames', '--ignore-submodules'];

export interface Counting {
  git: Git;
  /** What `git status` has just listed. */
  status: Record<'changed' | 'untracked' | 'deleted', RawPath[]>;
  /** Where all of that is, if known. */
  only: string[];
  /** A file that may be used as an index. */
  scratch: string;
  chore: AbortSignal;
}

export async function countLines(shadow: Shadow, { git, status: { changed, untracked, deleted }, only, scratch, chore }: Counting): Promise<FileChange[]> {
  const rows = changed.length || deleted.length ? [await git.paths(['diff-index', ...COUNT, 'HEAD', '--', ...only], { env: MODEST, chore })] : [];
  const created = untracked.filter((file) => !file.endsWith('/'));
  if (created.length) {
    // An index that has the new files as empty ones makes all their lines changes.
    const [env, empty] = [{ ...MODEST, GIT_INDEX_FILE: scratch }, shadow.store('blob', new Uint8Array())];
    for (const file of [scratch, `${scratch}.lock`]) fs.rmSync(file, { force: true });
    await git.run(['update-index', '-z', '--index-info'], { env, chore, input: joinZ(created.map((file) => `100644 ${empty}\t${file}`)) });
    rows.push(await git.paths(['diff-files', ...COUNT], { env, chore }));
  }
  const counts = new Map(rows.flat().map((row) => {
    const [, added, removed, file] = /^(\S+)\t(\S+)\t(.*)/s.exec(row) ?? [];
    return [file, { added: Number(added) || 0, removed: Number(removed) || 0 }];
  }));
  return ([['added', created], ['modified', changed], ['deleted', deleted]] as const)
    .flatMap(([change, files]) => files.map((file) => ({ path: toText(file), change, added: 0, removed: 0, ...counts.get(file) })))
    .sort((a, b) => (a.path < b.path ? -1 : 1));
}
