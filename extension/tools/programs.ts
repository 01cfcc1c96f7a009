import { accessSync, constants, existsSync } from 'node:fs';
import { delimiter, isAbsolute, join } from 'node:path';
import { Problem } from '../protocol/problem';

export const searchPath = (): string[] => (process.env.PATH ?? '').split(delimiter).filter((folder) => isAbsolute(folder));

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

/** Looks on PATH, but not in folders that a project supplies: these programs run outside the sandbox. */
export const findProgram = (name: string): string | undefined =>
  searchPath().filter((folder) => !folder.includes('node_modules')).map((folder) => join(folder, name)).find(isExecutable);

/** The bash on a Windows PATH is usually WSL's, which sees other files, so look beside git instead. */
function gitBash(): string {
  const git = findProgram('git.exe');
  const installs = [...(git ? [join(git, '../..'), join(git, '../../..')] : []), join(process.env.ProgramFiles ?? 'C:\\Program Files', 'Git')];
  const bash = installs.map((folder) => join(folder, 'bin', 'bash.exe')).find((path) => existsSync(path));
  if (!bash) throw new Problem('failed', 'Commands need the bash of Git for Windows, which was not found. Install Git for Windows.');
  return bash;
}

let interpreter: string[] | undefined;

/** The program and arguments that run a command with no start-up files. */
export function interpret(command: string): string[] {
  if (!interpreter) {
    const bash = process.platform === 'win32' ? gitBash() : (findProgram('bash') ?? ['/bin/bash'].find(isExecutable));
    interpreter = bash ? [bash, '--norc', '-c'] : ['/bin/sh', '-c'];
  }
  // One stream keeps output and errors in order.
  return [...interpreter, `exec 2>&1; ${command}`];
}
