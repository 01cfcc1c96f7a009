// Getting a child's work out of its worktree and into a ref, while it runs or after its process has died.
import type { Repository } from '../git/repository';
import { diff, filesOf, unresolved } from '../git/trees';
import type { Worktree, Written } from '../git/worktree';
import type { Start } from '../protocol/jobs';
import { hasUnlandedWork, isLive, type Job, type RunState } from '../protocol/state';
import type { Ledger } from './ledger';

/** Names the work in a worktree. It changes once that work is saved, so a worktree is never mistaken for a later attempt's. */
export const ownerOf = (run: string, job: Job): string => `${run}/${job.id}/${job.start?.base}/${job.start?.tree}`;

/** Returns the conflicts that are still unresolved. With any, the tree is kept only as the next attempt's start, so markers never count as work. */
export async function saveWork({ shadow }: Repository, ledger: Ledger, job: Job, worktree: Worktree, written?: Written): Promise<string[]> {
  const run = ledger.state.run as string;
  const start = job.start as Start;
  const { base } = start;
  worktree.putHeadBack();
  const { tree, ignored } = await worktree.save(written);
  const conflicts = await unresolved(shadow, base, start, tree);
  shadow.keep(run, conflicts.length ? `${job.id}-start` : job.id, base, tree);
  if (conflicts.length) ledger.emit({ type: 'job.based', job: job.id, start: { base, tree, conflicts }, branch: job.branch as string });
  else ledger.emit({ type: 'job.saved', job: job.id, work: { base, tree, files: filesOf(await diff(shadow, base, tree)), ignored: ignored.slice(0, 100) } });
  ledger.flush();
  return conflicts;
}

/** Saves and frees the worktrees that an earlier process left to this run's jobs, except those of live jobs if `spareLive`. */
export async function salvage(repository: Repository, ledger: Ledger, { spareLive = false } = {}): Promise<void> {
  const { pool } = repository;
  const run = ledger.state.run as string;
  for (const owner of pool.owners().filter((name) => name.startsWith(`${run}/`))) {
    const job = Object.values(ledger.state.jobs).find((candidate) => ownerOf(run, candidate) === owner);
    if (job && spareLive && isLive(job)) continue;
    const worktree = pool.reclaim(owner);
    if (!worktree) continue;
    try {
      // After `running`, a worktree holds nothing that is not saved but what a check left there.
      if (job?.start && !['merging', 'staged', 'landed', 'answered', 'held'].includes(job.status.is)) {
        worktree.measureFrom(job.start.base);
        await saveWork(repository, ledger, job, worktree);
      }
    } catch (error) {
      pool.abandon(worktree);
      throw error;
    }
    pool.release(worktree);
  }
}

/** The trees that unlanded work needs in order to be shown or merged. */
export function unlandedTrees(state: RunState): string[] {
  const work = Object.values(state.jobs).flatMap((job) => (job.work && hasUnlandedWork(job) ? [job.work.base, job.work.tree, job.start?.tree ?? []].flat() : []));
  return [...new Set([...work, ...state.landings.flatMap(({ to, before, after }) => (to === 'stage' ? [before, after] : []))])];
}
