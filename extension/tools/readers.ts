import type { Argument, Segment } from './syntax';

/** Whether a program only reads, given these arguments. */
type Rule = (args: string[]) => boolean;

/** Rejects the given short flags, also in a cluster, and long flags, also abbreviated. */
const without = (short: string, ...long: string[]): Rule => (args) =>
  !args.some((arg) => {
    if (!arg.startsWith('--')) return arg.startsWith('-') && [...short].some((letter) => arg.includes(letter));
    const [name = ''] = arg.slice(2).split('=');
    return name !== '' && long.some((flag) => flag.startsWith(name));
  });

const operands = (args: string[]): string[] => args.filter((arg) => !arg.startsWith('-'));
const only = (flags: RegExp): Rule => (args) => args.every((arg) => flags.test(arg));
const startsWith = (...words: string[]): Rule => ([first = '']) => words.includes(first);

/** No argument makes these write or run anything. */
const HARMLESS = new Set([
  'basename', 'cat', 'cd', 'cmp', 'comm', 'cut', 'dirname', 'echo', 'egrep', 'false', 'fgrep', 'grep', 'head', 'ls', 'nl', 'od',
  'pwd', 'readlink', 'realpath', 'seq', 'sleep', 'stat', 'tail', 'tr', 'true', 'uname', 'which', 'whoami',
]);

const SED_ADDRESS = String.raw`(\d+|\$|/[^/\\[\n]*/)`;
const SED_PRINT = new RegExp(String.raw`^\s*(${SED_ADDRESS}(,(${SED_ADDRESS}|\+\d+))?)?[pq=]\s*$`);

function sedPrints(args: string[]): boolean {
  const script = args.findIndex((arg) => !/^-[nEr]+$/.test(arg));
  const files = args.slice(script + 1);
  return operands(files).length === files.length && (args[script] ?? '').replace(/;$/, '').split(';').every((part) => SED_PRINT.test(part));
}

const gitShows = without('', 'output', 'ext-diff', 'textconv', 'filters', 'show-signature', 'help');
const LISTING = /^(-[arv]+|--(all|remotes|verbose|show-current|no-color|(sort|format|contains|merged|no-merged)=.*))$/;
const gitLists: Rule = (args) => {
  const flags = args.filter((arg) => arg.startsWith('-'));
  const named = flags.filter((flag) => flag !== '--list' && flag !== '-l');
  return only(LISTING)(named) && (flags.length === args.length || ['--list', '-l'].includes(args[0] ?? ''));
};

const GIT = new Map<string, Rule>([
  ...['status', 'diff', 'log', 'show', 'blame', 'shortlog', 'ls-files', 'ls-tree', 'cat-file', 'rev-parse', 'rev-list', 'merge-base', 'show-ref', 'check-ignore']
    .map((name): [string, Rule] => [name, gitShows]),
  ['grep', (args) => gitShows(args) && without('O', 'open-files-in-pager')(args)],
  ['describe', without('', 'dirty', 'broken', 'help')],
  ['branch', gitLists],
  ['tag', gitLists],
  ['remote', only(/^-v$/)],
  ['stash', (args) => startsWith('list', 'show')(args) && gitShows(args)],
  ['worktree', (args) => args.join(' ') === 'list'],
  ['--version', (args) => args.length === 0],
]);

/** Whether `git` with these arguments only reads. */
export function gitReads(args: string[]): boolean {
  let at = 0;
  // A glob after `-C` could expand to a folder and then a subcommand.
  while (args[at] === '--no-pager' || (args[at] === '-C' && !/[*?[]/.test(args[at + 1] ?? ''))) at += args[at] === '-C' ? 2 : 1;
  return GIT.get(args[at] ?? '')?.(args.slice(at + 1)) ?? false;
}

// `files0-from` would read files that the command does not name.
const GUARDED = new Map<string, Rule>([
  ['git', gitReads],
  ['sed', sedPrints],
  ['rg', without('z', 'pre', 'hostname-bin', 'search-zip')],
  ['find', (args) => !args.some((arg) => /^-(exec|ok|delete|fprint|fls|files0-from)/.test(arg))],
  ['sort', without('oT', 'output', 'compress-program', 'temporary-directory', 'files0-from')],
  ['uniq', only(/^-[cdiu]+$/)],
  ['wc', without('', 'files0-from')],
  ['du', without('', 'files0-from')],
  ['diff', without('l', 'paginate')],
  ['tree', without('oR')],
  // `-v` names a variable, and bash evaluates a subscript in its name.
  ['printf', ([format = '-']) => !format.startsWith('-') && !/%[^%a-zA-Z]*[hjlLtz]*n/.test(format)],
  ['test', without('vR')],
  ['[', without('vR')],
]);

/** Whether the name is of a program that reads with some arguments, whatever it does with others. */
export const isReader = (name: string): boolean => HARMLESS.has(name) || GUARDED.has(name);

/** A glob that starts with a wildcard can expand to a file named like a flag. */
const cannotBeAFlag = ({ is, value }: Argument): boolean => is === 'literal' || (is === 'glob' && /^[\w./]/.test(value));

/** Whether a simple command is proven to change nothing and to run nothing else. */
export function onlyReads([name, ...args]: Segment): boolean {
  if (name?.is !== 'literal') return false;
  if (HARMLESS.has(name.value)) return true;
  // The first operand of sed and printf is a program of its own, which a glob would let a file name supply.
  if (['sed', 'printf'].includes(name.value) && args.find(({ value }) => !value.startsWith('-'))?.is !== 'literal') return false;
  // No flag makes wc write, so it may take any glob.
  const known = args.every((arg) => cannotBeAFlag(arg) || (name.value === 'wc' && arg.is === 'glob'));
  return known && (GUARDED.get(name.value)?.(args.map(({ value }) => value)) ?? false);
}
