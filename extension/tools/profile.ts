import { dirname, join } from 'node:path/posix';
import type { Confinement } from './sandbox';

/** No keychain, pasteboard, Apple events or Launch Services: through those, a command could act outside the sandbox. */
const BASE = `(version 1)
(deny default)
(allow process-fork process-exec)
(allow signal (target same-sandbox))
(allow process-info* (target same-sandbox))
(allow file-read*)
(allow file-map-executable)
(allow file-write-data file-ioctl (literal "/dev/null") (literal "/dev/zero") (literal "/dev/dtracehelper") (subpath "/dev/fd"))
(allow ipc-posix-sem ipc-posix-shm)
(allow sysctl-read
  (sysctl-name-prefix "hw.") (sysctl-name-prefix "machdep.cpu.") (sysctl-name-prefix "vm.") (sysctl-name-prefix "net.routetable.")
  (sysctl-name-prefix "kern.os") (sysctl-name-prefix "kern.max") (sysctl-name-prefix "kern.proc.pid.") (sysctl-name-prefix "kern.proc.pgrp.")
  (sysctl-name "kern.argmax") (sysctl-name "kern.boottime") (sysctl-name "kern.hostname") (sysctl-name "kern.ngroups") (sysctl-name "kern.version")
  (sysctl-name "kern.usrstack64") (sysctl-name "kern.secure_kernel") (sysctl-name "kern.ipc.somaxconn") (sysctl-name "sysctl.proc_translated"))
(allow mach-lookup
  (global-name "com.apple.system.opendirectoryd.libinfo") (global-name "com.apple.system.opendirectoryd.membership")
  (global-name "com.apple.system.notification_center") (global-name "com.apple.system.logger") (global-name "com.apple.logd")
  (global-name "com.apple.bsd.dirhelper") (global-name "com.apple.FSEvents"))
(allow system-socket (socket-domain AF_UNIX))`;

/** An outbound rule must test the remote end: every connection has a local one. */
const LOOPBACK = `(allow network-bind network-inbound (local ip "localhost:*"))
(allow network-outbound (remote ip "localhost:*"))`;

const NETWORK = `(allow network-bind network-inbound (local ip "*:*"))
(allow network-outbound (remote ip "*:*") (remote unix-socket (literal "/private/var/run/mDNSResponder")))
(allow system-socket (require-all (socket-domain AF_SYSTEM) (socket-protocol 2)))
(allow mach-lookup
  (global-name "com.apple.dnssd.service") (global-name "com.apple.networkd") (global-name "com.apple.trustd.agent")
  (global-name "com.apple.SystemConfiguration.configd") (global-name "com.apple.SystemConfiguration.DNSConfiguration"))`;

type Access = 'hidden' | 'readable' | 'writable';

const RULES: Record<Access, (filter: string) => string> = {
  hidden: (filter) => `(deny file-read* file-write* ${filter})`,
  readable: (filter) => `(allow file-read* ${filter})\n(deny file-write* ${filter})`,
  writable: (filter) => `(allow file-read* file-write* ${filter})`,
};

const ancestors = (path: string): string[] => (dirname(path) === path ? [] : [dirname(path), ...ancestors(dirname(path))]);

/** The arguments of macOS's `sandbox-exec`, up to the command. Paths are parameters, so none can change the profile's meaning. */
export function profileArguments({ place, writable, network }: Confinement, secrets: string[]): string[] {
  const access = new Map<string, Access>([
    ...[...secrets, place.home].map((path) => [path, 'hidden'] as const),
    [place.checkout, 'readable'],
    [place.root, writable ? 'writable' : 'readable'],
    [place.temp, 'writable'],
    [place.cache, 'writable'],
    ...[join(place.root, '.git'), ...place.gitFolders].map((path) => [path, 'readable'] as const),
  ]);
  const parameters: string[] = [];
  const filter = (kind: 'subpath' | 'literal', path: string): string => {
    if (!parameters.includes(path)) parameters.push(path);
    return `(${kind} (param "P${parameters.indexOf(path)}"))`;
  };
  const literals = (paths: string[]): string => [...new Set(paths)].map((path) => filter('literal', path)).join(' ');
  // The last rule that matches decides, so an inner path follows the one that it lies in.
  const ordered = [...access].sort(([a], [b]) => a.length - b.length);
  const profile = [
    BASE,
    network ? NETWORK : LOOPBACK,
    `(allow network-bind network-inbound (local unix-socket ${filter('subpath', place.temp)}))`,
    `(allow network-outbound (remote unix-socket ${filter('subpath', place.temp)}))`,
    ...ordered.map(([path, kind]) => RULES[kind](filter('subpath', path))),
    // Resolving a path looks at each folder on the way, hidden ones too.
    `(allow file-read-metadata ${literals(ordered.flatMap(([path, kind]) => (kind === 'hidden' ? [] : ancestors(path))))})`,
    // Rules go by path, so renaming a folder would carry what lies in it out of their reach.
    `(deny file-write-unlink ${literals(ordered.flatMap(([path]) => [path, ...ancestors(path)]))})`,
  ].join('\n');
  return ['-p', profile, ...parameters.flatMap((path, index) => ['-D', `P${index}=${path}`]), '--'];
}
