import { createHash, randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import type { FileChange } from '../protocol/jobs';
import { ifPresent, readText, removeTree, replaceFile, setMarker } from '../store/files';
import { pause } from '../system/pace';
import { Git, isWithin, onDisk, type RawPath, toRaw, toText } from './git';
import { countLines } from './lines';
import { type Edit, overlay } from './overlay';
import type { Shadow } from './shadow';
import { ignoresCase, respell, respellings } from './spelling';
import { removeStrays } from './strays';
import { fingerprint, type Supplies } from './supplies';

const STATUS = ['status', '--porcelain', '-z', '--untracked-files=all', '--ignored=matching', '--no-renames', '--ignore-submodules=all'];

/** Keeps a command line within what Windows allows. With more written files, saving takes a look at every file. */
export const MOST_PATHSPECS = 50;

/** Changed files, past which their lines are counted only once they are saved. */
const MOST_COUNTED = 1000;

/** The paths that file tools wrote. `complete`: nothing else can have changed the worktree. */
export interface Written {
  paths: string[];
  complete: boolean;
}

const whereToLook = ({ paths, complete }: Written): string[] => (complete && paths.length <= MOST_PATHSPECS ? paths : []);

type Status = Record<'changed' | 'untracked' | 'deleted' | 'ignored', RawPath[]>;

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

/** One slot of the pool: a working tree of the shadow repository, with its own git, temp and cache folders. */
export class Worktree {
  readonly root: string;
  readonly gitFolder: string;
  readonly temp: string;
  readonly cache: string;
  private readonly git: Git;
  private readonly record: z.infer<typeof SlotRecord>;
  /** The tree that it is known to hold exactly, until somebody works in it. */
  private pristine?: string;
  /** What its changes are measured from, and the commit of that. */
  private base?: { tree: string; commit: string };
  /** The files that were changed or new at the last save, if they were the whole of the work. */
  private listed = new Set<RawPath>();

  constructor(private readonly shadow: Shadow, readonly slot: string) {
    this.root = path.join(slot, 'tree');
    this.gitFolder = path.join(slot, 'git');
    this.temp = path.join(slot, 'tmp');
    this.cache = path.join(slot, 'cache');
    this.git = Git.shadow(this.gitFolder, this.root);
    this.record = recordOf(slot) ?? SlotRecord.parse({});
    fs.rmSync(path.join(this.gitFolder, 'index.lock'), { force: true });
  }

  get isNew(): boolean {
    return !fs.existsSync(this.root);
  }

  /** Makes it hold `tree` and nothing else. A slot that cannot be reset is rebuilt. */
  async reset(tree: string, signal?: AbortSignal): Promise<void> {
    if (this.pristine === tree) return;
    try {
      await this.checkOut(tree, signal);
    } catch {
      this.pristine = undefined;
      signal?.throwIfAborted();
      await Promise.all([this.root, this.gitFolder].map(removeTree));
      await this.checkOut(tree, signal);
    }
  }

  private async checkOut(tree: string, signal?: AbortSignal): Promise<void> {
    const { pristine } = this;
    const used = !pristine && !this.isNew;
    if (used) await Promise.all([this.park(), removeTree(this.temp), removeTree(path.join(this.root, '.git'))]);
    for (const folder of [this.root, this.gitFolder, this.temp, this.cache]) fs.mkdirSync(folder, { recursive: true });
    setMarker(path.join(this.root, '.git'), `gitdir: ${this.gitFolder}\n`);
    setMarker(path.join(this.gitFolder, 'commondir'), `${this.shadow.folder}\n`);
    this.setHead(this.shadow.commit(tree, undefined, 'Base'));
    const held = path.join(this.slot, 'holds');
    if (!used) await this.readTree(tree, signal, pristine);
    else if (this.record.used || readText(held) !== tree || !(await this.sweep(tree, signal))) await this.restore(tree, [], signal);
    setMarker(held, tree);
    if (this.record.used) {
      Object.assign(this.record, { used: undefined, setUp: {} });
      this.writeRecord();
    }
    this.pristine = tree;
  }

  /** Ends the time in which it is known to be untouched. */
  private setHead(commit: string): void {
    const { pristine } = this;
    this.pristine = undefined;
    setMarker(path.join(this.gitFolder, 'HEAD'), `${commit}\n`);
    if (pristine) this.vouch([]);
  }

  /**
   * Tells git that only the `written` paths have been touched since the reset, and that none will be for `idleMs`. At every look
   * it rereads the files that are as new as its index, so the index is dated then, by the disk's clock, and those paths long ago.
   */
  vouch(written: string[], idleMs = 0): void {
    if (this.record.used) return;
    for (const file of written) ifPresent(() => fs.lutimesSync(path.join(this.root, file), 0, 0));
    const clock = path.join(this.slot, 'clock');
    setMarker(clock, '');
    const time = new Date(fs.statSync(clock).mtimeMs + idleMs);
    ifPresent(() => fs.utimesSync(path.join(this.gitFolder, 'index'), time, time));
  }

  /** Puts back the files of `tree`, and removes all others but the `spared` paths. */
  async restore(tree: string, spared: string[] = [], chore?: AbortSignal): Promise<void> {
    await removeStrays(this.shadow, this, tree, { spared, chore });
    await this.readTree(tree, chore);
  }

  /** Given the tree that it is known to hold, git looks only at the files that differ. */
  private async readTree(tree: string, chore?: AbortSignal, held?: string): Promise<void> {
    await this.git.run(['read-tree', '-u', ...(held ? ['-m', held] : ['--reset']), tree], { chore });
    if (ignoresCase(this.root)) await respell(this.root, await this.git.paths(['ls-files', '-z']));
  }

  /** Where the tree is the same as last time, a look at every file replaces a reset. False if a file differs. */
  private async sweep(tree: string, chore?: AbortSignal): Promise<boolean> {
    await removeStrays(this.shadow, this, tree, { chore });
    // Git may refresh the index here, or it would go on rereading the files that are as new as it is.
    return !(await this.git.run(['status', '--porcelain', '--untracked-files=no', '--no-renames'], { chore, env: { GIT_OPTIONAL_LOCKS: '1' } })).length;
  }

  /** Git in it now shows changes against `base`, on top of the user's history, and so does `save`. */
  measureFrom(base: string, head?: string): void {
    this.base = { tree: base, commit: this.shadow.commit(base, head, 'Snapshot of the checkout') };
    this.listed.clear();
    this.setHead(this.base.commit);
  }

  private get measure(): { tree: string; commit: string } {
    if (!this.base) throw new Error('The worktree has no base to measure from.');
    return this.base;
  }

  /** With no sandbox, a script may have committed, which hides its changes from `git status`. */
  private get headHasMoved(): boolean {
    return readText(path.join(this.gitFolder, 'HEAD'))?.trim() !== this.measure.commit;
  }

  /** Only for when no command is running: one that went on to `git reset --hard` would lose what it had committed. */
  putHeadBack(): void {
    if (this.headHasMoved) this.setHead(this.measure.commit);
  }

  setOwner(owner: string | undefined): void {
    setMarker(path.join(this.slot, 'owner'), owner);
  }

  /** Moves a tree that has no unsaved work on to `tree`, keeping its ignored files and what was supplied. */
  async advance(tree: string): Promise<void> {
    await this.readTree(tree);
    for (const file of (await this.scan()).untracked) fs.rmSync(onDisk(this.root, file), { recursive: true });
  }

  /** The paths that differ from the base. */
  async touched(): Promise<string[]> {
    const { changed, untracked, deleted } = await this.scan();
    return [...changed, ...untracked, ...deleted].map(toText);
  }

  /** Its changed lines, unless too many files have changed. Nothing is stored or moved. */
  async count(written: Written, chore: AbortSignal): Promise<FileChange[] | undefined> {
    const { changed, untracked, deleted } = await this.scan(whereToLook(written), chore);
    const paths = [...new Set([...changed, ...untracked, ...deleted])];
    return paths.length > MOST_COUNTED ? undefined : countLines(this.shadow, this.measure.tree, paths, { git: this.git, scratch: path.join(this.slot, 'counting'), chore });
  }

  /** Stores what it holds now. `ignored` is what was written there and cannot be stored. */
  async save({ paths: written, complete }: Written = { paths: [], complete: false }): Promise<{ tree: string; ignored: string[] }> {
    // Git need not be asked again about files that it has listed as work, unless its rules have changed.
    const listed = complete && written.length > 0 && written.every((file) => this.listed.has(toRaw(file)) && !/\.gitignore$/i.test(file));
    let status = listed ? { changed: [...this.listed], untracked: [], deleted: [], ignored: [] } : await this.scan(whereToLook({ paths: written, complete }));
    // Git does not look inside a folder that has a repository of its own.
    for (let nested; (nested = status.untracked.filter((file) => file.endsWith('/'))).length; status = await this.scan()) {
      for (const folder of nested) fs.renameSync(onDisk(this.root, `${folder}.git`), path.join(this.temp, `nested-${randomUUID()}`));
    }
    this.listed = new Set(status.deleted.length ? [] : [...status.changed, ...status.untracked]);
    const edits: Edit[] = status.deleted.map((raw) => ({ raw }));
    for (const raw of [...status.changed, ...status.untracked]) {
      edits.push({ raw, after: await this.entryOf(raw) });
      await pause();
    }
    const ignored = status.ignored.map(toText);
    for (const [supply, prints] of Object.entries(this.record.supplied)) {
      const file = path.join(this.root, supply);
      const edited = written.filter((other) => isWithin(other, supply));
      // Tools keep caches among installed packages, so a change there says nothing.
      const compared = prints && !edited.length && path.basename(supply) !== 'node_modules' && !fs.existsSync(path.join(file, 'pyvenv.cfg'));
      ignored.push(...edited, ...(compared && (await fingerprint(file)) !== prints.copy ? [supply] : []));
    }
    return { tree: await overlay(this.shadow, this.base?.tree, edits), ignored };
  }

  private async entryOf(raw: RawPath): Promise<Edit['after']> {
    const file = onDisk(this.root, raw);
    const stats = ifPresent(() => fs.lstatSync(file));
    if (stats?.isSymbolicLink()) return { mode: '120000', id: this.shadow.store('blob', fs.readlinkSync(file, 'buffer')) };
    if (!stats?.isFile()) return undefined;
    const mode = this.shadow.checkout.flag('filemode', true) ? (stats.mode & 0o100 ? '100755' : '100644') : undefined;
    return { mode, id: await this.shadow.storeFile(stats.size > 65_536 ? await fs.promises.readFile(file) : fs.readFileSync(file)) };
  }

  /** With `only`, it looks at those paths instead of at every file. */
  private async scan(only: string[] = [], chore?: AbortSignal): Promise<Status> {
    if (!ignoresCase(this.root)) return this.status(only, chore);
    if (only.length) {
      const status = await this.status(only, chore);
      const reported = new Set(Object.values(status).flat());
      // A file that was written under another spelling than git's is not found by that name.
      if (only.every((file) => reported.has(toRaw(file)))) return status;
    }
    const [status, renamed] = await Promise.all([this.status([], chore), this.git.paths(['ls-files', '-z'], { chore }).then((files) => respellings(this.root, files))]);
    const changed = new Set([...status.changed.filter((file) => !renamed.has(file)), ...renamed.values()]);
    return { ...status, changed: [...changed], untracked: status.untracked.filter((file) => !changed.has(file)), deleted: [...new Set([...status.deleted, ...renamed.keys()])] };
  }

  private async status(only: string[], chore?: AbortSignal): Promise<Status> {
    const lines = await this.git.paths([...STATUS, '--', ...only], { chore });
    const committed = this.headHasMoved ? await this.git.paths(['diff-index', '--cached', '--name-status', '-z', this.measure.commit, '--', ...only], { chore }) : [];
    for (let index = 0; index < committed.length; index += 2) lines.push(`${committed[index]}  ${committed[index + 1]}`);
    const supplied = Object.keys(this.record.supplied);
    const status: Status = { changed: [], untracked: [], deleted: [], ignored: [] };
    for (const line of lines) {
      const [state, file] = [line.slice(0, 2), line.slice(3)];
      const isNew = state === '??' || state === '!!';
      if (file.endsWith('.fanout-tmp') || (isNew && supplied.some((supply) => isWithin(toText(file), supply)))) continue;
      if (state[0] === ' ' && Object.hasOwn(this.record.setUp, file) && this.record.setUp[file] === this.printOf(file)) continue;
      status[state === '!!' ? 'ignored' : isNew ? 'untracked' : state[1] === 'D' || state === 'D ' ? 'deleted' : 'changed'].push(file);
    }
    return status;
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

  private printOf(file: RawPath): string {
    const stats = ifPresent(() => fs.lstatSync(onDisk(this.root, file), { bigint: true }));
    return `${stats?.size}:${stats?.ctimeNs}`;
  }

  /** Moves finished copies out of the tree, so that a reset spares them and the next child finds nothing of the last one's. */
  private async park(): Promise<void> {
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
