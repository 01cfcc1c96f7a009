// Where workers keep their projects: `workers/<number>/<project>` in the state folder, with a lock on each number.
import fs from 'node:fs';
import path from 'node:path';
import { ifPresent, removeTree, sizeOf } from '../store/files';
import { type Release, tryLock } from '../store/lock';
import { Id } from './wire';

/** Objects pile up in a project's folder, so an old one is dropped at start and fetched afresh. */
const DEPOT_AGE_MS = 14 * 86_400_000;

const entriesOf = (folder: string, wanted: (name: string) => boolean) => (ifPresent(() => fs.readdirSync(folder)) ?? []).filter(wanted).map((name) => path.join(folder, name));
const projectsIn = (folder: string) => entriesOf(folder, (name) => Id.safeParse(name).success);
const lock = (folder: string) => tryLock(path.join(folder, 'lock'));

/** A folder that no other worker with this state folder is using. */
export async function claimFolder(home: string): Promise<{ folder: string; release: Release }> {
  for (let number = 1; ; number++) {
    const folder = path.join(home, 'workers', String(number));
    fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
    const release = lock(folder);
    if (!release) continue;
    for (const project of projectsIn(folder)) {
      const made = fs.statSync(path.join(project, 'empty'), { throwIfNoEntry: false })?.mtimeMs ?? 0;
      if (Date.now() - made > DEPOT_AGE_MS) await removeTree(project);
    }
    return { folder: fs.realpathSync.native(folder), release };
  }
}

/** Frees what workers that are not running have kept. Undefined if no worker has used this state folder. */
export async function cleanFolders(home: string, dryRun: boolean): Promise<{ projects: number; bytes: number } | undefined> {
  const folders = entriesOf(path.join(home, 'workers'), (name) => /^\d+$/.test(name));
  if (!folders.length) return undefined;
  const freed = { projects: 0, bytes: 0 };
  for (const folder of folders) {
    const release = lock(folder);
    if (!release) continue;
    try {
      for (const project of projectsIn(folder)) {
        freed.projects++;
        freed.bytes += await sizeOf(project);
        if (!dryRun) await removeTree(project);
      }
    } finally {
      release();
    }
  }
  return freed;
}
