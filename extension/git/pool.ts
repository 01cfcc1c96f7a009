import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { ifPresent, removeTree } from '../store/files';
import { type Release, tryLock } from '../store/lock';
import { ownTurn } from '../system/pace';
import { Waitlist } from '../system/waitlist';
import type { Shadow } from './shadow';
import { isFilled, isIntact, ownerOfSlot } from './slot';
import { Worktree } from './worktree';

/** Filled all at once, worktrees would all be ready at the end. One to a core, the last is ready no later, and the first much sooner. */
const FILLS_AT_ONCE = Math.max(2, os.availableParallelism());

export interface Lease {
  /** Names the work. While a worktree has an owner, only a lease with the same owner gets it, and gets it as it is. */
  owner?: string;
  base: string;
  tree: string;
  /** The user's commit that `base` sits on. */
  head?: string;
}

/** The reusable worktrees of one checkout, shared with other processes through a lock each. */
export class Pool {
  private readonly folder: string;
  private readonly locks = new Map<string, Release>();
  private readonly waitlist = new Waitlist<Worktree>({
    prepare: (load, unwanted) => {
      const worktree = this.takeFilled() ?? (load < FILLS_AT_ONCE ? this.takeFree() : undefined);
      return worktree && this.prepare(worktree, unwanted);
    },
    drop: ({ slot }) => this.unlock(slot),
  });
  /** What the next lease is thought to want, and a tree near it that may be known sooner. */
  private outlook: { tree?: Promise<string | undefined>; likely?: Promise<string | undefined> } = {};

  constructor(private readonly shadow: Shadow, private readonly stateFolder: string) {
    this.folder = path.join(stateFolder, 'pool');
  }

  /** Resets worktrees ahead of need, and fills new ones even before `tree` is known. */
  warm(count: number, tree: Promise<string>): void {
    this.outlook = { tree: tree.catch(() => undefined), likely: this.slots().length < count ? this.shadow.checkout.likelyTree() : undefined };
    this.waitlist.expect(count);
  }

  async lease({ owner, base, tree, head }: Lease, signal?: AbortSignal): Promise<Worktree> {
    const own = owner && this.reclaim(owner);
    this.outlook = { tree: Promise.resolve(tree) };
    const worktree = own || (await this.waitlist.take(signal));
    try {
      if (!own) await worktree.reset(tree, signal);
      worktree.measureFrom(base, head);
      if (!own) worktree.setOwner(owner);
      return worktree;
    } catch (error) {
      this.unlock(worktree.slot);
      throw error;
    }
  }

  /** The worktree that an earlier process left with this owner. */
  reclaim(owner: string): Worktree | undefined {
    const slot = this.slots().find((candidate) => !this.locks.has(candidate) && ownerOfSlot(candidate) === owner && this.lock(candidate));
    if (!slot) return undefined;
    if (isIntact(slot)) return new Worktree(this.shadow, slot);
    this.release(new Worktree(this.shadow, slot));
    return undefined;
  }

  /** Gives back a worktree whose work is saved. */
  release(worktree: Worktree): void {
    try {
      worktree.setOwner(undefined);
    } catch (error) {
      this.abandon(worktree);
      throw error;
    }
    this.waitlist.giveBack(worktree);
  }

  /** Gives back a worktree whose work could not be saved. It stays its owner's. */
  abandon(worktree: Worktree): void {
    this.unlock(worktree.slot);
  }

  /** Gives back what was warmed and not needed, ready or not. */
  cool(): Promise<void> {
    return this.waitlist.clear();
  }

  /** The owners of the worktrees that we are not using. */
  owners(): string[] {
    return this.slots().flatMap((slot) => (this.locks.has(slot) ? [] : (ownerOfSlot(slot) ?? [])));
  }

  slots(): string[] {
    return (ifPresent(() => fs.readdirSync(this.folder)) ?? []).filter((name) => /^\d+$/.test(name)).sort((a, b) => Number(a) - Number(b)).map((name) => path.join(this.folder, name));
  }

  /** Visits each slot after the first `keep` that nobody is using, under its lock, and removes it if `visit` says so. */
  async sweep(keep: number, visit: (slot: string, owner?: string) => boolean | Promise<boolean>): Promise<void> {
    for (const slot of this.slots().slice(keep)) {
      if (this.locks.has(slot) || !this.lock(slot)) continue;
      try {
        if (await visit(slot, ownerOfSlot(slot))) await removeTree(slot);
      } finally {
        this.unlock(slot);
      }
    }
  }

  /** A failed reset is left for `lease` to meet and report. */
  private async prepare(worktree: Worktree, signal: AbortSignal): Promise<Worktree> {
    await ownTurn();
    for (const next of worktree.isNew ? (['likely', 'tree'] as const) : (['tree'] as const)) {
      const tree = await this.outlook[next];
      if (tree && !signal.aborted) await worktree.reset(tree, signal).catch(() => undefined);
    }
    return worktree;
  }

  private takeFilled(): Worktree | undefined {
    for (const slot of this.slots()) {
      const worktree = !this.locks.has(slot) && isFilled(slot) && this.take(slot);
      if (worktree) return worktree;
    }
    return undefined;
  }

  private takeFree(): Worktree {
    for (let number = 1; ; number++) {
      const worktree = this.take(path.join(this.folder, String(number)));
      if (worktree) return worktree;
    }
  }

  private take(slot: string): Worktree | undefined {
    if (this.locks.has(slot) || !this.lock(slot)) return undefined;
    let worktree;
    try {
      return (worktree = ownerOfSlot(slot) ? undefined : new Worktree(this.shadow, slot));
    } finally {
      if (!worktree) this.unlock(slot);
    }
  }

  private lock(slot: string): boolean {
    const release = tryLock(path.join(this.stateFolder, 'locks', `slot-${path.basename(slot)}`));
    if (release) this.locks.set(slot, release);
    return !!release;
  }

  private unlock(slot: string): void {
    this.locks.get(slot)?.();
    this.locks.delete(slot);
  }
}
