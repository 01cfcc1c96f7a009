import { bash } from './bash';
import { editFile, readFile, writeFile } from './files';
import { glob, grep } from './search';
import type { Tool } from './tool';

export { leadBash } from './bash';

/** The file, search and shell tools. `ripgrep` gives the path of the binary, and is called for each search. */
export function builtinTools(options: { ripgrep(): Promise<string> }): Tool[] {
  const ripgrep = () => options.ripgrep();
  return [readFile, writeFile, editFile, glob(ripgrep), grep(ripgrep), bash];
}
