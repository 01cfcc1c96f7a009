import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { deflate, deflateSync, inflateSync } from 'node:zlib';
import { readText, removeTree, replaceFile } from '../store/files';
import { paced } from '../system/pace';
import { Serial } from '../system/serial';
import type { Checkout } from './checkout';
import { Git, joinZ, type RawPath } from './git';

type ObjectType = 'blob' | 'tree' | 'commit';

/** How many objects `read` takes straight from their files. Past that, one process is quicker and blocks less. */
const MOST_LOOSE = 32;
const MOST_KNOWN = 5000;

/**
 * Fanout's own repository for one checkout. It borrows the user's objects and stores raw bytes. Its layout,
 * loose objects and refs are written directly, as gitrepository-layout(5) describes them: a process each
 * would cost more than the merges that they prepare.
 */
export class Shadow {
  readonly folder: string;
  readonly git: Git;
  /** The object folders that it borrows from. */
  readonly borrowed: string[];
  /** By id, the tree objects that took a process to read. */
  private readonly known = new Map<string, Buffer>();
  private readonly reading = new Serial();
  private lastListed?: { tree: string; folders: Map<RawPath, string> };

  constructor(readonly checkout: Checkout, stateFolder: string) {
    this.folder = path.join(stateFolder, 'shadow.git');
    this.git = Git.shadow(this.folder);
    this.borrowed = objectFolders(path.join(checkout.commonFolder, 'objects'));
    fs.mkdirSync(path.join(this.folder, 'refs'), { recursive: true });
    const files = {
      HEAD: 'ref: refs/heads/fanout\n',
      config: configFor(checkout, fs.existsSync(path.join(this.folder, 'REFS'))),
      'objects/info/alternates': `${this.borrowed[0]?.replaceAll(path.sep, '/')}\n`,
      'info/attributes': '* -text -filter -ident -working-tree-encoding !merge\n',
      'info/exclude': `${checkout.excludes()}\n*.fanout-tmp\n`,
      shallow: readText(path.join(checkout.commonFolder, 'shallow')),
    };
    for (const [name, content] of Object.entries(files)) {
      const file = path.join(this.folder, name);
      if (content === undefined) fs.rmSync(file, { force: true });
      else if (readText(file) !== content) replaceFile(file, content);
    }
  }

  /** The id that git gives these bytes. */
  idOf(type: ObjectType, body: Uint8Array): string {
    return createHash(this.checkout.objectFormat).update(`${type} ${body.length}\0`).update(body).digest('hex');
  }

  store(type: ObjectType, body: Uint8Array): string {
    const id = this.idOf(type, body);
    if (!this.freshen(id)) replaceFile(this.fileOf(id), deflateSync(withHeader(type, body), { level: 1 }));
    return id;
  }

  /** Like `store`, for a file of any size: it is compressed off the main thread. */
  async storeFile(body: Uint8Array): Promise<string> {
    const id = this.idOf('blob', body);
    if (body.length > 65_536 && !this.freshen(id)) replaceFile(this.fileOf(id), await promisify(deflate)(withHeader('blob', body), { level: 1 }));
    return body.length > 65_536 ? id : this.store('blob', body);
  }

  /** Commits for our own use are dated by the hour, so that the same one is written only once. */
  commit(tree: string, parent: string | undefined, message: string, time = Date.now() - (Date.now() % 3_600_000)): string {
    const who = `Fanout <fanout@localhost> ${Math.floor(time / 1000)} +0000`;
    return this.store('commit', Buffer.from(`tree ${tree}\n${parent ? `parent ${parent}\n` : ''}author ${who}\ncommitter ${who}\n\n${message}\n`));
  }

  /** Commits the change from `base` to `tree` under `refs/fanout/<run>/<name>`. It depends on no commit of the user's. */
  keep(run: string, name: string, base: string, tree: string): void {
    replaceFile(path.join(this.refsOf(run), name), `${this.commit(tree, this.commit(base, undefined, 'Base'), name)}\n`);
  }

  /** Copies what these trees borrow, except what `pinned` trees hold, so that they survive when the user amends and prunes. */
  async pin(trees: string[], pinned: string[] = []): Promise<void> {
    fs.mkdirSync(path.join(this.folder, 'objects', 'pack'), { recursive: true });
    const input = [...trees, ...pinned.map((tree) => `^${tree}`), ''].join('\n');
    await this.git.run(['pack-objects', '--quiet', '--revs', '--window=0', path.join(this.folder, 'objects', 'pack', 'pack')], { input });
  }

  forget(run: string): Promise<void> {
    return removeTree(this.refsOf(run));
  }

  /** Drops objects that no ref holds, unless they are newer than `age`. It also undoes `pin`. */
  async collectGarbage(age: string): Promise<void> {
    await this.git.run(['gc', '--quiet', `--prune=${age}`]);
  }

  /** The content of each object. */
  async read(ids: string[]): Promise<Map<string, Buffer>> {
    const bodies = new Map([...new Set(ids)].map((id, index) => [id, index < MOST_LOOSE ? this.loose(id)?.body : undefined]));
    const rest = [...bodies.keys()].filter((id) => !bodies.get(id));
    for (const [index, object] of (await this.objects(rest)).entries()) {
      if (!object) throw new Error(`The git object ${rest[index]} is missing.`);
      bodies.set(rest[index] as string, object.body);
    }
    return bodies as Map<string, Buffer>;
  }

