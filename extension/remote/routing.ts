// Which commands would give a wrong answer on a worker, which has the tree and what `setup` makes, and nothing else.
import os from 'node:os';
import { isWithin } from '../git/git';
import { listText } from '../protocol/wording';
import { asPattern } from '../system/patterns';

const READS_HISTORY = /\bgit\b[^;&|\n]*(\s(log|blame|describe|rev-list|rev-parse|shortlog|merge-base|branch|tag|remote|submodule)\b|HEAD[~^]|\b[0-9a-f]{7,40}\b)/;
const USES_TEMP = /(^|[\s'"=<>])\/tmp\b|\$\{?(TMPDIR|TMP|TEMP)\b/;
const READS_FILES = /\b(cat|cmp|diff|du|[ef]?grep|find|head|ls|nl|od|rg|sed|sort|stat|tail|tree|wc)\b/;
const ASKS_MACHINE = /\b(which|uname|whoami|sleep)\b/;

/** The shell's statuses for a program that cannot be found or run. */
const NO_PROGRAM = [126, 127];

/** The first of these paths that the command spells out. */
export const namedIn = (command: string, paths: string[]): string | undefined =>
  paths.find((path) => new RegExp(`(?<![\\w.-])${asPattern(path)}(?![\\w.-])`).test(command));

/** Whether a command that is proven to only read is about files, and so has the same answer on every machine that has them. */
export const readsFiles = (command: string): boolean => READS_FILES.test(command) && !ASKS_MACHINE.test(command);

/** The supplies that `setup` does not make. */
export const lackedBy = (installed: string[], supplies: string[]): string[] => supplies.filter((supply) => !installed.some((made) => isWithin(supply, made)));

export interface Facts {
  command: string;
  /** The worktree's path. */
  root: string;
  network: boolean;
  supplies: string[];
  /** What `setup` makes on a worker, once that is known. */
  installed?: string[];
  /** Ignored paths that were written in the worktree at home, and whether its temp folder holds anything. */
  ignored: string[];
  usedTemp: boolean;
}

/** Why a command is not sent, if it is not. */
export function reasonToStay({ command: spelled, root, network, supplies, installed, ignored, usedTemp }: Facts): string | undefined {
  const command = spelled.replaceAll(root, '.');
  if (ignored.length) return `its worktree holds ignored files: ${listText(ignored, 3)}`;
  if (READS_HISTORY.test(command)) return "it reads git's history";
  if (/(^|[\s=<>])~\//.test(command) || command.includes(`${os.homedir()}/`)) return 'it names a file in your home folder';
  if (usedTemp && USES_TEMP.test(command)) return 'it uses temp files that are here';
  const lacked = lackedBy(installed ?? [], supplies);
  // What reaches the network is not run a second time to find out.
  const needed = network ? lacked[0] : installed && namedIn(command, lacked);
  return needed && `workers ${installed ? 'lack' : 'may lack'} ${needed}`;
}

export interface Trial {
  command: string;
  isCheck: boolean;
  /** Absent if it timed out. */
  code?: number;
  lacked: string[];
  /** The same command has passed on a worker. */
  proven: boolean;
}

/** Why what a worker found is not believed until the command has run at home, if it is not. */
export function reasonToDoubt({ command, isCheck, code, lacked, proven }: Trial): string | undefined {
  const named = namedIn(command, lacked);
  if (named) return `workers lack ${named}`;
  if (code === 0 || (!isCheck && (proven || code === undefined))) return undefined;
  if (lacked.length) return `workers lack ${listText(lacked, 3)}`;
  if (NO_PROGRAM.includes(code ?? 0)) return 'workers may lack a program';
  // A child can make sense of a failure. A red check blames it, so that is always confirmed.
  return isCheck ? "workers may lack this machine's environment" : undefined;
}
