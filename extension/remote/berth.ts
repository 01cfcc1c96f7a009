import fs from 'node:fs';
import { Git } from '../git/git';
import type { Pool } from '../git/pool';
import type { Worktree } from '../git/worktree';
import { removeTree } from '../store/files';
import { Serial } from '../system/serial';
import type { Place } from '../tools/place';
import { compare } from './compare';
import type { Depot } from './depot';
import { Installation } from './installation';
import { writeChanges } from './results';
import type { Order } from './wire';

/** Git rereads every file that is as new as its index, until the index is written in a later second. */
const RACY_MS = 1100;

/** A worker's worktree. One place holds it from its first command to its last; what `setup` made stays for the next. */
export class Berth {
  holder?: { home: string; place: string };
  /** Whatever touches the worktree takes its turn here. */
  readonly turns = new Serial();
  private worktree?: Worktree;
  /** Absent when it must be reset. `tree` is absent while a command's changes are unknown, and `place` while none has run there. */
  private holds?: { base: string; tree?: string; place?: string };
  private installation?: Installation;
  private checkedOutAt?: number;

  constructor(private readonly depot: Depot, private readonly pool: Pool) {}

  get installed(): string[] {
    return this.installation?.paths ?? [];
  }

  get place(): Place {
    const { root, temp, cache, gitFolder } = this.tree;
    const { shadow, home } = this.depot;
    return { root, checkout: shadow.checkout.root, home, temp, cache, gitFolders: [gitFolder, shadow.folder, ...shadow.borrowed], prepare: () => Promise.resolve() };
  }

  /** Whether the place's earlier commands ran in it. */
  resumes({ place, base }: Order): boolean {
    return this.holds?.place === place && this.holds.base === base;
  }

  /** Makes it hold the order's tree, after `setUp` where that is due. Returns what `resumes` did. */
  async ready(order: Order, setUp: () => Promise<void>): Promise<boolean> {
    const resumed = this.resumes(order);
    try {
      if (resumed && !this.holds?.tree) await this.save();
      if (!resumed) await this.clean();
      if (!resumed && this.installation && !(await this.installation.suits(order))) this.holds = undefined;
      await this.moveTo(order);
      if (order.setup && !this.installation && !resumed) await this.install(order.setup.command, order.tree, setUp);
    } catch (error) {
      this.holds = undefined;
      throw error;
    }
    this.holds = { base: order.base, tree: order.kind === 'look' ? order.tree : undefined, place: order.place };
    return resumed;
  }

  /** What it holds now, and the ignored paths in it that `setup` did not make. */
  async save(): Promise<{ tree: string; ignored: string[] }> {
    this.tree.putHeadBack();
    const saved = await this.tree.save();
    if (this.holds) this.holds.tree = saved.tree;
    this.depot.remember([saved.tree]);
    return saved;
  }

  /** Lets the next place have it, and clears up before that one comes. It may be the next one's already. */
  release(place: string): void {
    if (this.holder?.place !== place) return;
    this.holder = undefined;
    this.later(() => this.clean());
  }

  /** Work between commands that makes the next one quicker. */
  refresh(): void {
    if (this.checkedOutAt === undefined || performance.now() - this.checkedOutAt < RACY_MS) return;
    this.checkedOutAt = undefined;
    this.later(() => this.git.run(['update-index', '-q', '--refresh', '--force-write-index'], { allow: [1] }));
  }

  close(): Promise<void> {
    return this.turns.run(() => Promise.resolve(this.worktree && this.pool.release(this.worktree)));
  }

  private get tree(): Worktree {
    if (!this.worktree) throw new Error('The berth has no worktree yet.');
    return this.worktree;
  }

  private get git(): Git {
    return Git.shadow(this.tree.gitFolder, this.tree.root);
  }

  private later(action: () => Promise<unknown>): void {
    void this.turns.run(() => action().catch(() => (this.holds = undefined)));
  }

  /** Removes every trace of the last place. If that place changed what `setup` made, nothing is kept. */
  private async clean(): Promise<void> {
    const { holds, installation } = this;
    if (!holds?.place) return;
    this.holds = undefined;
    await Promise.all([this.tree.restore(holds.base, this.installed), removeTree(this.tree.temp)]);
    fs.mkdirSync(this.tree.temp);
    if (!installation || (await installation.isIntact())) this.holds = { base: holds.base, tree: holds.base };
  }

  private async moveTo({ base, tree }: Order): Promise<void> {
    const { shadow } = this.depot;
    if (!this.holds) {
      this.installation = undefined;
      if (this.worktree) await this.worktree.reset(base);
      else this.worktree = await this.pool.lease({ base, tree: base });
      this.checkedOutAt = performance.now();
    } else if (this.holds.base !== base) await this.git.run(['read-tree', '--reset', '-u', base]);
    const from = this.holds?.base === base ? (this.holds.tree as string) : base;
    if (this.holds?.base !== base) this.tree.measureFrom(base);
    await writeChanges(shadow, this.tree.root, (await compare(shadow, from, tree)).changes);
  }

  private async install(command: string, tree: string, setUp: () => Promise<void>): Promise<void> {
    let after = { tree, ignored: [] as string[] };
    await this.tree.setUp(async () => {
      await setUp();
      after = await this.tree.save();
    });
    this.installation = await Installation.survey(this.depot.shadow, this.tree.root, { command, tree }, after);
  }
}
