import { spawn } from 'node:child_process';
import { isAbsolute, sep } from 'node:path';
import picomatch from 'picomatch';
import * as z from 'zod';
import { messageOf, Problem } from '../protocol/problem';
import { requireSimpleGlob } from '../system/patterns';
import { spawnable } from '../system/programs';
import { ownTurn } from '../system/pace';
import { clip } from './bounds';
import { inspect, missing } from './documents';
import { locateReadable, namesGit, type Located } from './paths';
import type { Place } from './place';
import { defineTool, RESULT_LIMIT, type Tool } from './tool';

const MOST_RESULTS = 500;
const NOTE_ROOM = 100;

const ALWAYS = ['--no-config', '--no-messages', '--hidden', '--glob=!.git', '--glob=!*.fanout-tmp', '--path-separator=/', '--null'];

interface Search {
  ripgrep: string;
  flags: string[];
  place: Place;
  target: Located;
  separator: string;
  keep?(record: string): boolean;
  signal: AbortSignal;
}

/** Orders as ripgrep does: folder by folder. A record is a path, then perhaps NUL and a line. */
const keyOf = (record: string) => Buffer.from((record.split('\0', 1)[0] as string).replaceAll('/', '\0'));

/** The first results by path, one a line, within the bounds. ripgrep sorts only on one thread, so it is asked to only when they do not all fit. */
async function search(options: Search): Promise<string> {
  let found = await collect(options);
  if (found.cut) found = await collect({ ...options, flags: ['--sort=path', ...options.flags] });
  const lines = found.results.sort((a, b) => keyOf(a).compare(keyOf(b))).map((record) => record.replace('\0', ':'));
  return [...lines, ...(found.cut ? [`[Cut after ${lines.length} results. Narrow the pattern or the path.]`] : [])].join('\n');
}

/** Resolves once ripgrep has ended. */
async function collect({ ripgrep, flags, place, target, separator, ...options }: Search): Promise<{ results: string[]; cut: boolean }> {
  await ownTurn();
  options.signal.throwIfAborted();
  const path = isAbsolute(target.name) || target.name === '.' ? target.name : `./${target.name}`;
  const program = spawnable(ripgrep);
  if (!program) throw new Problem('failed', `ripgrep could not run: ${ripgrep} is not on PATH.`);
  const child = spawn(program, [...ALWAYS, ...flags, '--', path], { cwd: place.root, stdio: ['ignore', 'pipe', 'pipe'], signal: options.signal, windowsHide: true });
  const results: string[] = [];
  let room = RESULT_LIMIT - NOTE_ROOM;
  let partial = '';
  let complaint = '';
  child.on('error', (error) => (complaint = `ripgrep could not run: ${messageOf(error)}`));
  child.stderr.setEncoding('utf8').on('data', (text: string) => (complaint = clip(complaint + text, 2000)));
  child.stdout.setEncoding('utf8').on('data', (text: string) => {
    const records = (partial + text).split(separator);
    partial = records.pop() ?? '';
    for (const record of records) {
      const result = record.replace(/^\.\/|\r$/g, '');
      if (room < 0 || options.keep?.(result) === false) continue;
      room = results.length < MOST_RESULTS ? room - Buffer.byteLength(result) - 1 : -1;
      if (room >= 0) results.push(result);
      else child.kill();
    }
  });
  const code = await new Promise((resolve) => child.once('close', resolve));
  options.signal.throwIfAborted();
  if (room >= 0 && results.length === 0 && code !== 0 && code !== 1 && complaint) throw new Problem('failed', complaint.trim());
  return { results, cut: room < 0 };
}

async function locateTarget(place: Place, path = '.'): Promise<Located> {
  const target = await locateReadable(place, path);
  if (namesGit(target.name)) throw new Problem('refused', '.git is not searched. Use git through bash.');
  if (await inspect(target)) return target;
  throw /[*?{]/.test(path) ? new Problem('usage', `\`path\` is one file or folder, not a pattern such as ${path}.`) : missing(target.name);
}

/** A pattern may start from the searched folder, from the root, or from the top of the disk. Without a slash it matches at any depth. */
function globMatcher(pattern: string, place: Place, target: Located): (name: string) => boolean {
  requireSimpleGlob(pattern);
  const plain = (text: string) => (sep === '/' ? text : text.replaceAll(sep, '/').toLowerCase());
  const top = [place.root, place.checkout].map((folder) => `${folder}/`).find((folder) => plain(pattern.slice(0, folder.length)) === plain(folder));
  const glob = pattern.slice(top?.length).replace(/\/$/, '/**') || '**';
  const matches = picomatch(glob, { dot: true, basename: top === undefined && !glob.includes('/') });
  const folder = target.name === '.' ? '' : `${target.name}/`;
  return (name) => matches(name.slice(folder.length)) || (folder !== '' && !glob.startsWith('!') && matches(name));
}

const input = z.object({ pattern: z.string(), path: z.string().optional() });

export const glob = (ripgrep: () => Promise<string>): Tool =>
  defineTool({
    name: 'glob',
    description: 'List files matching a glob, such as *.ts (any depth) or src/**, under the folder `path`. Skips ignored files.',
    input,
    concurrent: () => true,
    async run({ pattern, path }, context) {
      const place = await context.place();
      const target = await locateTarget(place, path);
      const keep = globMatcher(pattern, place, target);
      // The pattern is matched here, because a glob given to ripgrep overrides .gitignore.
      const flags = ['--files'];
      return (await search({ ripgrep: await ripgrep(), flags, place, target, separator: '\0', keep, signal: context.signal })) || 'No files match.';
    },
  });

export const grep = (ripgrep: () => Promise<string>): Tool =>
  defineTool({
    name: 'grep',
    description: 'Find lines matching a regex ((?i) ignores case) in the file or folder `path`. Skips ignored files.',
    input,
    concurrent: () => true,
    async run({ pattern, path }, context) {
      const place = await context.place();
      const target = await locateTarget(place, path);
      const regexp = `--regexp=${pattern.replaceAll('\0', '\\x00')}`;
      const flags = ['--line-number', '--with-filename', '--no-heading', '--crlf', '--engine=auto', '--max-columns=300', '--max-columns-preview', regexp];
      return (await search({ ripgrep: await ripgrep(), flags, place, target, separator: '\n', signal: context.signal })) || 'No matches.';
    },
  });
