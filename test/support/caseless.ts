// A folder on a disk that ignores case, as is usual on macOS and Windows.
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';

/**
 * Serves ZFS from an image until its input ends. ZFS keeps modes and links, which exFAT does not. The daemon's socket
 * is in a /run of its own, and the kernel may not cache names, as it takes each spelling for another file.
 */
const SERVE = `
mount --make-private /run 2>/dev/null || mount --make-private / || exit
mount -t tmpfs none /run && mkdir /run/lock || exit
zfs-fuse --no-daemon --no-kstat-mount --fuse-attr-timeout 0 --fuse-entry-timeout 0 >&2 &
trap "kill -KILL $!; wait" EXIT
until [ -S /run/zfs/zfs_socket ]; do kill -0 $! || exit; sleep 0.05; done
zpool create -o cachefile=none -O casesensitivity=insensitive -m "$1/disk" caseless "$1/image" >&2 || exit
echo ready
read -r`;

const succeeds = (program, ...args) => spawnSync(program, args).status === 0;

/** In the temp folder if that ignores case, or else on a mount, which needs root and zfs-fuse. Undefined where there can be none. */
export async function caselessDisk() {
  const home = fs.realpathSync.native(fs.mkdtempSync(path.join(os.tmpdir(), 'fanout-caseless-')));
  const folder = path.join(home, 'disk');
  const remove = async () => fs.rmSync(home, { recursive: true, force: true });
  fs.mkdirSync(folder);
  if (fs.existsSync(path.join(home, 'DISK'))) return { folder, remove };
  // The mount that the daemon makes in its own namespace reaches ours through this one.
  const possible = fs.existsSync('/dev/fuse') && succeeds('which', 'zfs-fuse') && succeeds('unshare', '--mount', 'true') && succeeds('mount', '--bind', '--make-shared', folder, folder);
  if (!possible) return void (await remove());

  execFileSync('truncate', ['--size=2G', path.join(home, 'image')]);
  const server = spawn('unshare', ['--mount', '--propagation', 'unchanged', 'bash', '-c', SERVE, 'serve', home]);
  let errors = '';
  server.stderr.on('data', (chunk) => (errors += chunk));
  const closed = once(server, 'close');
  const unmount = async () => {
    while (succeeds('umount', '--lazy', folder));
    server.stdin.end();
    await closed;
    await remove();
  };
  if (await Promise.race([once(server.stdout, 'data'), closed.then(() => false)])) return { folder, remove: unmount };
  await unmount();
  throw new Error(`zfs-fuse did not mount its image: ${errors}`);
}
