import { createHash } from 'node:crypto';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { removeTree, walk } from '../store/files';
import { within } from '../system/paths';
import type { Checkout, Listing } from './checkout';
import { copyTree } from './copy';
import { isWithin, toRaw } from './git';

/** Ignored paths that hold installed dependencies. Build outputs are not among them: a copy would run the user's build. */
const DEPENDENCIES = /(^|\/)(node_modules|bower_components|vendor|vendor\/bundle|Pods|\.yarn\/(cache|unplugged|install-state\.gz)|\.pnp\.c?js|\.pnp\.loader\.mjs)$/;

/** By byte order mark. */
const UTF_16: Partial<Record<string, string>> = { fffe: 'utf-16le', feff: 'utf-16be' };

/** The ignored files that a worktree needs in order to run: dependency folders, and what `.worktreeinclude` lists. */
export class Supplies {
  private listed?: Promise<string[]>;
  private readonly prints = new Map<string, Promise<string>>();

  constructor(private readonly checkout: Checkout, private readonly submodules: Listing['submodules']) {}

  /** Paths from the root, none inside another. */
  list(): Promise<string[]> {
    return (this.listed ??= this.find());
  }

  /** Changes whenever the user's copy does. */
  printOf(supply: string): Promise<string> {
    let print = this.prints.get(supply);
    if (!print) this.prints.set(supply, (print = fingerprint(this.sourceOf(supply))));
    return print;
  }

  /** A private copy under `root`, in which nothing leads back to the user's checkout. */
  async copy(supply: string, root: string): Promise<void> {
    const [from, to] = [this.sourceOf(supply), path.join(root, supply)];
    await copyTree(from, to);
    const checkout = this.checkout.root;
    const python = isVirtualEnvironment(to);
    await walk(to, (file, stats) => {
      if (stats.isSymbolicLink()) {
        const target = fs.readlinkSync(file);
        const original = path.resolve(path.dirname(from + file.slice(to.length)), target);
        const inside = within(checkout, original);
        // An absolute link into the checkout would lead to the user's code, and a relative one out of it to nothing.
        if (inside !== path.isAbsolute(target) || (!inside && within(from, original))) return;
        fs.unlinkSync(file);
        fs.symlinkSync(inside ? root + original.slice(checkout.length) : original, file, 'junction');
      } else if (stats.isFile() && stats.size < 1e6 && namesLocations(file, python)) {
        const bytes = fs.readFileSync(file);
        if (bytes.includes(checkout) && !bytes.includes(0)) fs.writeFileSync(file, bytes.toString().replaceAll(checkout, () => root));
      }
    });
  }

  private sourceOf(supply: string): string {
    return fs.realpathSync.native(path.join(this.checkout.root, supply));
  }

  private async find(): Promise<string[]> {
    const { checkout } = this;
    const prefixes = ['', ...this.submodules.filter(({ present }) => present).map((submodule) => `${submodule.path}/`)];
    const [ignored, included] = await Promise.all([
      Promise.all(prefixes.map((prefix) => checkout.matching('--exclude-standard', prefix))).then((lists) => lists.flat()),
      includedIn(checkout),
    ]);
    const wanted = [
      ...ignored.filter((file) => holdsDependencies(checkout.root, file) || included.some((folder) => isWithin(file, folder))),
      ...included.filter((file) => ignored.some((folder) => isWithin(file, folder))),
    ].filter((file) => fs.existsSync(path.join(checkout.root, file)));
    return [...new Set(wanted)].filter((file) => !wanted.some((other) => other !== file && isWithin(file, other)));
  }
}

/** What `.worktreeinclude` matches. Git reads neither UTF-16 nor bare CR line ends, so it is given a copy without them. */
async function includedIn(checkout: Checkout): Promise<string[]> {
  const file = path.join(checkout.root, '.worktreeinclude');
  if (!fs.existsSync(file) || !fs.statSync(file).isFile()) return [];
  const bytes = fs.readFileSync(file);
  const utf16 = UTF_16[bytes.toString('hex', 0, 2)];
  const rules = utf16 ? toRaw(new TextDecoder(utf16).decode(bytes)) : bytes.toString('latin1');
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'fanout-'));
  try {
    fs.writeFileSync(path.join(folder, 'rules'), rules.replace(/\r\n?/g, '\n'), 'latin1');
    return await checkout.matching(`--exclude-from=${path.join(folder, 'rules')}`);
  } finally {
    await removeTree(folder);
  }
}

const isVirtualEnvironment = (folder: string) => fs.existsSync(path.join(folder, 'pyvenv.cfg'));

export const holdsDependencies = (root: string, file: string): boolean => DEPENDENCIES.test(file) || isVirtualEnvironment(path.join(root, file));

/** Launchers, and the files through which an editable Python install finds its source. */
function namesLocations(file: string, python: boolean): boolean {
  const folder = path.basename(path.dirname(file));
  return folder === '.bin' || (python && (folder === 'bin' || folder === 'Scripts' || /\.(pth|egg-link)$|^_*editable.*\.py$|^pyvenv\.cfg$/.test(path.basename(file))));
}

/** Changes when anything below `root` is added, removed or written, and not when `root` is moved. */
export async function fingerprint(root: string): Promise<string> {
  const hash = createHash('sha1');
  await walk(root, (file, stats) => {
    const time = stats.isDirectory() ? stats.mode : file === root ? stats.mtimeMs : stats.ctimeMs;
    hash.update(`${file.slice(root.length)}\0${stats.isDirectory() ? 0 : stats.size}:${time}\0`);
  });
  return hash.digest('hex');
}
