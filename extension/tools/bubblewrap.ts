import { execFile, spawn } from 'node:child_process';
import { readlink } from 'node:fs/promises';
import type { Readable, Writable } from 'node:stream';
import { findProgram } from '../system/programs';
import { withPrivateCaches } from './environment';
import { mountsFor } from './mounts';
import { hasExited, sendKill, startProcess, type Launch, type Running } from './processes';
import { restarting } from './restart';
import type { Confinement, Sandbox } from './sandbox';

const ISOLATION = [
  ...['--unshare-pid', '--as-pid-1', '--unshare-ipc', '--die-with-parent', '--new-session', '--cap-drop', 'ALL'],
  ...['--ro-bind', '/', '/', '--dev', '/dev', '--proc', '/proc'],
];

/**
 * The sandbox's first process. bubblewrap waits for it, and the kernel lets it end only after every other process in
 * the sandbox has. bubblewrap's own first process is not waited for, so a command's descendants could outlast the call.
 */
const INIT = ['/bin/sh', '-c', '"$@"; exit', 'sh'];

const INFO = 3;
const PROBE_MS = 20_000;

const succeeds = ([program = '', ...args]: string[]): Promise<boolean> =>
  new Promise((resolve) => execFile(program, args, { env: {}, timeout: PROBE_MS, killSignal: 'SIGKILL' }, (error) => resolve(!error)));

/** The host's id for the sandbox's first process, from `--info-fd`. Undefined if bubblewrap failed before starting it. */
function firstProcess(info: Readable | undefined): Promise<number | undefined> {
  return new Promise((resolve) => {
    let text = '';
    if (!info) resolve(undefined);
    info?.on('error', () => resolve(undefined)).on('close', () => resolve(undefined));
    info?.on('data', (chunk: Buffer) => {
      const pid = /"child-pid": (\d+)\D/.exec((text += chunk.toString()))?.[1];
      if (pid) resolve(Number(pid));
    });
  });
}

interface Loopback {
  /** Put before a command line to run it in the namespace. Undefined where it cannot be entered. */
  enter: string[] | undefined;
  close(): Promise<void>;
}

/** Holds a network namespace open with a process that ends when its input does, as it will if the host dies. */
async function holdLoopback(bwrap: string, nsenter: string): Promise<Loopback> {
  const args = ['--unshare-net', '--cap-drop', 'ALL', '--ro-bind', '/', '/', '--info-fd', String(INFO), '/bin/sh', '-c', 'echo; read _'];
  const holder = spawn(bwrap, args, { cwd: '/', env: {}, stdio: ['pipe', 'pipe', 'ignore', 'pipe'], detached: true });
  const ended = new Promise<void>((resolve) => holder.on('error', () => resolve()).on('close', () => resolve()));
  // Its first output shows that the interface is up.
  const ready = new Promise((resolve) => holder.stdout?.on('data', resolve));
  const close = (): Promise<void> => {
    holder.stdin?.destroy();
    return ended;
  };
  const [pid] = await Promise.all([firstProcess(holder.stdio[INFO] as Readable), Promise.race([ready, ended])]);
  if (pid === undefined) return { enter: undefined, close };
  const [ours, theirs] = await Promise.all(['self', pid].map((id) => readlink(`/proc/${id}/ns/user`).catch(() => undefined)));
  // For anyone but root, the network namespace belongs to a user namespace, which must be entered with it.
  const enter = [nsenter, '--target', String(pid), '--net', ...(ours === theirs ? [] : ['--user', '--preserve-credentials']), '--'];
  const works = await succeeds([...enter, bwrap, ...ISOLATION, ...INIT]);
  return {
    get enter() {
      return works && !hasExited(holder) ? enter : undefined;
    },
    close,
  };
}

class Bubblewrap implements Sandbox {
  private sharing: Promise<void> | undefined;
  private loopback: Loopback | undefined;

  constructor(private readonly bwrap: string, private readonly nsenter: string | undefined) {}

  start(launch: Launch, confinement: Confinement): Running {
    // A process that is spoken to has its streams handed over once, so whoever speaks to it starts it again.
    return launch.connect ? this.startOnce(launch, confinement) : restarting((each) => this.startOnce(each, confinement), launch, confinement.place.checkout);
  }

  private startOnce(launch: Launch, confinement: Confinement): Running {
    const { args, texts } = mountsFor(confinement, INFO + 1);
    const enter = confinement.network ? [] : this.loopback?.enter;
    const sandbox = [this.bwrap, ...(enter ? [] : ['--unshare-net']), ...ISOLATION, ...args, '--chdir', confinement.guest?.cwd ?? launch.cwd, '--info-fd', String(INFO)];
    const environment = { ...withPrivateCaches(launch.environment, confinement.place.cache), TMPDIR: '/tmp', TMP: '/tmp', TEMP: '/tmp' };
    const { child, ended } = startProcess({ ...launch, argv: [...(enter ?? []), ...sandbox, '--', ...INIT, ...launch.argv], environment }, 1 + texts.length);
    // If bubblewrap fails before reading one, its exit status and message say why.
    texts.forEach((text, index) => (child.stdio[INFO + 1 + index] as Writable | undefined)?.on('error', () => undefined).end(text));
    const first = firstProcess(child.stdio[INFO] as Readable | undefined);
    return {
      ended,
      kill: () => void first.then((pid) => (pid === undefined || hasExited(child) ? child.kill('SIGKILL') : sendKill(pid))),
    };
  }

  async shareLoopback(): Promise<void> {
    if (!this.nsenter) return;
    await (this.sharing ??= holdLoopback(this.bwrap, this.nsenter).then((loopback) => void (this.loopback = loopback)));
  }

  async close(): Promise<void> {
    await this.sharing;
    await this.loopback?.close();
  }
}

/** Being installed is not enough: containers and some distributions forbid the namespaces that bubblewrap needs. */
export async function probeBubblewrap(): Promise<(() => Sandbox) | undefined> {
  const bwrap = findProgram('bwrap');
  if (!bwrap || !(await succeeds([bwrap, '--unshare-net', ...ISOLATION, ...INIT]))) return undefined;
  const nsenter = findProgram('nsenter');
  return () => new Bubblewrap(bwrap, nsenter);
}
