import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { messageOf, Problem } from '../protocol/problem';
import { readText, stampOf } from '../store/files';
import { paced } from '../system/pace';
import { within } from '../system/paths';
import { Git, onDisk, type RawPath, toRaw, toText } from './git';

const OPERATIONS = {
  'rebase-merge': 'rebase',
  'rebase-apply': 'rebase',
  MERGE_HEAD: 'merge',
  CHERRY_PICK_HEAD: 'cherry-pick',
  REVERT_HEAD: 'revert',
};

export interface Position {
  /** A branch's name, which during a rebase is the one being rebased, or `commit <id>` when detached. */
  branch: string;
  /** Absent before the first commit. */
  head?: string;
  /** A merge or the like that the user has not finished. */
  operation?: string;
}

export interface Listing {
  /** Those of submodules are included, and some may be missing on disk. It is the same object for as long as it is known not to have changed. */
  tracked: Set<RawPath>;
  /** Without ignored files. */
  untracked: Set<RawPath>;
  /** Tracked files whose changes the user's index hides: assume-unchanged, and outside a sparse checkout. */
  hidden: RawPath[];
  submodules: { path: RawPath; present: boolean }[];
  /** The index holds a conflict, as after a failed `git stash pop`. */
  unmerged: boolean;
  /** Repositories inside the checkout that are not submodules. */
  nested: RawPath[];
}

/** The user's checkout. Everything here only reads it. */
export class Checkout {
  readonly git: Git;
  private last?: { stamp: string; listing: Listing };

  private constructor(
    readonly root: string,
    readonly gitFolder: string,
    readonly commonFolder: string,
    readonly objectFormat: string,
    private readonly settings: Map<string, string>,
  ) {
    this.git = Git.user(root);
  }

  static async locate(folder: string): Promise<Checkout> {
    if (!fs.existsSync(folder)) throw new Problem('no-repository', `The folder ${folder} does not exist.`);
    const git = Git.user(folder);
    const [version, located, config] = await Promise.all([
      git.text(['--version']),
      git.text(['rev-parse', '--path-format=absolute', '--show-toplevel', '--git-dir', '--git-common-dir', '--show-object-format']).catch((error: unknown) => ({ error })),
      git.paths(['config', '-z', '--show-scope', '--get-regexp', '^core\\.'], { allow: [1, 128] }),
    ]);
    const [major = 0, minor = 0] = /(\d+)\.(\d+)/.exec(version)?.slice(1).map(Number) ?? [];
    if (major * 1000 + minor < 2038) throw new Problem('no-git', `Fanout needs git 2.38 or later, and found "${version}". Update git.`);
    if (typeof located !== 'string') {
      const cause = messageOf(located.error);
      throw new Problem('no-repository', /not a git repository|work tree/.test(cause) ? `${folder} is not in a git repository. Run "git init" there, or open a repository.` : cause);
    }
    const [root = '', gitFolder = '', commonFolder = '', format = 'sha1'] = located.split('\n');
    // Each entry follows its scope. Those of the scope "command" are our own.
    const settings = config.flatMap((entry, index, all): [string, string][] => {
      const [name = '', value = 'true'] = toText(entry).split('\n');
      return index % 2 && all[index - 1] !== 'command' ? [[name, value]] : [];
    });
    const real = fs.realpathSync.native;
    return new Checkout(real(root), real(gitFolder), real(commonFolder), format, new Map(settings));
  }

  /** A `core.*` switch, by its lower-case name. */
  flag(name: string, fallback: boolean): boolean {
    const value = this.settings.get(`core.${name}`);
    return value === undefined ? fallback : !/^(false|no|off|0|)$/i.test(value);
  }

  private pathSetting(name: string): string | undefined {
    const value = this.settings.get(`core.${name}`);
    return value && path.resolve(this.root, value.replace(/^~(?=\/|$)/, () => os.homedir()));
  }

  /** Where git looks for hooks, as a path from the root, if the user moved them. */
  hooksFolder(): string | undefined {
    const folder = this.pathSetting('hookspath');
    return folder && path.relative(this.root, folder).replaceAll(path.sep, '/');
  }

  /** The ignore rules that are not in the tree, weakest first. */
  excludes(): string {
    const personal = this.pathSetting('excludesfile') ?? path.join(process.env.XDG_CONFIG_HOME || path.join(os.homedir(), '.config'), 'git', 'ignore');
    return [personal, path.join(this.commonFolder, 'info', 'exclude')].map((file) => readText(file) ?? '').join('\n');
  }

