import { constants } from 'node:fs';
import { type FileHandle, mkdir, open } from 'node:fs/promises';
import path from 'node:path';
import { errorCode } from '../protocol/problem';

/** A pipe would block its opening. */
const NO_LINK = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK;

/**
 * Linux only. Gives `action` a path to `file` that stays within `base` even if a running agent swaps in a link meanwhile, by opening
 * each part in turn without following one. For writing, missing folders are made, and the file is to be replaced by a rename.
 */
export async function pinned<T>(base: string, file: string, purpose: 'read' | 'write', action: (path: string) => Promise<T>): Promise<T> {
  const parts = path.relative(base, file).split(path.sep);
  const name = purpose === 'write' ? parts.pop() : undefined;
  const handles: FileHandle[] = [];
  try {
    let at = base;
    for (const part of parts) {
      if (purpose === 'write') {
        await mkdir(`${at}/${part}`).catch((error: unknown) => {
          if (errorCode(error) !== 'EEXIST') throw error;
        });
      }
      const handle = await open(`${at}/${part}`, NO_LINK);
      handles.push(handle);
      at = `/proc/self/fd/${handle.fd}`;
    }
    return await action(name === undefined ? at : `${at}/${name}`);
  } finally {
    await Promise.all(handles.map((handle) => handle.close()));
  }
}
