import fs from 'node:fs';
import path from 'node:path';
import type { Buffers } from '../protocol/buffers';
import { Problem } from '../protocol/problem';
import { bytesText } from '../protocol/wording';
import { ifPresent, stampOf } from '../store/files';
import { withLock } from '../store/lock';
import { paced } from '../system/pace';
import { Serial } from '../system/serial';
import type { Listing, Position } from './checkout';
import { Git, type GitOptions, joinZ, onDisk, type RawPath, toText } from './git';
import type { Shadow } from './shadow';
import { overlay } from './overlay';
import { ignoresCase, respellings } from './spelling';

/** Bytes in an untracked file. Larger ones stay out of snapshots. */
export const UNTRACKED_LIMIT = 25 * 1024 * 1024;

/** Bytes of untracked files that one snapshot takes in. Each is stored, and copied for every child. */
const INTAKE_LIMIT = 1e9;

/** Matches the files whose bytes git stores as they are on disk. */
const UNCONVERTED = ':(attr:!text !eol !crlf !filter !ident !working-tree-encoding)';

export interface Snapshot extends Position {
  tree: string;
  /** What a child will not see, each with the reason. */
  leftOut: string[];
  listing: SpelledListing;
}

/** A listing whose tracked files are named as the disk spells them. */
interface SpelledListing extends Listing {
  /** The disk's spelling of each path that the user's index spells otherwise. */
  respelled: Map<RawPath, RawPath>;
}

export interface SnapshotOptions {
  /** Paths to include even if they are ignored or large. */
  include?: RawPath[];
  /** Paths to read again even if they look unchanged. */
  reread?: RawPath[];
}

/** Records the user's checkout as it stands, through an index of our own. */
export class Snapshots {
  private readonly git: Git;
  private readonly index: string;
  /** What the index held when we last wrote it, and the `odd` paths by which that differs from `tracked`. Another process may have written it since. */
  private known?: { stamp: string; files: Set<RawPath>; tree: string; tracked: Set<RawPath>; odd: Set<RawPath> };
  private readonly serial = new Serial();
  private next?: Promise<Snapshot>;

  constructor(private readonly shadow: Shadow, private readonly buffers?: Buffers) {
    this.git = Git.shadow(shadow.folder, shadow.checkout.root);
    this.index = path.join(shadow.folder, 'index');
  }

  /** A snapshot that begins after this call. Callers without options share one. `signal` ends a wait for another process. */
  take(options?: SnapshotOptions, signal?: AbortSignal): Promise<Snapshot> {
    if (options) return this.inTurn(() => this.record(options), signal);
    if (this.next) return this.next;
    const close = () => this.next === shared && (this.next = undefined);
    const shared: Promise<Snapshot> = this.inTurn(() => (close(), this.record({})), signal).finally(close);
    return (this.next = shared);
  }

  /** Like `take`, and first makes sure that the user has not pruned objects that our index borrows. */
  takeVerified(signal?: AbortSignal): Promise<Snapshot> {
    return this.inTurn(async () => {
      const snapshot = await this.record({});
      try {
        await this.git.run(['rev-list', '--quiet', '--objects', snapshot.tree, ...(snapshot.head ? [`^${snapshot.head}^{tree}`] : [])]);
        return snapshot;
      } catch {
        await this.git.run(['read-tree', '--empty']);
        return this.record({});
      }
    }, signal);
  }

  private inTurn<T>(action: () => Promise<T>, signal?: AbortSignal): Promise<T> {
    return this.serial.run(() => withLock(path.join(this.shadow.folder, 'index-lock'), action, signal));
  }

  private async record(options: SnapshotOptions): Promise<Snapshot> {
    fs.rmSync(`${this.index}.lock`, { force: true });
    const pending = this.list();
    // A damaged or split index, or files that change kind while they are read, get one more try from nothing.
    const recorded = this.recordDisk(pending, options).catch(async (error: unknown) => {
      if (error instanceof Problem && error.code === 'refused') throw error;
      await pending;
      fs.rmSync(this.index, { force: true });
      await this.git.run(['read-tree', '--empty']);
      return this.recordDisk(pending, options);
    });
    const located = this.shadow.checkout.position();
    await Promise.allSettled([pending, recorded, located]);
    const [listing, { tree, leftOut }, position] = await Promise.all([pending, recorded, located]);
    return { ...position, operation: position.operation ?? (listing.unmerged ? 'merge' : undefined), listing, leftOut, tree: await this.withUnsaved(tree, listing) };
  }

