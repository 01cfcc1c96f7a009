import { isUtf8 } from 'node:buffer';
import picomatch from 'picomatch';
import { envelope, prompt } from '../agent/prompts';
import { toText } from '../git/git';
import type { Shadow } from '../git/shadow';
import { scopeOf } from './specs';

/** Bytes of files in a child's first message. */
const LIMIT = 24_000;
const MOST_FILES = 12;

/**
 * The files that a spec names, so that its child can edit without first spending a round trip on reading. A glob's
 * matches come only if all of them fit, as a sample of a large folder would be paid for in every request and rarely help.
 */
export async function excerpts(shadow: Shadow, tree: string, globs: string[]): Promise<string> {
  const wanted = globs.filter((glob) => !glob.startsWith('!')).slice(0, 50);
  if (!wanted.length) return '';
  const folders = wanted.flatMap((glob) => [glob, picomatch.scan(glob).base || '.']);
  const listed = (await shadow.git.paths(['ls-tree', '-r', '-l', '-z', tree, '--', ...folders])).flatMap((line) => {
    const [, id = '', size, file = ''] = /^100\d+ blob (\w+) +(\d+)\t(.*)$/s.exec(line) ?? [];
    return id ? [{ id, size: Number(size), path: toText(file) }] : [];
  });
  const inScope = scopeOf(globs);
  const chosen = new Set<(typeof listed)[number]>();
  for (const matches of wanted.map((glob) => scopeOf([glob])).map((within) => listed.filter(({ path }) => within(path) && inScope(path))).sort((a, b) => a.length - b.length)) {
    const together = new Set([...chosen, ...matches]);
    if (together.size <= MOST_FILES && [...together].reduce((sum, { size }) => sum + size, 0) <= LIMIT) for (const file of matches) chosen.add(file);
  }
  const blobs = await shadow.read([...chosen].map(({ id }) => id));
  const texts = [...chosen].flatMap(({ id, path }) => {
    const bytes = blobs.get(id) as Buffer;
    return isUtf8(bytes) && !bytes.includes(0) ? envelope('file', { path }, bytes.toString().trimEnd()) : [];
  });
  return texts.length ? prompt('files', { files: texts.join('\n') }) : '';
}
