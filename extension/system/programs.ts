import { accessSync, constants } from 'node:fs';
import { basename, delimiter, extname, isAbsolute, join } from 'node:path';

export const searchPath = (): string[] => (process.env.PATH ?? '').split(delimiter).filter((folder) => isAbsolute(folder));

export function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

/** Looks on PATH, but not in folders that a project supplies: these programs run outside the sandbox. */
export const findProgram = (...names: string[]): string | undefined =>
  searchPath().filter((folder) => !folder.includes('node_modules')).flatMap((folder) => names.map((name) => join(folder, name))).find(isExecutable);

/** The names of the files that a command can stand for. */
export const filesNamed = (command: string, platform = process.platform): string[] =>
  (platform === 'win32' && !extname(command) ? ['.exe', '.cmd', '.bat'].map((ending) => command + ending) : [command]);

/** What to start a program by. Windows looks for a bare name in the working folder first, which a repository or an agent fills. */
export const spawnable = (command: string, platform = process.platform): string | undefined =>
  (platform === 'win32' && basename(command) === command ? findProgram(...filesNamed(command, platform)) : command);
