import fs from 'node:fs';
import path from 'node:path';
import type { Buffers } from '../protocol/buffers';
import { messageOf } from '../protocol/problem';
import { ifPresent, readText, replaceFile } from '../store/files';
import { whenFree } from '../system/busy';
import { pause } from '../system/pace';
import { onDisk, type RawPath, toText } from './git';
import type { Shadow } from './shadow';
import { folded, ignoresCase, lineage, respell } from './spelling';
import type { Change, Entry } from './trees';

const LINK = '120000';
const EXECUTABLE = '100755';

/** A write that could be neither finished nor taken back. */
export class TornWrite extends Error {}

/** Writes changes into the user's checkout, or the worktree at `root`, each file only if it still holds what was merged. */
export class CheckoutWriter {
  private blobs = new Map<string, Buffer>();
  private unsaved = new Map<string, Uint8Array>();
  /** Where the disk ignores case, what each new file holds, by its folded path. It takes the place of one that is deleted under another spelling. */
  private successors = new Map<string, Entry | undefined>();

  constructor(private readonly shadow: Shadow, private readonly changes: Change[], private readonly buffers?: Buffers, private readonly root = shadow.checkout.root) {}

  /**
   * All or nothing: returns the first path that is not as expected, with everything else put back. Files that
   * already hold their new content are skipped, so after a crash, with `again`, this finishes or rolls back the write.
   */
  async write({ again = false } = {}): Promise<RawPath | undefined> {
    const ids = this.changes.flatMap(({ before, after }) => [before?.id ?? [], after?.id ?? []].flat());
    [this.blobs, this.unsaved] = await Promise.all([this.shadow.read(ids), this.buffers?.unsaved() ?? this.unsaved]);
    const deletions = this.changes.filter(({ after }) => !after);
    const ordered = [...deletions, ...this.changes.filter(({ after }) => after)];
    const additions = this.changes.filter(({ before }) => !before);
    if (deletions.length && ignoresCase(this.root)) this.successors = new Map(additions.map(({ raw, after }) => [folded(raw), after]));

    // Looking first spares the user a write that is taken back. What a deletion makes room for is looked at later.
    const vacated = new Set(deletions.flatMap(({ raw }) => lineage(raw).map(folded)));
    const removed = new Set(deletions.map(({ raw }) => raw));
    for (const change of again ? [] : ordered) {
      if (change.after && !change.before && (vacated.has(folded(change.raw)) || lineage(change.raw).some((part) => removed.has(part)))) continue;
      const state = this.stateOf(change);
      // A file that is there already is the user's, even if it is the same: undoing would delete it.
      if (state === 'other' || (state === 'after' && !change.before)) return change.raw;
      // What is overwritten may be only borrowed, and undo needs it after the user has pruned.
      if (change.before) await this.shadow.storeFile(this.bytesOf(change.before));
      await pause();
    }

    const written: Change[] = again ? ordered : [];
    let complete = false;
    try {
      for (const change of ordered) {
        const result = await this.swap(change);
        if (result === 'other') return change.raw;
        if (result === 'before' && !again) written.push(change);
        await pause();
      }
      if (this.successors.size) await this.renameFolders(deletions, additions);
      complete = true;
      return undefined;
    } finally {
      if (!complete) await this.rollBack(written);
    }
  }

  private async rollBack(written: Change[]): Promise<void> {
    try {
      for (const change of written.toReversed()) await this.swap({ ...change, before: change.after, after: change.before });
    } catch (error) {
      throw new TornWrite(messageOf(error));
    }
  }

  /** A folder that is renamed only in case still has its old name if ignored files have kept it from being removed. */
  private async renameFolders(deletions: Change[], additions: Change[]): Promise<void> {
    const left = foldersOf(deletions);
    const leftFolded = new Set([...left].map(folded));
    await respell(this.root, [...foldersOf(additions)].filter((folder) => !left.has(folder) && leftFolded.has(folded(folder))));
  }

  /** Writes one change if its path is in the state `before`. Returns the state that it found. */
  private async swap(change: Change): Promise<'before' | 'after' | 'other'> {
    const { raw, before, after } = change;
    const state = this.stateOf(change);
    if (state !== 'before') return state;
    const document = this.documentOf(change);
    if (document && before && after) {
      if (!(await this.buffers?.replace(document, this.bytesOf(before), this.bytesOf(after)))) return 'other';
      this.unsaved.set(document, this.bytesOf(after));
      if (before.mode !== after.mode) fs.chmodSync(document, withMode(fs.statSync(document).mode, after));
    } else if (after) return this.create(change, after);
    else this.delete(raw, before as Entry);
    return state;
  }

