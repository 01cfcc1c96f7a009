import { resolve } from 'node:path';
import type { Ask } from '../protocol/questions';
import { within } from '../system/paths';
import { prefixOf, programOf, SHELLS, WRAPPERS } from './prefixes';
import { gitReads, onlyReads } from './readers';
import { loadParser, readScript, type Argument, type Parser, type Script, type Segment } from './syntax';

/** What the text of a command shows. */
export interface Analysis {
  /** Every segment, substitution and redirect is proven to only read. */
  readOnly: boolean;
  /** It reads only through git, and so needs nothing that is copied into a worktree. */
  onlyGit: boolean;
  /** An argument may name something outside the tree. */
  reachesOut: boolean;
  /** The arguments that may be paths, and the folders that they may be relative to. */
  paths: string[];
  folders: string[];
  movesRefs: boolean;
  forks: boolean;
  /** One for each segment that is not read-only. Undefined if allowing them would allow more than they say. */
  prefixes: string[] | undefined;
}

const valuesOf = (segment: Segment): string[] => segment.map(({ value }) => value);
const proven = (script: Script): boolean => !script.opaque && script.segments.every(onlyReads);

/** The arguments of a segment that may be paths: all but a plain search pattern, with the values of flags taken out of them. */
function pathsOf([name, ...args]: Segment): Argument[] {
  const values = valuesOf(args);
  if (name?.value === 'cd' && (values.length !== 1 || values[0]?.startsWith('-'))) return [{ value: '~', is: 'computed' }];
  const patternFirst = /^(sed|rg|[ef]?grep)$/.test(name?.value ?? '') && !values.some((value) => /^-(\w*[ef]|-reg|-file)/.test(value));
  const pattern = patternFirst ? values.findIndex((value) => !/^-[rnilwcvoEFH]+$/.test(value)) : -1;
  return args
    .filter((arg, index) => index !== pattern || arg.is !== 'literal' || arg.value.startsWith('-'))
    .filter((arg) => arg.value !== '$?' && !(name?.value === 'cut' && arg.value === '-d/'))
    .map(({ is, value }) => ({ is, value: value.replace(/^(--[^=]*=?|-[a-zA-Z\d]*)/, '') }));
}

