import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { Problem } from '../protocol/problem';
import { findProgram, isExecutable } from '../system/programs';

/** The bash on a Windows PATH is usually WSL's, which sees other files, so look beside git instead. */
function gitBash(): string {
  const git = findProgram('git.exe');
  const installs = [...(git ? [join(git, '../..'), join(git, '../../..')] : []), join(process.env.ProgramFiles ?? 'C:\\Program Files', 'Git')];
  const bash = installs.map((folder) => join(folder, 'bin', 'bash.exe')).find((path) => existsSync(path));
  if (!bash) throw new Problem('failed', 'Commands need the bash of Git for Windows, which was not found. Install Git for Windows.');
  return bash;
}

/** Git for Windows halves each run of backslashes in an argument, so such a command is spelled without one. */
export const withoutDoubleBackslashes = (command: string): string =>
  (command.includes('\\\\') ? `eval $'${command.replaceAll('\\', '\\x5c').replaceAll("'", '\\x27')}'` : command);

let interpreter: string[] | undefined;

/** The program and arguments that run a command with no start-up files. */
export function interpret(command: string): string[] {
  if (!interpreter) {
    const bash = process.platform === 'win32' ? gitBash() : (findProgram('bash') ?? ['/bin/bash'].find(isExecutable));
    interpreter = bash ? [bash, '--norc', '-c'] : ['/bin/sh', '-c'];
  }
  // One stream keeps output and errors in order.
  return [...interpreter, `exec 2>&1; ${process.platform === 'win32' ? withoutDoubleBackslashes(command) : command}`];
}
