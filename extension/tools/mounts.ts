import { readdirSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import { within } from '../system/paths';
import { searchPath } from '../system/programs';
import { credentials, existing, redactedSettings } from './credentials';
import type { Place } from './place';
import type { Confinement } from './sandbox';

/** Folders where the user's session and the machine's services listen. A socket stays usable under a read-only mount. */
const SOCKET_FOLDERS = ['/run', '/var/run', '/var/tmp', '/var/snap', '/var/lib/lxd', '/var/lib/incus', '/nix/var/nix/daemon-socket', '/mnt/wsl', '/mnt/wslg'];

/** Each mount costs time at every command. */
const MOST_ENTRIES = 200;

/** bubblewrap's arguments for one mount. The last is where it goes. */
type Mount = string[];

const readable = (path: string): Mount => ['--ro-bind-try', path, path];
const writable = (path: string): Mount => ['--bind', path, path];
const empty = (path: string): Mount => ['--tmpfs', path];
const targetOf = (mount: Mount): string => mount.at(-1) ?? '';

/** What commands need from the folders that are masked: the home folder and toolchains can lie in a temp folder. */
function rescued(masked: string[], shown: string[], programFolders: string[]): string[] {
  const isMasked = (path: string): boolean => masked.some((folder) => path.startsWith(`${folder}/`));
  const isInstall = (path: string): boolean => isMasked(path) && !masked.includes(path);
  // A program in `bin` usually needs the `lib` beside it.
  const installOf = (folder: string): string => (/^(\.?bin|shims)$/.test(basename(folder)) && isInstall(dirname(folder)) ? dirname(folder) : folder);
  const wanted = [homedir(), ...programFolders.map((folder) => installOf(resolve(folder)))].filter(isMasked);
  const all = [...new Set([...wanted, ...existing(wanted).map(({ path }) => path).filter(isMasked)])];
  return all.filter((path) => ![...shown, ...all].some((other) => other !== path && within(other, path)));
}

/**
 * Shows the child's files at the checkout's path too. An editable install or a search path that names the checkout
 * would otherwise have a check test the user's code. Entry by entry, since git needs the checkout's own `.git`.
 */
function inPlaceOfCheckout({ root, checkout }: Place): Mount[] {
  if (root === checkout) return [];
  // Where a disk's listings give no kinds, Node looks each name up, and finds one that is not UTF-8 only by its bytes.
  const entries = (folder: string) => readdirSync(Buffer.from(folder), { withFileTypes: true, encoding: 'buffer' });
  const kinds = (folder: string) => new Map(entries(folder).filter((entry) => !entry.isSymbolicLink()).map((entry) => [String(entry.name), entry.isDirectory()]));
  const theirs = kinds(checkout);
  return [...kinds(root)]
    .filter(([name, isFolder]) => name !== '.git' && theirs.get(name) === isFolder)
    .sort(([, a], [, b]) => Number(b) - Number(a))
    .slice(0, MOST_ENTRIES)
    .map(([name]) => ['--ro-bind-try', join(root, name), join(checkout, name)]);
}

/** The file system that a command sees, as arguments, and the `texts` that bubblewrap is to read from descriptors `firstText` and up. */
export function mountsFor({ place, writable: mayWrite, network, guest }: Confinement, firstText: number): { args: string[]; texts: string[] } {
  const sockets = existing([...SOCKET_FOLDERS, tmpdir(), process.env.XDG_RUNTIME_DIR]).map(({ path }) => path);
  const masked = [...new Set(sockets)].filter((path, _, all) => path !== '/tmp' && !['/tmp', ...all].some((other) => path.startsWith(`${other}/`)));
  const settings = redactedSettings();
  const mounts: Mount[] = [
    ...masked.map(empty),
    ['--bind', place.temp, '/tmp'],
    ...rescued(['/tmp', ...sockets], [place.root, place.checkout, place.home, ...(guest?.own ?? [])], [...searchPath(), ...(guest ? [dirname(guest.program)] : [])]).map(readable),
    ...(network ? existing(['/etc/resolv.conf']).map(({ path }) => readable(path)) : []),
    ...credentials().map(({ path, folder }) => (folder ? empty(path) : ['--dev-bind', '/dev/null', path])),
    ...settings.map(({ path }, index) => ['--ro-bind-data', String(firstText + index), path]),
    ...(guest?.own ?? []).map(writable),
    empty(place.home),
    readable(place.checkout),
    ...(mayWrite ? inPlaceOfCheckout(place) : []),
    mayWrite ? writable(place.root) : readable(place.root),
    writable(place.temp),
    writable(place.cache),
    ...[join(place.root, '.git'), ...place.gitFolders, ...(place.guarded ?? [])].map(readable),
    ...(guest ? [[mayWrite ? '--bind' : '--ro-bind', place.root, guest.cwd], ['--ro-bind', join(place.root, '.git'), join(guest.cwd, '.git')]] : []),
  ];
  // Of two mounts on one path the later wins, and an inner mount must follow the one that it lies in.
  const ordered = [...new Map(mounts.map((mount) => [targetOf(mount), mount])).values()].sort((a, b) => targetOf(a).length - targetOf(b).length);
  // On a command line, every user of the machine could read the values.
  const variables = Object.entries(guest?.variables ?? {}).map(([name, value]) => `--setenv\0${name}\0${value}\0`).join('');
  return {
    args: [...ordered.flat(), '--remount-ro', place.home, ...(variables ? ['--args', String(firstText + settings.length)] : [])],
    texts: [...settings.map(({ text }) => text), ...(variables ? [variables] : [])],
  };
}
