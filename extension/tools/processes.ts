import { spawn, type ChildProcess } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { constants } from 'node:os';
import type { Readable, Writable } from 'node:stream';
import treeKill from 'tree-kill';
import { errorCode, messageOf, Problem } from '../protocol/problem';
import { findProgram } from '../system/programs';
import type { Environment } from './environment';

export interface Launch {
  /** The program, then its arguments. */
  argv: string[];
  cwd: string;
  environment: Environment;
  onOutput: (chunk: Buffer) => void;
  /** Takes the process's input and output, to talk to it. `onOutput` then gets only its errors. */
  connect?: (input: Writable, output: Readable) => void;
  /** In place of Node's own. */
  spawn?: typeof spawn;
}

export interface Running {
  /** The exit status, once the command and whatever it left behind have ended. */
  ended: Promise<number>;
  /** Ends the command and its descendants. `ended` tells when that is done. */
  kill(): void;
}

/** How long to wait for the output to close after the command has exited. A daemon that got away can hold it open for ever. */
const DRAIN_MS = 500;

export function sendKill(pid: number): void {
  try {
    process.kill(pid, 'SIGKILL');
  } catch {
    // It has ended already.
  }
}

function cannotStart(error: unknown): Problem {
  if (errorCode(error) === 'E2BIG') return new Problem('failed', 'The command is too long. Put it in a file and run that.');
  return new Problem('failed', `The command could not start: ${messageOf(error)}`);
}

/** Starts a process in a session of its own, with no input unless it is connected, and with `extraPipes` descriptors from 3 on. */
export function startProcess({ argv: [program = '', ...args], cwd, environment, onOutput, connect, spawn: start = spawn }: Launch, extraPipes = 0): { child: ChildProcess; ended: Promise<number> } {
  let child: ChildProcess;
  try {
    const pipes = Array<'pipe'>(2 + extraPipes).fill('pipe');
    child = start(program, args, { cwd, env: environment, stdio: [connect ? 'pipe' : 'ignore', ...pipes], detached: process.platform !== 'win32', windowsHide: true });
  } catch (error) {
    throw cannotStart(error);
  }
  if (connect && child.stdin && child.stdout) connect(child.stdin, child.stdout);
  else child.stdout?.on('data', onOutput);
  child.stderr?.on('data', onOutput);
  const ended = new Promise<number>((resolve, reject) => {
    let draining: NodeJS.Timeout | undefined;
    child.once('error', (error) => reject(cannotStart(error)));
    child.once('exit', () => {
      // The immediate lets output that is already waiting be read first, if the host was too busy to.
      draining = setTimeout(() => setImmediate(() => child.stdio.forEach((stream) => stream?.destroy())), DRAIN_MS);
    });
    child.once('close', (code, signal) => {
      clearTimeout(draining);
      resolve(code ?? 128 + (signal ? constants.signals[signal] : 0));
    });
  });
  return { child, ended };
}

export const hasExited = (child: ChildProcess): boolean => child.exitCode !== null || child.signalCode !== null;

/** Linux lists each thread's children, so no `ps` is needed, which slim systems lack. */
function descendantsOf(pid: number): number[] {
  try {
    const children = readdirSync(`/proc/${pid}/task`).flatMap((thread) => readFileSync(`/proc/${pid}/task/${thread}/children`, 'latin1').match(/\d+/g) ?? []).map(Number);
    return children.flatMap((child) => [child, ...descendantsOf(child)]);
  } catch {
    return [];
  }
}

/** Ends a live process and the descendants that can be found through it. tree-kill would crash the host if its `ps` or `pgrep` were missing. */
export function killTree(pid: number): Promise<void> {
  if (process.platform === 'win32' || findProgram(process.platform === 'darwin' ? 'pgrep' : 'ps')) return new Promise((resolve) => treeKill(pid, 'SIGKILL', () => resolve()));
  [pid, ...descendantsOf(pid)].forEach(sendKill);
  return Promise.resolve();
}

/** Runs a command with no sandbox. The process group holds its orphans, and the tree holds descendants that left the group. */
export function startUnconfined(launch: Launch): Running {
  const { child, ended } = startProcess(launch);
  const { pid } = child;
  let killing: Promise<void> | undefined;
  const killGroup = (): void => {
    // Windows has no groups. Should taskkill have failed there, the command at least is ended.
    if (process.platform === 'win32') child.kill();
    else if (pid !== undefined) sendKill(-pid);
  };
  child.once('exit', killGroup);
  return {
    ended: ended.finally(() => killing),
    kill() {
      if (pid === undefined || hasExited(child)) return;
      // The tree goes first: once a parent is dead, its children cannot be found through it.
      killing ??= killTree(pid).then(killGroup);
    },
  };
}
