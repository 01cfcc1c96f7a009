import { realpath } from 'node:fs/promises';
import { isAbsolute, relative, resolve, sep } from 'node:path';

/** Where `path` leads below `root` once links are followed, with forward slashes. Undefined if it is missing or leads outside. */
export async function pathInside(root: string, path: string): Promise<string | undefined> {
  const leaves = (below: string) => below.split(sep)[0] === '..' || isAbsolute(below);
  const target = resolve(root, path);
  // Merely looking at a network path would contact its host.
  if (/^[\\/]{2}/.test(target) && leaves(relative(root, target))) return undefined;
  try {
    const below = relative(await realpath(root), await realpath(target));
    return leaves(below) ? undefined : below.replaceAll(sep, '/');
  } catch {
    return undefined;
  }
}
