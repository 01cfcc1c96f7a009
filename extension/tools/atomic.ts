import { randomBytes } from 'node:crypto';
import { renameSync } from 'node:fs';
import { mkdir, open, rename, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { isBusy, whenFree } from '../system/busy';

/** Readers see the old bytes or the new, never a part. Creates missing folders; `mode` is that of the file being replaced. */
export async function writeAtomically(path: string, bytes: Uint8Array, mode?: number): Promise<void> {
  const folder = dirname(path);
  if (mode === undefined) await mkdir(folder, { recursive: true });
  const temp = join(folder, `.${randomBytes(6).toString('hex')}.fanout-tmp`);
  const file = await open(temp, 'wx', mode);
  try {
    try {
      await file.writeFile(bytes);
      // The umask has narrowed the mode given to `open`.
      if (mode !== undefined) await file.chmod(mode);
    } finally {
      await file.close();
    }
    await rename(temp, path).catch((error: unknown) => {
      if (!isBusy(error)) throw error;
      whenFree(() => renameSync(temp, path));
    });
  } catch (error) {
    await rm(temp, { force: true });
    throw error;
  }
}
