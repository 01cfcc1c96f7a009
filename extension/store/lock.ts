import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { errorCode, Problem } from '../protocol/problem';
import { ifPresent } from './files';

export type Release = () => void;

/** Tells a process from a later one with the same id, where the system can. Undefined when it is gone. */
function birthOf(pid: number): string | undefined {
  if (process.platform === 'linux') {
    const fields = ifPresent(() => fs.readFileSync(`/proc/${pid}/stat`, 'latin1'))?.split(') ').at(-1)?.split(' ');
    return fields?.[0] === 'Z' ? undefined : fields?.[19];
  }
  try {
    process.kill(pid, 0);
    return '0';
  } catch (error) {
    return errorCode(error) === 'EPERM' ? '0' : undefined;
  }
}

/** Only Linux tells when a process began. Elsewhere, the id in a claim from before a restart may well be another process's. */
function predatesBoot(claim: string): boolean {
  return process.platform !== 'linux' && (fs.statSync(claim, { throwIfNoEntry: false })?.mtimeMs ?? Infinity) < Date.now() - os.uptime() * 1000;
}

function liveClaims(folder: string): string[] {
  return (ifPresent(() => fs.readdirSync(folder)) ?? []).filter((claim) => {
    const [pid, birth] = claim.split('-');
    if (birth !== undefined && birthOf(Number(pid)) === birth && !predatesBoot(path.join(folder, claim))) return true;
    fs.rmSync(path.join(folder, claim), { force: true });
    return false;
  });
}

export const isLocked = (folder: string): boolean => liveClaims(folder).length > 0;

/**
 * Each contender leaves a claim of its own in `folder`, and holds the lock if it then sees no other live claim.
 * As no two claims share a name, a dead owner's is removed at once and without a race.
 */
export function tryLock(folder: string): Release | undefined {
  const claim = `${process.pid}-${birthOf(process.pid)}-${randomBytes(4).toString('hex')}`;
  const release = () => fs.rmSync(path.join(folder, claim), { force: true });
  fs.mkdirSync(folder, { recursive: true });
  fs.writeFileSync(path.join(folder, claim), '');
  if (liveClaims(folder).every((other) => other === claim)) return release;
  release();
  return undefined;
}

/** A holder may be suspended for hours, so waiting ends with `signal`. It goes on a little longer, as stopping has its own work to record. */
export async function withLock<T>(folder: string, action: () => Promise<T>, signal?: AbortSignal): Promise<T> {
  let release;
  for (let grace = 100; !(release = tryLock(folder)); await sleep(5 + Math.random() * 25)) if (signal?.aborted && !grace--) throw signal.reason;
  try {
    return await action();
  } finally {
    release();
  }
}

/** For a lock that is only ever held across a few synchronous file operations. */
export function withBriefLock<T>(folder: string, action: () => T): T {
  let release;
  for (let tries = 0; !(release = tryLock(folder)); tries++) {
    if (tries > 500) throw new Problem('failed', `Another Fanout process is holding the lock ${folder}. Try again.`);
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1 + Math.random() * 6);
  }
  try {
    return action();
  } finally {
    release();
  }
}
