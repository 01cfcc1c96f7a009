import fs from 'node:fs';
import path from 'node:path';
import { errorCode, messageOf } from '../protocol/problem';
import { whenFree } from '../system/busy';
import { paced } from '../system/pace';

/** Undefined when what `read` looks for is not there. */
export function ifPresent<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (['ENOENT', 'ENOTDIR', 'ESRCH'].includes(errorCode(error) as string)) return undefined;
    throw error;
  }
}

/** A text file without its byte order mark. */
export const readText = (file: string): string | undefined => ifPresent(() => new TextDecoder().decode(fs.readFileSync(file)));

/** Changes whenever the file is written or replaced. Empty when there is none. */
export function stampOf(file: string): string {
  const stats = fs.statSync(file, { bigint: true, throwIfNoEntry: false });
  return stats ? `${stats.ino}:${stats.size}:${stats.ctimeNs}` : '';
}

/** Readers see the old content or the new, never a part. */
export function replaceFile(file: string, content: string | Uint8Array): void {
  const temp = `${file}.${process.pid}.lock`;
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(temp, content);
  whenFree(() => fs.renameSync(temp, file));
}

/** A small file that is there or not. It is removed before it is written, as overwriting makes some file systems wait for the disk. */
export function setMarker(file: string, content: string | undefined): void {
  fs.rmSync(file, { force: true });
  if (content !== undefined) fs.writeFileSync(file, content);
}

/** Links inside it are removed, not followed. */
export async function removeTree(folder: string): Promise<void> {
  const remove = () => fs.promises.rm(folder, { recursive: true, force: true, maxRetries: 3 });
  await remove().catch(async () => {
    // Some tools, Go among them, make their folders read-only.
    await walk(folder, (file, stats) => stats.isDirectory() && fs.chmodSync(file, 0o700));
    await remove();
  });
}

export const isDiskFull = (error: unknown): boolean => /\bENOSPC\b|\bEDQUOT\b|No space left on device|Disk quota exceeded/.test(messageOf(error));

/** Visits `root` and everything below it, without following links. */
export async function walk(root: string, visit: (file: string, stats: fs.Stats) => void): Promise<void> {
  const pending = [root];
  await paced(pending, (file) => {
    const stats = fs.lstatSync(file, { throwIfNoEntry: false });
    if (stats) visit(file, stats);
    if (stats?.isDirectory()) for (const name of ifPresent(() => fs.readdirSync(file)) ?? []) pending.push(file + path.sep + name);
  });
}

export async function sizeOf(folder: string): Promise<number> {
  let bytes = 0;
  await walk(folder, (_, stats) => (bytes += stats.isFile() ? stats.size : 0));
  return bytes;
}
