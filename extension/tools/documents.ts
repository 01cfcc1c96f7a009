import type { Stats } from 'node:fs';
import { readFile, stat } from 'node:fs/promises';
import type { Buffers } from '../protocol/buffers';
import { errorCode, Problem } from '../protocol/problem';
import { writeAtomically } from './atomic';
import type { Located } from './paths';

/** The largest file that the file tools load, in bytes. */
export const FILE_LIMIT = 10_000_000;

/** A file as the user sees it: the editor's unsaved text if there is any, else what is on disk. */
export interface Document {
  /** Undefined if there is no such file. */
  size: number | undefined;
  read(): Promise<Buffer>;
  write(bytes: Buffer): Promise<void>;
}

export const missing = (name: string): Problem => new Problem('failed', `${name} does not exist. Use glob to find the right path.`);

/** Undefined if nothing is there. Refuses pipes, sockets and devices, since opening one can block for ever. */
export async function inspect({ absolute, name }: Located): Promise<Stats | undefined> {
  const stats = await stat(absolute).catch((error: unknown) => {
    if (errorCode(error) === 'ENOTDIR') throw new Problem('failed', `${name} has a file where it needs a folder.`);
    if (errorCode(error) !== 'ENOENT') throw error;
    return undefined;
  });
  if (stats && !stats.isFile() && !stats.isDirectory()) throw new Problem('refused', `${name} is a pipe, socket or device, not a regular file.`);
  return stats;
}

export async function openDocument(file: Located, buffers: Buffers | undefined): Promise<Document> {
  const unsaved = (await buffers?.unsaved())?.get(file.absolute);
  if (buffers && unsaved) {
    return {
      size: unsaved.length,
      read: () => Promise.resolve(Buffer.from(unsaved)),
      async write(bytes) {
        if (await buffers.replace(file.absolute, unsaved, bytes)) return;
        throw new Problem('failed', `The user has just typed in ${file.name}, so nothing was written. Read it and try again.`);
      },
    };
  }
  const stats = await inspect(file);
  if (stats?.isDirectory()) throw new Problem('failed', `${file.name} is a folder. Use glob to list its files.`);
  return {
    size: stats?.size,
    async read() {
      if (!stats) throw missing(file.name);
      if (stats.size <= FILE_LIMIT) return readFile(file.absolute);
      throw new Problem('refused', `${file.name} has ${stats.size} bytes, over the limit of ${FILE_LIMIT / 1e6} MB. Use grep, or sed through bash.`);
    },
    write: (bytes) => writeAtomically(file.absolute, bytes, stats && stats.mode & 0o7777),
  };
}