  private stateOf(change: Change): 'before' | 'after' | 'other' {
    const { raw, before, after } = change;
    const location = onDisk(this.root, raw);
    const blocked = lineage(raw).slice(0, -1).some((folder) => ifPresent(() => fs.lstatSync(onDisk(this.root, folder)))?.isDirectory() === false);
    if (blocked) return after ? 'other' : 'after';
    const stats = ifPresent(() => fs.lstatSync(location));
    if (stats?.isDirectory()) return !after ? 'after' : !before && !fs.readdirSync(location).length ? 'before' : 'other';
    if (stats && !stats.isFile() && !stats.isSymbolicLink()) return 'other';
    const document = this.documentOf(change);
    const holds = (entry?: Entry): boolean => {
      if (!entry || !stats) return !entry && !stats;
      if (this.isLink(entry) !== stats.isSymbolicLink()) return false;
      const bytes = this.bytesOf(entry);
      if (document) return bytes.equals(this.unsaved.get(document) as Uint8Array);
      if (stats.isSymbolicLink()) return bytes.equals(fs.readlinkSync(location, 'buffer'));
      return stats.size === bytes.length && bytes.equals(fs.readFileSync(location));
    };
    const successor = after ? undefined : this.successors.get(folded(raw));
    return holds(before) ? 'before' : holds(after) || (successor && holds(successor)) ? 'after' : 'other';
  }

  private create(change: Change, entry: Entry): 'before' | 'after' | 'other' {
    const { raw, before } = change;
    const location = onDisk(this.root, raw);
    const folder = path.posix.dirname(raw);
    const temp = onDisk(this.root, `${folder}/.landing.fanout-tmp`);
    const old = ifPresent(() => fs.lstatSync(location));
    const permissions = old?.isFile() ? old.mode : this.privateMode(raw, entry);
    fs.mkdirSync(onDisk(this.root, folder), { recursive: true });
    fs.rmSync(temp, { force: true });
    try {
      if (this.isLink(entry)) fs.symlinkSync(this.bytesOf(entry), temp);
      else {
        fs.writeFileSync(temp, this.bytesOf(entry), { flag: 'wx', mode: permissions ?? (entry.mode === EXECUTABLE ? 0o777 : 0o666) });
        if (permissions !== undefined) fs.chmodSync(temp, before && before.mode !== entry.mode ? withMode(permissions, entry) : permissions);
      }
      if (old?.isDirectory() && this.stateOf(change) === 'before') fs.rmdirSync(location);
      return whenFree(() => {
        // Writing a large file takes time, and so does waiting for a busy one. The user may have saved meanwhile.
        const state = this.stateOf(change);
        if (state === 'before') fs.renameSync(temp, location);
        return state;
      });
    } finally {
      fs.rmSync(temp, { force: true });
    }
  }

  /** A private file stays private when it is renamed or brought back. Git keeps no such mode, so deleting one leaves a note by its path and content. */
  private privateMode(raw: RawPath, entry: Entry): number | undefined {
    const mode = this.notesOf(raw, entry).map(readText).find(Boolean);
    return mode ? withMode(Number(mode), entry) : undefined;
  }

  private notesOf(raw: RawPath, { id }: Entry): string[] {
    return [this.shadow.idOf('commit', Buffer.from(raw, 'latin1')), id].map((name) => path.join(this.shadow.folder, 'private', name));
  }

  private delete(raw: RawPath, entry: Entry): void {
    const location = onDisk(this.root, raw);
    const { mode } = fs.lstatSync(location);
    if (!(mode & 0o004)) for (const note of this.notesOf(raw, entry)) replaceFile(note, String(mode & 0o777));
    fs.unlinkSync(location);
    for (const folder of lineage(raw).slice(0, -1).reverse()) {
      try {
        fs.rmdirSync(onDisk(this.root, folder));
      } catch {
        return;
      }
    }
  }

  private documentOf({ raw, before }: Change): string | undefined {
    const file = path.join(this.root, toText(raw));
    return before && this.unsaved.has(file) ? file : undefined;
  }

  private isLink(entry: Entry): boolean {
    return entry.mode === LINK && this.shadow.checkout.flag('symlinks', true);
  }

  private bytesOf(entry: Entry): Buffer {
    return this.blobs.get(entry.id) as Buffer;
  }
}

/** The folders above the files of these changes. */
const foldersOf = (changes: Change[]): Set<RawPath> => new Set(changes.flatMap(({ raw }) => lineage(raw).slice(0, -1)));

/** Whoever may read the file may run it, or nobody. */
const withMode = (permissions: number, entry: Entry): number => (entry.mode === EXECUTABLE ? permissions | ((permissions & 0o444) >> 2) : permissions & ~0o111);
