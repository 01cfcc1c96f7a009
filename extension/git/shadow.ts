import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { deflateSync } from 'node:zlib';
import { readText, removeTree, replaceFile } from '../store/files';
import type { Checkout } from './checkout';
import { Git } from './git';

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

  constructor(readonly checkout: Checkout, stateFolder: string) {
    this.folder = path.join(stateFolder, 'shadow.git');
    this.git = Git.shadow(this.folder);
    this.borrowed = objectFolders(path.join(checkout.commonFolder, 'objects'));
    fs.mkdirSync(path.join(this.folder, 'refs'), { recursive: true });
    const files = {
      HEAD: 'ref: refs/heads/fanout\n',
      config: configFor(checkout),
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
  idOf(type: 'blob' | 'commit', body: Uint8Array): string {
    return createHash(this.checkout.objectFormat).update(`${type} ${body.length}\0`).update(body).digest('hex');
  }

  store(type: 'blob' | 'commit', body: Uint8Array): string {
    const id = this.idOf(type, body);
    const file = path.join(this.folder, 'objects', id.slice(0, 2), id.slice(2));
    replaceFile(file, deflateSync(Buffer.concat([Buffer.from(`${type} ${body.length}\0`), body]), { level: 1 }));
    return id;
  }

  commit(tree: string, parent: string | undefined, message: string): string {
    const who = `Fanout <fanout@localhost> ${Math.floor(Date.now() / 1000)} +0000`;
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
    const unique = [...new Set(ids)];
    const objects = new Map<string, Buffer>();
    if (!unique.length) return objects;
    const output = await this.git.run(['cat-file', '--batch'], { input: `${unique.join('\n')}\n` });
    let position = 0;
    for (const id of unique) {
      const start = output.indexOf(10, position) + 1;
      const size = Number(output.toString('latin1', position, start).split(' ')[2]);
      if (Number.isNaN(size)) throw new Error(`The git object ${id} is missing.`);
      objects.set(id, output.subarray(start, start + size));
      position = start + size + 1;
    }
    return objects;
  }

  private refsOf(run: string): string {
    return path.join(this.folder, 'refs', 'fanout', run);
  }
}

function objectFolders(folder: string, depth = 0): string[] {
  const alternates = depth < 5 ? (readText(path.join(folder, 'info', 'alternates')) ?? '').split('\n').filter((line) => /^[^#]/.test(line)) : [];
  return [folder, ...alternates.flatMap((line) => objectFolders(path.resolve(folder, line), depth + 1))];
}

function configFor(checkout: Checkout): string {
  const sha256 = checkout.objectFormat === 'sha256';
  return `[core]
	repositoryFormatVersion = ${sha256 ? 1 : 0}
	bare = true
	fileMode = ${checkout.flag('filemode', true)}
	symlinks = ${checkout.flag('symlinks', true)}
	ignoreCase = ${checkout.flag('ignorecase', false)}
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
