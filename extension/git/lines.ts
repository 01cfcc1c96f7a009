// Counting the changed lines of a worktree in which a child is at work. Nothing is stored, and nothing that the child sees is changed.
import fs from 'node:fs';
import type { FileChange } from '../protocol/jobs';
import { ifPresent } from '../store/files';
import { type Git, joinZ, onDisk, type RawPath, toText } from './git';
import { filesAt } from './overlay';
import type { Shadow } from './shadow';
import type { Entry } from './trees';

/** Git takes a larger file for binary without reading it. */
const MODEST = { GIT_CONFIG_COUNT: '1', GIT_CONFIG_KEY_0: 'core.bigFileThreshold', GIT_CONFIG_VALUE_0: '25m' };

interface Counting {
  /** In the worktree. */
  git: Git;
  /** A file that may be used as an index. */
  scratch: string;
  chore: AbortSignal;
}

/** How those of `paths` that differ from the tree `base` do. */
export async function countLines(shadow: Shadow, base: string, paths: RawPath[], counting: Counting): Promise<FileChange[]> {
  const isFile = (raw: RawPath) => ifPresent(() => fs.lstatSync(onDisk(counting.git.cwd, raw)))?.isDirectory() === false;
  const known = await filesAt(shadow, base, paths);
  const empty = { mode: '100644', id: shadow.store('blob', new Uint8Array()) };
  const created = new Map(paths.filter((raw) => !known.has(raw) && isFile(raw)).map((raw) => [raw, empty]));
  // One index could not hold a file and the folder that has replaced it.
  const counts = new Map([...(await linesFrom(known, counting)), ...(await linesFrom(created, counting))]);
  return paths.filter((raw) => created.has(raw) || counts.has(raw)).sort().map((raw) => ({
    path: toText(raw), change: created.has(raw) ? 'added' : isFile(raw) ? 'modified' : 'deleted', added: 0, removed: 0, ...counts.get(raw),
  }));
}

/** For each of these files that is no longer as given. */
async function linesFrom(files: Map<RawPath, Entry>, { git, scratch, chore }: Counting): Promise<[RawPath, { added: number; removed: number }][]> {
  if (!files.size) return [];
  const options = { env: { ...MODEST, GIT_INDEX_FILE: scratch }, chore };
  for (const file of [scratch, `${scratch}.lock`]) fs.rmSync(file, { force: true });
  await git.run(['update-index', '-z', '--index-info'], { ...options, input: joinZ([...files].map(([raw, { mode, id }]) => `${mode} ${id}\t${raw}`)) });
  return (await git.paths(['diff-files', '--numstat', '-z', '--ignore-submodules'], options)).map((row) => {
    const [, added, removed, raw = ''] = /^(\S+)\t(\S+)\t(.*)/s.exec(row) ?? [];
    return [raw, { added: Number(added) || 0, removed: Number(removed) || 0 }];
  });
}
