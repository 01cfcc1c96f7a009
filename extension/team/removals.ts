// Ignored files are in no snapshot, so undo cannot bring back what a command of the lead's deletes among them.
import path from 'node:path';
import picomatch from 'picomatch';
import type { Checkout } from '../git/checkout';
import { isWithin } from '../git/git';
import type { Ask } from '../protocol/questions';
import { type Argument, loadParser, readScript, type Segment } from '../tools/syntax';

/** What a build or an install makes again. */
const REGENERATED = /(^|\/)(node_modules|\.?venv|dist|build|out|target|coverage|__pycache__|\.(next|nuxt|turbo|gradle|tox|DS_Store)|\.?\w*cache|[^/]*\.(py[co]|o|class|log|tsbuildinfo|egg-info))(\/|$)/;
const MOST_SHOWN = 30;
const EVERYTHING: Argument = { value: '.', is: 'literal' };

/** What one simple command deletes. Behind `xargs`, that is not known. */
function targetsOf(segment: Segment): Argument[] {
  const words = segment.map(({ value }) => value);
  const operands = (from: number) => segment.slice(from + 1).filter(({ value }) => !value.startsWith('-'));
  if (words[0] === 'git') return words.includes('clean') && words.some((word) => /^-\w*x/i.test(word)) && !words.some((word) => /^-\w*n|^--dry-run/.test(word)) ? [EVERYTHING] : [];
  const remover = words.findIndex((word) => /^(rm|unlink|shred|rimraf)$/.test(path.posix.basename(word)));
  if (words[0] === 'find') {
    const names = segment.filter((_, index) => words[index - 1] === '-name').map(({ value }): Argument => ({ value, is: 'glob' }));
    return remover < 0 && !words.includes('-delete') ? [] : names.length ? names : [EVERYTHING];
  }
  if (words[0] === 'xargs') return remover < 0 ? [] : [EVERYTHING];
  return remover === 0 || (remover > 0 && /^(sudo|env|command|npx)$/.test(words[0] ?? '')) ? operands(remover) : [];
}

/** The command may have changed folder first, so a name counts at any depth. */
function reaches(checkout: Checkout, { value, is }: Argument, ignored: string): boolean {
  if (is === 'computed') return !REGENERATED.test(value);
  const name = path.isAbsolute(value) ? checkout.relative(value) : path.posix.normalize(value).replace(/^(\.\.\/)+|\/$/g, '');
  if (name === undefined || REGENERATED.test(name)) return false;
  if (/^\.{0,2}$/.test(name) || isWithin(name, ignored)) return true;
  return is === 'glob' ? picomatch([`**/${name}`, `**/${name}/**`])(ignored) : `/${ignored}/`.includes(`/${name}/`);
}

/** The question to ask before this command runs in the user's checkout, if it plainly may delete ignored files that nothing makes again. */
export async function removalQuestion(checkout: Checkout, command: string): Promise<Ask | undefined> {
  const targets = readScript(await loadParser(), command).segments.flatMap(targetsOf);
  const ignored = targets.length ? await checkout.matching('--exclude-standard') : [];
  const atRisk = ignored.filter((file) => !REGENERATED.test(file) && targets.some((target) => reaches(checkout, target, file)));
  if (!atRisk.length) return undefined;
  const shown = [...atRisk.slice(0, MOST_SHOWN), ...(atRisk.length > MOST_SHOWN ? [`and ${atRisk.length - MOST_SHOWN} more`] : [])];
  return { kind: 'sensitive', title: 'Let the lead run this? It may delete files that git ignores, which undo cannot bring back.', detail: [`$ ${command}`, ...shown].join('\n') };
}