function leaves(root: string, { is, value }: Argument): boolean {
  if (is === 'computed') return true;
  // Before bash 5.2, `.*` matches `..`.
  if (value.split(/[\\/]/).some((part) => part === '..' || (is === 'glob' && /^\.\.?[*?[]/.test(part)))) return true;
  return value !== '/dev/null' && !within(root, resolve(root, value));
}

const MOVES_REFS = new Set([
  'am', 'bisect', 'branch', 'checkout', 'cherry-pick', 'commit', 'fetch', 'filter-branch', 'gc', 'merge', 'notes', 'pull', 'push', 'rebase',
  'replace', 'reset', 'revert', 'stash', 'switch', 'symbolic-ref', 'tag', 'update-ref', 'worktree',
]);

function gitMovesRefs(args: string[]): boolean {
  let at = 0;
  while (args[at]?.startsWith('-')) at += /^(-[cC]|--(git-dir|work-tree|namespace|config-env))$/.test(args[at] ?? '') ? 2 : 1;
  const [verb = '', ...rest] = args.slice(at);
  const operands = rest.filter((arg) => !arg.startsWith('-'));
  if (verb === 'checkout' || verb === 'reset') {
    const namesPaths = rest.slice(0, -1).includes('--') || rest.join() === '.';
    return !namesPaths && !(verb === 'reset' && (operands[0] ?? 'HEAD') === 'HEAD');
  }
  if (verb === 'symbolic-ref') return operands.length > 1;
  return MOVES_REFS.has(verb) && !gitReads([verb, ...rest]);
}

/** Looks into wrappers and the scripts given to shells. Each script is parsed once, as nested substitutions repeat theirs at every level. */
function movesRefs(parser: Parser, segments: string[][]): boolean {
  const pending = [...segments];
  const seen = new Set<string>();
  for (const [name = '', ...args] of pending) {
    const program = programOf(name);
    if (program === 'git' && gitMovesRefs(args)) return true;
    for (const text of program === 'eval' ? [args.join(' ')] : SHELLS.has(program) ? args : []) {
      if (!seen.has(text)) for (const segment of readScript(parser, text).segments) pending.push(valuesOf(segment));
      seen.add(text);
    }
    const wrapped = WRAPPERS.has(program) ? args.findIndex((arg) => programOf(arg) === 'git' || SHELLS.has(programOf(arg))) : -1;
    if (wrapped >= 0) pending.push(args.slice(wrapped));
  }
  return false;
}

/** Whether a segment is git, or something around it that opens no file. */
function servesGit([name, ...args]: string[]): boolean {
  return ['git', 'echo', 'pwd', 'cd'].includes(name ?? '') || (/^(cat|head|tail|wc|sort|uniq)$/.test(name ?? '') && args.every((arg) => /^(-\w+|\d+)$/.test(arg)));
}

export function analyse(parser: Parser, command: string, root: string): Analysis {
  const script = readScript(parser, command);
  const words = script.segments.map(valuesOf);
  const readOnly = proven(script);
  const paths = [...script.inputs, ...script.segments.flatMap(pathsOf)];
  const reachesOut = paths.some((path) => leaves(root, path));
  const prefixes = script.segments.filter((segment) => !onlyReads(segment)).map(prefixOf);
  const memorable = !script.opaque && prefixes.length > 0 && prefixes.every((prefix) => prefix !== undefined);
  return {
    readOnly,
    onlyGit: readOnly && words.some(([name]) => name === 'git') && script.inputs.length === 0 && words.every((segment) => servesGit(segment)),
    reachesOut,
    paths: valuesOf(paths).filter((path) => path !== '' && path !== '/dev/null'),
    folders: words.flatMap(([name, folder]) => (name === 'cd' && folder !== undefined ? [folder] : [])),
    movesRefs: movesRefs(parser, words),
    forks: script.forks,
    prefixes: memorable ? [...new Set(prefixes)] : undefined,
  };
}

export const isReadOnlyCommand = async (command: string): Promise<boolean> => proven(readScript(await loadParser(), command));

export interface Circumstances {
  command: string;
  sandboxed: boolean;
  /** The tree is a worktree, not the user's checkout. */
  worktree: boolean;
  readOnly: boolean;
  network: boolean;
  outside: boolean;
}

export type Verdict = { is: 'run' } | { is: 'ask'; question: Ask } | { is: 'refuse'; reason: string };

export const GIT_ADVICE = 'Leave your changes in the tree: they are saved for you. Restore a file with `git show HEAD:path > path`, and use plain mv and rm.';

export function decide(analysis: Analysis, { command, sandboxed, worktree, readOnly, network, outside }: Circumstances): Verdict {
  const refuse = (reason: string): Verdict => ({ is: 'refuse', reason });
  const ask = (kind: Ask['kind'], title: string, remember?: string[]): Verdict => ({ is: 'ask', question: { kind, title, detail: command, ...(remember && { remember }) } });
  const prefixes = analysis.reachesOut ? undefined : analysis.prefixes;

  if (worktree && analysis.movesRefs) return refuse(`You cannot commit, push, stash or move refs in this worktree. ${GIT_ADVICE}`);
  if (outside) return readOnly ? refuse('You are read-only, so nothing may run outside the sandbox.') : ask('outside', 'Run this outside the sandbox?');
  // The label keeps consent to use the network apart from consent to run with no sandbox.
  if (sandboxed) return network ? ask('network', 'Let this command use the network?', prefixes?.map((prefix) => `network: ${prefix}`)) : { is: 'run' };
  if (analysis.readOnly) return analysis.reachesOut ? ask('command', 'Run this with no sandbox? It may read outside the repository.') : { is: 'run' };
  if (readOnly) return refuse('You are read-only and there is no sandbox, so only plain reading commands run: ls, cat, grep, find, sed -n, git diff and the like, with no redirect into a file.');
  return ask('command', 'Run this with no sandbox?', prefixes);
}