  async position(): Promise<Position> {
    const [parsed, stored] = await Promise.all([this.git.text(['rev-parse', 'HEAD', '--symbolic-full-name', 'HEAD', '--'], { allow: [128] }), this.rootRefs()]);
    const [head = '', ref] = parsed.split('\n');
    const born = /^[0-9a-f]+$/.test(head);
    const [marker, operation] = Object.entries(OPERATIONS).find(([name]) => stored.includes(name) || fs.existsSync(path.join(this.gitFolder, name))) ?? [];
    const rebased = marker && readText(path.join(this.gitFolder, marker, 'head-name'))?.trim();
    const name = rebased ?? (born ? ref : await this.git.text(['symbolic-ref', 'HEAD']));
    return { branch: name?.startsWith('refs/heads/') ? name.slice(11) : `commit ${head.slice(0, 10)}`, head: born ? head : undefined, operation };
  }

  /** Whether the files on disk are, as a rule, all that git has and the bytes that it stores. */
  get isVerbatim(): boolean {
    return !this.flag('autocrlf', false) && !this.flag('sparsecheckout', false);
  }

  /** A tree that a snapshot will hardly differ from, if there is one. Never rejects. */
  async likelyTree(): Promise<string | undefined> {
    return this.isVerbatim ? this.git.text(['rev-parse', '--verify', 'HEAD^{tree}']).catch(() => undefined) : undefined;
  }

  /** The markers of a cherry-pick and a revert, where they are in a reftable and so are not files. */
  private async rootRefs(): Promise<string[]> {
    if (!fs.existsSync(path.join(this.commonFolder, 'reftable'))) return [];
    return (await this.git.text(['for-each-ref', '--include-root-refs', '--format=%(refname)', 'CHERRY_PICK_HEAD', 'REVERT_HEAD'])).split('\n');
  }

  /** The tracked files are listed again only when the index has changed, as there may be very many. */
  async list(): Promise<Listing> {
    const index = path.join(this.gitFolder, 'index');
    const stamp = stampOf(index);
    const known = this.last?.stamp === stamp ? this.last.listing : undefined;
    const listing: Listing = { tracked: new Set(), hidden: [], submodules: [], unmerged: false, ...known, untracked: new Set(), nested: [] };
    await this.listInto(listing, '', !known);
    const steady = stampOf(index) === stamp;
    // A submodule has an index of its own.
    this.last = steady && !listing.submodules.length ? { stamp, listing } : undefined;
    return known && !steady ? this.list() : listing;
  }

  private async listInto(listing: Listing, prefix: RawPath, tracked = true): Promise<void> {
    const present: RawPath[] = [];
    // Lines are "? <path>", or "<tag> <mode> <id> <stage>\t<path>".
    await paced(await this.at(prefix).paths(['ls-files', '-z', '-v', ...(tracked ? ['--stage'] : []), '--others', '--exclude-standard']), (line) => {
      const untracked = line[0] === '?';
      const file = prefix + line.slice(untracked ? 2 : line.indexOf('\t') + 1);
      if (untracked && file.endsWith('/')) listing.nested.push(file.slice(0, -1));
      else if (untracked && file.endsWith('.fanout-tmp')) return;
      else if (!untracked && line.startsWith('160000', 2)) {
        const submodule = { path: file, present: fs.existsSync(onDisk(this.root, `${file}/.git`)) };
        listing.submodules.push(submodule);
        if (submodule.present) present.push(file);
      } else if (untracked) listing.untracked.add(file);
      else {
        listing.tracked.add(file);
        if (line[0] === 'M') listing.unmerged = true;
        else if (line[0] !== 'H') listing.hidden.push(file);
      }
    });
    await Promise.all(present.map((submodule) => this.listInto(listing, `${submodule}/`)));
  }

  /** Untracked paths that match the rules, with a wholly matched folder as one path. `prefix` is a submodule's, or empty. */
  async matching(rules: string, prefix: RawPath = ''): Promise<string[]> {
    const paths = await this.at(prefix).paths(['ls-files', '-z', '--others', '--ignored', '--directory', rules]);
    return paths.map((file) => toText(prefix + file).replace(/\/$/, ''));
  }

  /** Untracked files with such a name, ignored or not, except inside ignored folders. */
  async untrackedNamed(globs: string[]): Promise<string[]> {
    const wanted = [...globs.map((glob) => `--exclude=!${glob}`), '--', ...globs.map((glob) => `:(glob)**/${glob}`)];
    return (await this.git.paths(['ls-files', '-z', '--others', '--exclude-standard', ...wanted])).map(toText);
  }

  /** A path from the root for an absolute one, if it lies inside. */
  relative(file: string): RawPath | undefined {
    return within(this.root, file) ? toRaw(path.relative(this.root, file).replaceAll(path.sep, '/')) : undefined;
  }

  private at(prefix: RawPath): Git {
    return prefix ? Git.user(path.join(this.root, toText(prefix))) : this.git;
  }
}
