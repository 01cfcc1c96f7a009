// Reading what has changed in a worktree.
import { type Git, type RawPath, toRaw } from './git';
import { ignoresCase, respellings } from './spelling';

export const STATUS = ['status', '--porcelain', '-z', '--untracked-files=all', '--ignored=matching', '--no-renames', '--ignore-submodules=all'];

export type Status = Record<'changed' | 'untracked' | 'deleted' | 'ignored', RawPath[]>;

interface Site {
  root: string;
  git: Git;
  isProvided(state: string, file: RawPath): boolean;
}

interface Look {
  /** Paths to look at. With none, every file. */
  only: string[];
  /** The commit that changes are measured from, where HEAD has moved off it. */
  base?: string;
  chore?: AbortSignal;
}

export async function readStatus(site: Site, look: Look): Promise<Status> {
  const { root, git } = site;
  if (!ignoresCase(root)) return asGitSees(site, look);
  if (look.only.length) {
    const status = await asGitSees(site, look);
    const reported = new Set(Object.values(status).flat());
    // A file that was written under another spelling than git's is not found by that name.
    if (look.only.every((file) => reported.has(toRaw(file)))) return status;
  }
  const [status, renamed] = await Promise.all([asGitSees(site, { ...look, only: [] }), git.paths(['ls-files', '-z'], { chore: look.chore }).then((files) => respellings(root, files))]);
  const changed = new Set([...status.changed.filter((file) => !renamed.has(file)), ...renamed.values()]);
  return { ...status, changed: [...changed], untracked: status.untracked.filter((file) => !changed.has(file)), deleted: [...new Set([...status.deleted, ...renamed.keys()])] };
}

async function asGitSees(site: Site, { only, base, chore }: Look): Promise<Status> {
  const lines = await site.git.paths([...STATUS, '--', ...only], { chore });
  const committed = base ? await site.git.paths(['diff-index', '--cached', '--name-status', '-z', base, '--', ...only], { chore }) : [];
  for (let index = 0; index < committed.length; index += 2) lines.push(`${committed[index]}  ${committed[index + 1]}`);
  const status: Status = { changed: [], untracked: [], deleted: [], ignored: [] };
  for (const line of lines) {
    const [state, file] = [line.slice(0, 2), line.slice(3)];
    if (file.endsWith('.fanout-tmp') || site.isProvided(state, file)) continue;
    status[state === '!!' ? 'ignored' : state === '??' ? 'untracked' : state[1] === 'D' || state === 'D ' ? 'deleted' : 'changed'].push(file);
  }
  return status;
}
