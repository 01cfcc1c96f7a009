// Windows refuses to replace a file that anyone has open, as readers, indexers and virus scanners do for a moment.
import { errorCode } from '../protocol/problem';

const WAITS_MS = [5, 15, 40, 100, 200, 400];

export const isBusy = (error: unknown): boolean => process.platform === 'win32' && ['EPERM', 'EBUSY', 'EACCES'].includes(errorCode(error) as string);

/** Tries `action` again for most of a second while a file is busy, blocking meanwhile. */
export function whenFree<T>(action: () => T): T {
  for (const ms of WAITS_MS) {
    try {
      return action();
    } catch (error) {
      if (!isBusy(error)) throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
    }
  }
  return action();
}
