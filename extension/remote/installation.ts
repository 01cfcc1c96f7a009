import { createHash } from 'node:crypto';
import type fs from 'node:fs';
import path from 'node:path';
import { toText } from '../git/git';
import type { Shadow } from '../git/shadow';
import { holdsDependencies } from '../git/supplies';
import { readText, walk } from '../store/files';
import { paced } from '../system/pace';
import { compare } from './compare';
import { namedIn } from './routing';
import type { Order } from './wire';

/** Lock files, the manifests that stand in for them in a project that has none, and what else installers read. */
const LOCK_FILE = /(\.lockb?|\.patch|\.prisma|\.lockfile|[-.]lock\.(json|ya?ml)|(^|\/)(\.npmrc|\.yarnrc(\.yml)?|pnpm-workspace\.yaml|npm-shrinkwrap\.json|package\.json|go\.(mod|sum)|(requirements|constraints)[^/]*\.txt|pyproject\.toml|setup\.(py|cfg)|Cargo\.toml|Gemfile|pom\.xml|build\.gradle(\.kts)?))$/;

/** What tools keep among installed packages without changing them. */
const CACHE = /[\\/](\.cache|\.vite[^\\/]*|\.tmp|__pycache__)([\\/]|$)/;

/** Where Python's installers record a package's origin, if that is not an index. */
const ORIGIN = /\.dist-info[\\/]direct_url\.json$/;

/** The files of the tree that went into an installation, besides those that installers read. */
type Sources = Set<string> | 'any';

/** What `setup` made in a worker's worktree, and for which trees that is still good. */
export class Installation {
  private constructor(
    private readonly shadow: Shadow,
    private readonly root: string,
    private readonly from: { command: string; tree: string },
    /** What `setup` added. */
    readonly paths: string[],
    private readonly sources: Sources,
    /** Absent if `setup` also changed the tree's own files, which the next place gets back as they were. */
    private readonly print?: string,
  ) {}

  /** `after` is what `root` held once the command had run on the tree. */
  static async survey(shadow: Shadow, root: string, from: Installation['from'], after: { tree: string; ignored: string[] }): Promise<Installation> {
    const { changes } = await compare(shadow, from.tree, after.tree);
    const paths = [...after.ignored.map((file) => file.replace(/\/$/, '')), ...changes.filter(({ before }) => !before).map(({ file }) => file.path)];
    const print = changes.some(({ before }) => before) ? undefined : await printOf(root, paths);
    return new Installation(shadow, root, from, paths, await sourcesOf(shadow, from.tree, root, paths), print);
  }

  async suits({ setup, tree }: Order): Promise<boolean> {
    const { from, sources } = this;
    if (from.command !== setup?.command) return false;
    if (sources === 'any') return from.tree === tree;
    const changed = (await compare(this.shadow, from.tree, tree)).changes.map(({ file }) => file.path);
    return !changed.some((file) => LOCK_FILE.test(file) || sources.has(file)) && !namedIn(from.command, changed);
  }

  /** Whether it is still as `setup` left it. */
  async isIntact(): Promise<boolean> {
    return this.print === (await printOf(this.root, this.paths));
  }
}

/**
 * A build may have been made from any file, and so may a Python package that was installed from a folder. Otherwise a file
 * counts if one of its name and size was installed: taking one for a copy by mistake only runs `setup` again.
 */
async function sourcesOf(shadow: Shadow, tree: string, root: string, paths: string[]): Promise<Sources> {
  if (paths.some((file) => !holdsDependencies(root, file))) return 'any';
  const installed = new Set<string>();
  const origins: string[] = [];
  await eachFile(root, paths, (file, { size }) => {
    installed.add(`${size} ${path.basename(file)}`);
    if (ORIGIN.test(file)) origins.push(readText(file) ?? '');
  });
  if (origins.some((origin) => origin.includes('"dir_info"') && !/"editable":\s*true/.test(origin))) return 'any';
  const sources = new Set<string>();
  await paced(await shadow.git.paths(['ls-tree', '-r', '-l', '-z', tree]), (row) => {
    const [, size, file = ''] = /(\S+)\t(.*)/s.exec(toText(row)) ?? [];
    if (installed.has(`${size} ${path.posix.basename(file)}`)) sources.add(file);
  });
  return sources;
}

async function printOf(root: string, paths: string[]): Promise<string> {
  const hash = createHash('sha1');
  await eachFile(root, paths, (file, { size, mode, mtimeMs }) => hash.update(`${file}\0${size}:${mode}:${mtimeMs}\0`));
  return hash.digest('hex');
}

async function eachFile(root: string, paths: string[], visit: (file: string, stats: fs.Stats) => unknown): Promise<void> {
  for (const top of paths) await walk(path.join(root, top), (file, stats) => stats.isDirectory() || CACHE.test(file.slice(root.length)) || visit(file, stats));
}