  private async list(): Promise<SpelledListing> {
    const { checkout } = this.shadow;
    const listing = await checkout.list();
    const respelled = ignoresCase(checkout.root) ? await respellings(checkout.root, listing.tracked) : new Map<RawPath, RawPath>();
    return { ...listing, respelled, tracked: respelled.size ? await setOf([...listing.tracked].map((file) => respelled.get(file) ?? file)) : listing.tracked };
  }

  /** Leaves out other spellings of a file, which would bring it into a snapshot twice. */
  private async exactly(paths: RawPath[], { tracked, untracked }: Listing): Promise<Set<RawPath>> {
    const { root } = this.shadow.checkout;
    const exact = new Set(paths);
    for (const file of paths.length && ignoresCase(root) ? paths : []) {
      if (!tracked.has(file) && !untracked.has(file) && fs.existsSync(onDisk(root, file)) && (await respellings(root, [file])).size) exact.delete(file);
    }
    return exact;
  }

  private async recordDisk(pending: Promise<Listing>, { include = [], reread = [] }: SnapshotOptions): Promise<{ tree: string; leftOut: string[] }> {
    if (!stampOf(this.index)) await this.seed(pending);
    const known = this.known?.stamp === stampOf(this.index) ? this.known : undefined;
    this.known = undefined;
    const [listing, files, statuses] = await Promise.all([
      pending,
      known?.files ?? this.git.paths(['ls-files', '-z']).then(setOf),
      this.git.paths(['diff-files', '-z', '--name-status', '--ignore-submodules']),
    ]);
    const forced = await this.exactly(include, listing);
    const remove = new Set(reread.filter((file) => files.has(file)));
    const candidates = new Set([...[...forced].filter((file) => !files.has(file)), ...remove]);
    for (let i = 0; i < statuses.length; i += 2) {
      const file = statuses[i + 1] as RawPath;
      if (statuses[i] === 'D') remove.add(file);
      else candidates.add(file);
    }
    const { tracked, untracked } = listing;
    const odd = known?.tracked === tracked ? known.odd : await differenceOf(files, tracked);
    await paced(untracked, (file) => files.has(file) || candidates.add(file));
    await paced(odd, (file) => (tracked.has(file) ? candidates.add(file) : untracked.has(file) || forced.has(file) || remove.add(file)));

    const leftOut = listing.nested.map((folder) => `${toText(folder)} (a nested repository)`);
    const add: RawPath[] = [];
    const intake: [RawPath, number][] = [];
    const isRealFolder = folderTest(this.shadow.checkout.root);
    await paced(candidates, (file) => {
      const wanted = (tracked.has(file) || untracked.has(file) || forced.has(file)) && isRealFolder(path.posix.dirname(file));
      const state = wanted ? this.inspect(file, untracked.has(file) && !forced.has(file)) : 'absent';
      if (typeof state === 'number') {
        add.push(file);
        if (untracked.has(file) && !forced.has(file)) intake.push([file, state]);
      } else {
        if (files.has(file)) remove.add(file);
        if (state !== 'absent') leftOut.push(`${toText(file)} (${state})`);
      }
    });
    requireModest(intake);

    await this.stage([...remove], add);
    await paced(remove, (file) => files.delete(file) && (tracked.has(file) ? odd.add(file) : odd.delete(file)));
    await paced(add, (file) => files.add(file) && (tracked.has(file) ? odd.delete(file) : odd.add(file)));
    const tree = known && !remove.size && !add.length ? known.tree : await this.git.text(['write-tree']);
    this.known = { stamp: stampOf(this.index), files, tree, tracked, odd };
    return { tree, leftOut };
  }

  /** Its size, or why it cannot be taken. */
  private inspect(file: RawPath, limited: boolean): number | 'absent' | 'unreadable' | 'untracked and over 25 MB' {
    const location = onDisk(this.shadow.checkout.root, file);
    try {
      const stats = ifPresent(() => fs.lstatSync(location));
      if (stats?.isSymbolicLink()) return stats.size;
      if (!stats?.isFile()) return 'absent';
      fs.accessSync(location, fs.constants.R_OK);
      return limited && stats.size > UNTRACKED_LIMIT ? 'untracked and over 25 MB' : stats.size;
    } catch {
      return 'unreadable';
    }
  }

