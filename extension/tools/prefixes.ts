import { posix } from 'node:path';
import { isReader } from './readers';
import type { Segment } from './syntax';

export const SHELLS = new Set(['sh', 'bash', 'dash', 'zsh', 'ksh', 'fish', 'pwsh', 'powershell', 'cmd', 'eval']);

/** Programs that run the command given in their arguments. */
export const WRAPPERS = new Set([
  'builtin', 'busybox', 'chroot', 'command', 'doas', 'env', 'exec', 'find', 'flock', 'ionice', 'nice', 'nohup', 'parallel', 'script',
  'setsid', 'stdbuf', 'strace', 'su', 'sudo', 'time', 'timeout', 'watch', 'xargs',
]);

/** Their first argument says too little about what they will do, or they change what later commands mean. */
const OPEN_ENDED = new Set([
  '.', 'alias', 'declare', 'enable', 'export', 'hash', 'let', 'local', 'mapfile', 'pushd', 'read', 'readonly', 'set', 'shopt', 'source', 'trap', 'typeset', 'unset',
  'awk', 'gawk', 'chmod', 'chown', 'cp', 'curl', 'dd', 'docker', 'kill', 'killall', 'ln', 'mv', 'nc', 'pkill', 'podman', 'rm', 'rsync', 'scp', 'ssh', 'tar', 'tee', 'wget',
]);

/** With a flag first, or with nothing, these run code given in the command itself. */
const INTERPRETER = /^(node|deno|bun|tsx|python[\d.]*|ruby|perl|php|lua|npx|bunx|uvx|npm|pnpm|yarn)$/;
/** After these, the next word names what runs. */
const RUNNERS = new Set(['run', 'run-script', 'exec', 'dlx', 'x', '-m']);
const PLAIN_GIT = new Set(['add', 'apply', 'commit', 'mv', 'restore', 'rm', 'switch']);

export const programOf = (word: string): string => posix.basename(word.replaceAll('\\', '/')).toLowerCase().replace(/\.exe$/, '');

const runsAnything = (program: string): boolean => SHELLS.has(program) || WRAPPERS.has(program) || OPEN_ENDED.has(program);

function lengthOf([name = '', first, second]: string[]): number | undefined {
  const program = programOf(name);
  if (program === 'git') return PLAIN_GIT.has(first ?? '') ? 2 : undefined;
  if (runsAnything(program) || isReader(program)) return undefined;
  const interprets = INTERPRETER.test(program);
  if (first === undefined) return interprets ? undefined : 1;
  const names = (word: string): boolean => !word.startsWith('-') && !runsAnything(programOf(word)) && !INTERPRETER.test(programOf(word));
  if (RUNNERS.has(first)) return second !== undefined && names(second) ? 3 : undefined;
  return !interprets || first === '--test' || names(first) ? 2 : undefined;
}

/** The leading words by which a user may allow commands like this one, such as `npm test`. Undefined if they would allow anything. */
export function prefixOf(segment: Segment): string | undefined {
  const length = lengthOf(segment.map(({ value }) => value));
  if (length === undefined) return undefined;
  const words = segment.slice(0, length);
  return words.every(({ is, value }) => is === 'literal' && /^\S+$/.test(value)) ? words.map(({ value }) => value).join(' ') : undefined;
}
