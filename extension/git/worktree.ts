import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import type { FileChange } from '../protocol/jobs';
import { ifPresent, readText, removeTree, setMarker } from '../store/files';
import { pause } from '../system/pace';
import { onDisk, type RawPath, toRaw, toText } from './git';
import { countLines } from './lines';
import { type Edit, overlay, storeEntry } from './overlay';
import type { Shadow } from './shadow';
import { isFilled, isIntact, Slot } from './slot';
import { ignoresCase, respell } from './spelling';
import { readStatus, type Status } from './status';
import { diskTime, removeStrays } from './strays';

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

/** A working tree of the shadow repository: reset to a tree, worked in, and saved as another. */
export class Worktree extends Slot {
  /** The tree that it is known to hold exactly, until somebody works in it. */
  private pristine?: string;
  /** What its changes are measured from, and the commit of that. */
  private base?: { tree: string; commit: string };
  /** The files that were changed or new at the last save, if they were the whole of the work. */
  private listed = new Set<RawPath>();
  /** A file of its tree is known to have changed, so a sweep would be in vain. */
  private edited = false;

  constructor(private readonly shadow: Shadow, slot: string) {
    super(slot);
    this.unlockIndex();
  }

  /** Git leaves its lock behind when it is killed. */
  private unlockIndex(): void {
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
    const { pristine, isNew } = this;
    const marker = path.join(this.slot, 'holds');
    const held = readText(marker);
    this.unlockIndex();
    if (!pristine && !isNew) await Promise.all([this.park(), removeTree(this.temp), removeTree(path.join(this.root, '.git'))]);
    for (const folder of [this.root, this.gitFolder, this.temp, this.cache]) fs.mkdirSync(folder, { recursive: true });
    setMarker(path.join(this.root, '.git'), `gitdir: ${this.gitFolder}\n`);
    setMarker(path.join(this.gitFolder, 'commondir'), `${this.shadow.folder}\n`);
    this.setHead(this.shadow.commit(tree, undefined, 'Base'));
    if (isNew) await this.readTree(tree, signal);
    else if (pristine) await this.readTree(tree, signal, pristine);
    else if (!isFilled(this.slot)) await this.resumeFill(tree, signal);
    else if (this.record.used || this.edited || held !== tree) await this.restore(tree, [], signal);
    else if (!(await this.sweep(tree, signal))) await this.readTree(tree, signal);
    if (held !== tree) setMarker(marker, tree);
    this.forgetUse();
    this.edited = false;
    this.pristine = tree;
  }

  /** For a fill that was cut short. Reading the files that it wrote costs less than writing them again. Writing comes before tidying, as this may be cut short too. */
  private async resumeFill(tree: string, chore?: AbortSignal): Promise<void> {
    if (!isIntact(this.slot)) await this.git.run(['read-tree', tree], { chore });
    await this.git.run(['update-index', '-q', '--refresh'], { chore });
    await this.readTree(tree, chore);
    await this.restore(tree, [], chore);
  }

  /** Ends the time in which it is known to be untouched. */
  private setHead(commit: string): void {
    const { pristine } = this;
    this.pristine = undefined;
    setMarker(path.join(this.gitFolder, 'HEAD'), `${commit}\n`);
    if (pristine) this.dateIndex();
  }

  /** At every look, git rereads the files that are as new as its index. Those that were written before now can be trusted. */
  private dateIndex(): void {
    const now = new Date(diskTime(path.join(this.slot, 'clock')));
    ifPresent(() => fs.utimesSync(path.join(this.gitFolder, 'index'), now, now));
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
    this.edited = status.changed.length > 0;
    this.listed = new Set(status.deleted.length ? [] : [...status.changed, ...status.untracked]);
    const edits: Edit[] = status.deleted.map((raw) => ({ raw }));
    for (const raw of [...status.changed, ...status.untracked]) {
      edits.push({ raw, after: await storeEntry(this.shadow, this.root, raw) });
      await pause();
    }
    const ignored = [...status.ignored.map(toText), ...(await this.changedSupplies(written))];
    return { tree: await overlay(this.shadow, this.base?.tree, edits), ignored };
  }

  /** With `only`, it looks at those paths instead of at every file. */
  private scan(only: string[] = [], chore?: AbortSignal): Promise<Status> {
    return readStatus(this, { only, chore, base: this.headHasMoved ? this.measure.commit : undefined });
  }
}
