import fs from 'node:fs';
import path from 'node:path';
import { Checkout } from '../git/checkout';
import { Git } from '../git/git';
import { Pool } from '../git/pool';
import { Shadow } from '../git/shadow';
import { readText, replaceFile } from '../store/files';
import { Serial } from '../system/serial';
import { Berth } from './berth';
import { unpack } from './packs';
import { validateResult } from './results';
import { MOST_TREES, type Order, type Project } from './wire';

const MOST_REMEMBERED = 500;

/** What a worker keeps of one project: the objects that it was sent, and worktrees. An empty repository stands in for the checkout. */
export class Depot {
  readonly berths: Berth[] = [];
  private readonly pool: Pool;
  /** The trees that it holds whole, the last used first. */
  private trees: string[];
  /** A file with a line for each, the newest last. */
  private readonly list: string;
  private readonly fetches = new Serial();

  private constructor(readonly shadow: Shadow, folder: string, readonly home: string) {
    this.pool = new Pool(shadow, folder);
    this.list = path.join(folder, 'trees');
    this.trees = (readText(this.list)?.match(/^([0-9a-f]{40}|[0-9a-f]{64})$/gm) ?? []).reverse().slice(0, MOST_REMEMBERED);
  }

  static async open(home: string, folder: string, { format, excludes }: Project): Promise<Depot> {
    const empty = path.join(folder, 'empty');
    fs.mkdirSync(empty, { recursive: true });
    const git = Git.user(empty);
    await git.run(['init', '--quiet', '--template=', `--object-format=${format}`]);
    // The worker ignores what home does, and nothing that its own user does.
    await git.run(['config', 'core.excludesFile', path.join(folder, 'none')]);
    replaceFile(path.join(empty, '.git', 'info', 'exclude'), excludes);
    return new Depot(new Shadow(await Checkout.locate(empty), folder), folder, home);
  }

  /** One fetch at a time, so that jobs which start together ask for nothing twice. */
  async stock({ base, tree, edits }: Order, fetch: (has: string[]) => Promise<Buffer>): Promise<void> {
    const trees = [base, tree];
    const lacks = () => trees.some((wanted) => !this.trees.includes(wanted));
    if (!lacks()) return this.remember(trees);
    await this.fetches.run(async () => {
      if (edits && [base, edits.since].every((known) => this.trees.includes(known))) await validateResult(this.shadow, Buffer.from(edits.files, 'base64'), edits.since, tree, []);
      else if (lacks()) await unpack(this.shadow, await fetch(this.trees.slice(0, MOST_TREES)));
      this.remember(trees);
    });
  }

  remember(trees: string[]): void {
    for (const tree of new Set(trees)) if (!this.trees.includes(tree)) fs.appendFileSync(this.list, `${tree}\n`);
    this.trees = [...new Set([...trees, ...this.trees])].slice(0, MOST_REMEMBERED);
  }

  /** After a failure that missing objects may have caused, everything is fetched again. */
  forget(): void {
    this.trees = [];
    fs.rmSync(this.list, { force: true });
  }

  /** The place's own worktree, else one that nobody holds, now held by it. */
  berthFor({ home, place }: Order): Berth {
    const free = this.berths.filter(({ holder }) => !holder);
    let berth = this.berths.find(({ holder }) => holder?.place === place && holder.home === home) ?? free[0];
    if (!berth) this.berths.push((berth = new Berth(this, this.pool)));
    berth.holder = { home, place };
    return berth;
  }

  async close(): Promise<void> {
    await Promise.all(this.berths.map((berth) => berth.close()));
    await this.pool.cool();
  }
}
