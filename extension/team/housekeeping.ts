// Listing stored runs, and keeping what is stored within bounds.
import path from 'node:path';
import type { Repository } from '../git/repository';
import { messageOf } from '../protocol/problem';
import { agentOf, currentJobs, hasUnlandedWork, type Job, LEAD, type RunState, type Turn } from '../protocol/state';
import { oneLine } from '../protocol/wording';
import { sizeOf } from '../store/files';
import { Ledger } from './ledger';
import { salvage, unlandedTrees } from './saving';

/** Idle worktrees, and runs with nothing unlanded, that are kept without being asked. Runs are dropped ten at a time. */
const POOL_LIMIT = 16;
const RUN_LIMIT = 50;
const RUN_SLACK = 10;

export interface RunSummary {
  run: string;
  startedAt: number;
  brief: string;
  status: Turn['status']['is'];
  jobs: number;
  /** Jobs whose saved work has not landed. */
  unlanded: number;
}

export interface Cleanup {
  worktrees: number;
  runs: number;
  bytes: number;
  /** Runs kept because they hold unlanded work or can be resumed. */
  kept: RunSummary[];
}

/** A later job has done its work. Staged work awaits the user whatever came after it. */
function isSuperseded(state: RunState, { replacedBy, status, delivery }: Job): boolean {
  const successor = state.jobs[replacedBy ?? ''];
  return !!successor && status.is !== 'staged' && (!!delivery || ['landed', 'staged'].includes(successor.status.is) || isSuperseded(state, successor));
}

/** A run whose journal cannot be read has no `state`, says why in `brief`, and counts as holding work. */
async function inspect({ runs }: Repository, run: string): Promise<{ summary: RunSummary; state?: RunState }> {
  try {
    const { state } = await Ledger.load(runs, run);
    const [first] = agentOf(state, LEAD).messages;
    const status = state.turn?.status.is ?? 'stopped';
    const stagedByLead = state.landings.some(({ agent, to }) => agent === LEAD && to === 'stage');
    const summary: RunSummary = {
      run,
      startedAt: runs.startOf(run),
      brief: first?.role === 'user' ? oneLine(first.typed ?? first.text, 120) : '',
      status: status === 'interrupted' && runs.isOwned(run) ? 'running' : status,
      jobs: currentJobs(state).length,
      unlanded: Object.values(state.jobs).filter((job) => hasUnlandedWork(job) && !isSuperseded(state, job)).length + Number(stagedByLead),
    };
    return { summary, state };
  } catch (error) {
    return { summary: { run, startedAt: runs.startOf(run), brief: messageOf(error), status: 'failed', jobs: 0, unlanded: 1 } };
  }
}

/** Newest first. */
export async function listRuns(repository: Repository, most = Infinity): Promise<RunSummary[]> {
  const summaries = [];
  for (const run of repository.runs.ids().slice(0, most)) summaries.push((await inspect(repository, run)).summary);
  return summaries;
}

const isPrecious = ({ unlanded, status }: RunSummary) => unlanded > 0 || ['running', 'interrupted', 'paused'].includes(status);

/** Moves the work in worktrees whose process died into refs, which frees the worktrees. */
export async function salvageAbandoned(repository: Repository, only?: string): Promise<void> {
  const { runs, pool } = repository;
  const owners = new Set(pool.owners().map((owner) => owner.split('/')[0]));
  for (const run of runs.ids().filter((id) => owners.has(id) && (!only || id === only) && !runs.isOwned(id))) {
    const ledger = await Ledger.load(runs, run).catch(() => undefined);
    await ledger?.borrow(runs, () => salvage(repository, ledger));
  }
}

/** What is done unasked when a run comes to rest. */
export async function tidy(repository: Repository): Promise<void> {
  const { pool, runs } = repository;
  if (pool.slots().length > POOL_LIMIT) {
    await salvageAbandoned(repository);
    await pool.sweep(POOL_LIMIT, (_, owner) => !owner);
  }
  const ids = runs.ids();
  if (ids.length <= RUN_LIMIT + RUN_SLACK) return;
  const old = [];
  for (const run of ids.slice(RUN_LIMIT)) if (!isPrecious((await inspect(repository, run)).summary)) old.push(run);
  if (old.length >= RUN_SLACK) await forget(repository, old);
}

/** Frees idle worktrees and the runs that hold nothing unlanded, except the latest, which can still be undone. With `unlanded`, every run that is not in use. */
export async function clean(repository: Repository, { dryRun = false, unlanded = false }): Promise<Cleanup> {
  const { pool, runs, shadow } = repository;
  await salvageAbandoned(repository);
  const all = await listRuns(repository);
  const gone = all.filter((summary, index) => !runs.isOwned(summary.run) && (unlanded || (index > 0 && !isPrecious(summary)))).map(({ run }) => run);
  const cleanup = { worktrees: 0, runs: gone.length, bytes: 0, kept: all.filter((summary) => isPrecious(summary) && !gone.includes(summary.run)) };
  const stored = new Set(all.map(({ run }) => run).filter((run) => !gone.includes(run)));
  await pool.sweep(0, async (slot, owner) => {
    if (owner && stored.has(owner.split('/')[0] as string)) return false;
    cleanup.worktrees++;
    cleanup.bytes += await sizeOf(slot);
    return !dryRun;
  });
  for (const run of gone) cleanup.bytes += await sizeOf(runs.path(run));
  if (dryRun || !gone.length) return cleanup;
  const objects = path.join(shadow.folder, 'objects');
  const before = await sizeOf(objects);
  await forget(repository, gone);
  return { ...cleanup, bytes: cleanup.bytes + Math.max(0, before - (await sizeOf(objects))) };
}

async function forget(repository: Repository, gone: string[]): Promise<void> {
  const { runs, shadow } = repository;
  for (const run of gone) {
    if (runs.isOwned(run)) continue;
    await runs.remove(run);
    await shadow.forget(run);
  }
  // Collecting fails, harmlessly, when the user has pruned something that a landed job once borrowed.
  await shadow.collectGarbage('1.hour.ago').catch(() => undefined);
  for (const run of runs.ids()) {
    const { state } = await inspect(repository, run);
    const trees = state ? unlandedTrees(state) : [];
    if (trees.length) await shadow.pin(trees).catch(() => undefined);
  }
}