  /** Starts from a copy of the user's index, which saves hashing every file, minus the entries that may not be the bytes on disk. */
  private async seed(pending: Promise<Listing>): Promise<void> {
    const { checkout } = this.shadow;
    const source = path.join(checkout.gitFolder, 'index');
    const stats = ifPresent(() => fs.statSync(source));
    if (!stats || !checkout.isVerbatim) return;
    const [listing, unconverted] = await Promise.all([pending, checkout.git.paths(['ls-files', '-z', '--', UNCONVERTED])]);
    const trusted = await setOf(unconverted);
    for (const file of listing.hidden) trusted.delete(file);
    // It becomes our index only once it is filtered, so that a crash cannot leave the untrusted entries in place.
    const env = { GIT_INDEX_FILE: `${this.index}-seed` };
    fs.rmSync(`${env.GIT_INDEX_FILE}.lock`, { force: true });
    fs.copyFileSync(source, env.GIT_INDEX_FILE);
    // Git rereads files that are as new as the index, so the copy must not look newer.
    fs.utimesSync(env.GIT_INDEX_FILE, stats.atime, Math.floor(stats.mtimeMs / 1000));
    const remove: RawPath[] = [];
    await paced(await this.git.paths(['ls-files', '-z'], { env }), (file) => trusted.has(file) || remove.push(file));
    await this.stage(remove, [], { env });
    fs.renameSync(env.GIT_INDEX_FILE, this.index);
  }

  private async stage(remove: RawPath[], add: RawPath[], options?: GitOptions): Promise<void> {
    if (remove.length) await this.git.run(['update-index', '--force-remove', '-z', '--stdin'], { ...options, input: joinZ(remove) });
    if (add.length) await this.git.run(['update-index', '--add', '--remove', '--replace', '-z', '--stdin'], { ...options, input: joinZ(add) });
  }

  private async withUnsaved(tree: string, listing: Listing): Promise<string> {
    const changes = [...((await this.buffers?.unsaved()) ?? [])].flatMap(([file, bytes]) => {
      const raw = this.shadow.checkout.relative(file);
      const stats = ifPresent(() => fs.lstatSync(file));
      if (!raw || !stats?.isFile() || !(listing.tracked.has(raw) || listing.untracked.has(raw) || this.known?.files.has(raw))) return [];
      return [{ raw, after: { id: this.shadow.store('blob', bytes) } }];
    });
    return overlay(this.shadow, tree, changes);
  }
}

async function setOf(paths: RawPath[]): Promise<Set<RawPath>> {
  const set = new Set<RawPath>();
  await paced(paths, (file) => set.add(file));
  return set;
}

/** The paths that only one of the two has. */
async function differenceOf(a: Set<RawPath>, b: Set<RawPath>): Promise<Set<RawPath>> {
  const odd = new Set<RawPath>();
  await paced(a, (file) => b.has(file) || odd.add(file));
  if (b.size > a.size - odd.size) await paced(b, (file) => a.has(file) || odd.add(file));
  return odd;
}

function requireModest(intake: [file: RawPath, size: number][]): void {
  const total = intake.reduce((sum, [, size]) => sum + size, 0);
  if (total <= INTAKE_LIMIT) return;
  const sizes = new Map<RawPath, number>();
  for (const [file, size] of intake) {
    const top = file.replace(/\/.*/s, '/');
    sizes.set(top, (sizes.get(top) ?? 0) + size);
  }
  const largest = [...sizes].sort(([, a], [, b]) => b - a).slice(0, 3).map(([top, size]) => `${toText(top)} (${bytesText(size)})`);
  throw new Problem('refused', `Untracked files come to ${bytesText(total)}, and the limit is ${bytesText(INTAKE_LIMIT)}. The largest: ${largest.join(', ')}. Have git ignore them.`);
}

/** Whether a path from `root` is a folder that is reached without following a link. Remembers its answers. */
function folderTest(root: string): (folder: RawPath) => boolean {
  const answers = new Map([['.', true]]);
  return function test(folder): boolean {
    let answer = answers.get(folder);
    if (answer === undefined) answers.set(folder, (answer = test(path.posix.dirname(folder)) && !!ifPresent(() => fs.lstatSync(onDisk(root, folder)))?.isDirectory()));
    return answer;
  };
}