  /** A small object that was stored here lately, read without a process. */
  loose(id: string): { type: string; body: Buffer } | undefined {
    try {
      if ((fs.statSync(this.fileOf(id), { throwIfNoEntry: false })?.size ?? Infinity) > 65_536) return undefined;
      const bytes = inflateSync(fs.readFileSync(this.fileOf(id)), { maxOutputLength: 1_000_000 });
      return { type: bytes.toString('latin1', 0, bytes.indexOf(32)), body: bytes.subarray(bytes.indexOf(0) + 1) };
    } catch {
      // Git reads what is larger, and says what is wrong with what is damaged.
      return undefined;
    }
  }

  /**
   * The content of each tree object. If one takes a process, that also reads the folders that `ahead` names, as `<tree>:<path>`.
   * Callers take turns, so siblings that ask for the same ones share that process.
   */
  trees(ids: string[], ahead: () => RawPath[] = () => []): Promise<Map<string, Buffer>> {
    return this.reading.run(async () => {
      const bodies = new Map([...new Set(ids)].map((id, index) => [id, this.known.get(id) ?? (index < MOST_LOOSE ? this.loose(id)?.body : undefined)]));
      const rest = [...bodies.keys()].filter((id) => !bodies.get(id));
      if (!rest.length) return bodies as Map<string, Buffer>;
      if (this.known.size > MOST_KNOWN) this.known.clear();
      await paced(await this.objects([...rest, ...ahead()]), (object) => object?.type === 'tree' && this.known.set(this.idOf('tree', object.body), object.body));
      for (const id of rest) {
        if (!this.known.has(id)) throw new Error(`The git tree ${id} is missing.`);
        bodies.set(id, this.known.get(id));
      }
      return bodies as Map<string, Buffer>;
    });
  }

  /** The id of each folder of a tree by its path, from `.` down. Siblings that ask for the same tree share one process. */
  folders(tree: string): Promise<Map<RawPath, string>> {
    return this.reading.run(async () => {
      if (this.lastListed?.tree === tree) return this.lastListed.folders;
      const folders = new Map([['.', tree]]);
      await paced(await this.git.paths(['ls-tree', '-r', '-d', '-z', tree]), (row) => {
        const [, id, raw] = /^\d+ tree (\w+)\t(.*)/s.exec(row) ?? [];
        if (id && raw) folders.set(raw, id);
      });
      return (this.lastListed = { tree, folders }).folders;
    });
  }

  private async objects(names: RawPath[]): Promise<({ type: string; body: Buffer } | undefined)[]> {
    if (!names.length) return [];
    const output = await this.git.run(['cat-file', '--batch', '-z'], { input: joinZ(names) });
    let position = 0;
    return names.map((name) => {
      const missing = `${name} missing\n`;
      if (output.toString('latin1', position, position + missing.length) === missing) return void (position += missing.length);
      const start = output.indexOf(10, position) + 1;
      const [, type = '', size] = output.toString('latin1', position, start).split(' ');
      position = start + Number(size) + 1;
      return { type, body: output.subarray(start, position - 1) };
    });
  }

  /** Whether the object is here. As git does, this marks it as new, so that a collection under way spares it. */
  private freshen(id: string): boolean {
    if (!fs.statSync(this.fileOf(id), { throwIfNoEntry: false })?.size) return false;
    fs.utimesSync(this.fileOf(id), new Date(), new Date());
    return true;
  }

  private fileOf(id: string): string {
    return path.join(this.folder, 'objects', id.slice(0, 2), id.slice(2));
  }

  private refsOf(run: string): string {
    return path.join(this.folder, 'refs', 'fanout', run);
  }
}

const withHeader = (type: ObjectType, body: Uint8Array) => Buffer.concat([Buffer.from(`${type} ${body.length}\0`), body]);

function objectFolders(folder: string, depth = 0): string[] {
  const alternates = depth < 5 ? (readText(path.join(folder, 'info', 'alternates')) ?? '').split('\n').filter((line) => /^[^#]/.test(line)) : [];
  return [folder, ...alternates.flatMap((line) => objectFolders(path.resolve(folder, line), depth + 1))];
}

/** Worktrees are on the state folder's disk. Ignoring case where that does not, git would take a file renamed only in case for deleted. */
function configFor(checkout: Checkout, diskIgnoresCase: boolean): string {
  const sha256 = checkout.objectFormat === 'sha256';
  return `[core]
	repositoryFormatVersion = ${sha256 ? 1 : 0}
	bare = true
	fileMode = ${checkout.flag('filemode', true)}
	symlinks = ${checkout.flag('symlinks', true)}
	ignoreCase = ${diskIgnoresCase && checkout.flag('ignorecase', false)}
	precomposeUnicode = ${checkout.flag('precomposeunicode', false)}
	autocrlf = false
	longPaths = true
	quotePath = false
	fsmonitor = false
	hooksPath = /dev/null
	excludesFile = /dev/null
	attributesFile = /dev/null
[gc]
	auto = 0
	packRefs = false
	writeCommitGraph = false
[repack]
	writeBitmaps = false
[merge]
	conflictStyle = zdiff3
[advice]
	statusHints = false
${sha256 ? '[extensions]\n\tobjectFormat = sha256\n' : ''}`;
}
