import fs from 'node:fs';
import path from 'node:path';
import { ifPresent, removeTree } from '../store/files';
import { type Release, tryLock } from '../store/lock';
import { Scope } from '../system/abort';
import { ownTurn } from '../system/pace';
import type { Shadow } from './shadow';
import { ownerOfSlot, Worktree } from './worktree';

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
  /** Locked by us, and reset or being reset, for children that are expected. */
  private readonly warmed: Promise<Worktree | undefined>[] = [];
  private warming?: Scope;

  constructor(private readonly shadow: Shadow, private readonly stateFolder: string) {
    this.folder = path.join(stateFolder, 'pool');
  }

  /** Resets worktrees ahead of need, and fills new ones even before `tree` is known. A failure is left for `lease` to meet and report. */
  warm(count: number, tree: Promise<string>, signal: AbortSignal): void {
    const { signal: wanted } = (this.warming ??= new Scope(signal));
    const likely = this.slots().length < count ? this.shadow.checkout.likelyTree() : undefined;
    const known = tree.catch(() => undefined);
    while (this.warmed.length < count) {
      this.warmed.push((likely ?? known).then(async (first) => {
        await ownTurn();
        const worktree = this.takeFree();
        for (const next of worktree.isNew ? [first, known] : [known]) {
          const found = await next;
          if (found) await worktree.reset(found, wanted).catch(() => undefined);
        }
        return worktree;
      }).catch(() => undefined));
    }
  }

  async lease({ owner, base, tree, head }: Lease, signal?: AbortSignal): Promise<Worktree> {
    const own = owner && this.reclaim(owner);
    const worktree = own || ((await this.warmed.shift()) ?? this.takeFree());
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
    if (fs.existsSync(path.join(slot, 'git', 'index')) && fs.existsSync(path.join(slot, 'tree'))) return new Worktree(this.shadow, slot);
    this.release(new Worktree(this.shadow, slot));
    return undefined;
  }

  /** Gives back a worktree whose work is saved. `written`, if it is known, is all that was touched there. */
  release(worktree: Worktree, written?: string[]): void {
    try {
      worktree.setOwner(undefined);
      try {
        // A lease that comes sooner dates the index anew before anything is written.
        if (written) worktree.vouch(written, 1000);
      } catch {
        // The next reset is slower, and no less right.
      }
    } finally {
      this.unlock(worktree.slot);
    }
  }

  /** Gives back a worktree whose work could not be saved. It stays its owner's. */
  abandon(worktree: Worktree): void {
    this.unlock(worktree.slot);
  }

  /** Gives back what was warmed and not needed, ready or not. */
  async cool(): Promise<void> {
    this.warming?.abort(undefined);
    this.warming?.dispose();
    this.warming = undefined;
    for (const worktree of await Promise.all(this.warmed.splice(0))) if (worktree) this.unlock(worktree.slot);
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

  private takeFree(): Worktree {
    for (let number = 1; ; number++) {
      const slot = path.join(this.folder, String(number));
      if (this.locks.has(slot) || !this.lock(slot)) continue;
      try {
        if (!ownerOfSlot(slot)) return new Worktree(this.shadow, slot);
      } catch (error) {
        this.unlock(slot);
        throw error;
      }
      this.unlock(slot);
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
