import { isAbsolute, relative, sep } from 'node:path';

/** Whether an absolute path is `folder` or lies below it. Links are not resolved. */
export function within(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way !== '..' && !way.startsWith(`..${sep}`) && !isAbsolute(way);
}
