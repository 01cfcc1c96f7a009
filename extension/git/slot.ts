import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import { ifPresent, readText, removeTree, replaceFile, setMarker } from '../store/files';
import { Git, isWithin, onDisk, type RawPath, toText } from './git';
import { STATUS } from './status';
import { fingerprint, type Supplies } from './supplies';

const SlotRecord = z.object({
  /** Commands have run in it since it was reset. */
  used: z.boolean().optional(),
  /** Tracked files that `setup` changed, with their prints. They are no part of the work while they stay so. */
  setUp: z.record(z.string(), z.string()).default({}),
  /** What was copied in or made by `setup`, which is never part of the work. A finished copy has the prints of its source and itself. */
  supplied: z.record(z.string(), z.object({ source: z.string(), copy: z.string() }).nullable()).default({}),
});

/** Undefined when a power loss has wrecked it. */
function recordOf(slot: string): z.infer<typeof SlotRecord> | undefined {
  const text = readText(path.join(slot, 'slot.json')) ?? '{}';
  try {
    return SlotRecord.parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}

/** Whose unsaved work a slot may hold. Such a worktree is never reset, and nor is one whose record is wrecked. */
export const ownerOfSlot = (slot: string): string | undefined => (recordOf(slot) ? readText(path.join(slot, 'owner')) : 'unknown');

/** Whether its files are there, and the index by which git tells what has changed in them. */
export const isIntact = (slot: string): boolean => ['tree', 'git/index'].every((name) => fs.existsSync(path.join(slot, name)));

/** Whether a reset of it has ever finished. */
export const isFilled = (slot: string): boolean => fs.existsSync(path.join(slot, 'holds')) && isIntact(slot);

/** One slot of the pool: its folders, its owner, and what was put in its tree so that commands can run. */
export class Slot {
  readonly root: string;
  readonly gitFolder: string;
  readonly temp: string;
  readonly cache: string;
  readonly git: Git;
  protected readonly record: z.infer<typeof SlotRecord>;

  constructor(readonly slot: string) {
    this.root = path.join(slot, 'tree');
    this.gitFolder = path.join(slot, 'git');
    this.temp = path.join(slot, 'tmp');
    this.cache = path.join(slot, 'cache');
    this.git = Git.shadow(this.gitFolder, this.root);
    this.record = recordOf(slot) ?? SlotRecord.parse({});
  }

  setOwner(owner: string | undefined): void {
    setMarker(path.join(this.slot, 'owner'), owner);
  }

  /** Puts the user's ignored dependencies in place: the copy from an earlier lease if neither side has changed, else a new one. */
  async supply(supplies: Supplies): Promise<void> {
    this.record.used = true;
    this.writeRecord();
    for (const supply of await supplies.list()) {
      const target = path.join(this.root, supply);
      const parked = this.parkingOf(supply);
      const kept = this.record.supplied[supply];
      if (ifPresent(() => fs.lstatSync(target)) && kept !== null) continue;
      if (!this.makeFolder(path.dirname(target))) continue;
      const source = await supplies.printOf(supply);
      if (kept?.source === source && fs.existsSync(parked) && (await fingerprint(parked)) === kept.copy) {
        fs.renameSync(parked, target);
        continue;
      }
      this.record.supplied[supply] = null;
      this.writeRecord();
      await Promise.all([parked, target].map(removeTree));
      await supplies.copy(supply, this.root);
      this.record.supplied[supply] = { source, copy: await fingerprint(target) };
      this.writeRecord();
    }
  }

  /** Runs `setup`, and keeps what it makes and changes out of the work. */
  async setUp(setup: () => Promise<void>): Promise<void> {
    const before = new Set(await this.git.paths(STATUS));
    await setup();
    for (const line of (await this.git.paths(STATUS)).filter((entry) => !before.has(entry))) {
      const file = line.slice(3);
      if (/^[?!]/.test(line)) this.record.supplied[toText(file).replace(/\/$/, '')] ??= null;
      else this.record.setUp[file] = this.printOf(file);
    }
    this.writeRecord();
  }

  /** Whether this line of `git status` comes from a supply or from `setup`, and so is no part of the work. */
  isProvided(state: string, file: RawPath): boolean {
    if (state === '??' || state === '!!') return Object.keys(this.record.supplied).some((supply) => isWithin(toText(file), supply));
    return state[0] === ' ' && Object.hasOwn(this.record.setUp, file) && this.record.setUp[file] === this.printOf(file);
  }

  /** Those of the `written` paths that lie in a supply, and the other supplies that have changed. */
  protected async changedSupplies(written: string[]): Promise<string[]> {
    const changed = [];
    for (const [supply, prints] of Object.entries(this.record.supplied)) {
      const file = path.join(this.root, supply);
      const edited = written.filter((other) => isWithin(other, supply));
      // Tools keep caches among installed packages, so a change there says nothing.
      const compared = prints && !edited.length && path.basename(supply) !== 'node_modules' && !fs.existsSync(path.join(file, 'pyvenv.cfg'));
      changed.push(...edited, ...(compared && (await fingerprint(file)) !== prints.copy ? [supply] : []));
    }
    return changed;
  }

  /** After a reset, nothing that commands did is left. */
  protected forgetUse(): void {
    if (!this.record.used) return;
    Object.assign(this.record, { used: undefined, setUp: {} });
    this.writeRecord();
  }

  private printOf(file: RawPath): string {
    const stats = ifPresent(() => fs.lstatSync(onDisk(this.root, file), { bigint: true }));
    return `${stats?.size}:${stats?.ctimeNs}`;
  }

  /** Moves finished copies out of the tree, so that a reset spares them and the next child finds nothing of the last one's. */
  protected async park(): Promise<void> {
    const supplied = Object.entries(this.record.supplied);
    if (!supplied.length) return;
    for (const [supply, prints] of supplied) {
      const file = path.join(this.root, supply);
      if (!prints || ifPresent(() => fs.realpathSync.native(file)) !== file) continue;
      await removeTree(this.parkingOf(supply));
      fs.mkdirSync(path.dirname(this.parkingOf(supply)), { recursive: true });
      fs.renameSync(file, this.parkingOf(supply));
    }
    this.record.supplied = Object.fromEntries(supplied.filter(([, prints]) => prints));
    this.writeRecord();
  }

  /** False where a child has put a link or a file in the way, through which the host must not write. */
  private makeFolder(folder: string): boolean {
    if (folder === this.root) return true;
    if (!this.makeFolder(path.dirname(folder))) return false;
    const stats = ifPresent(() => fs.lstatSync(folder));
    if (!stats) fs.mkdirSync(folder);
    return stats?.isDirectory() ?? true;
  }

  private parkingOf(supply: string): string {
    return path.join(this.slot, 'parked', createHash('sha1').update(supply).digest('hex').slice(0, 12));
  }

  private writeRecord(): void {
    replaceFile(path.join(this.slot, 'slot.json'), JSON.stringify(this.record));
  }
}
