import { bash } from './bash';
import { editFile, readFile, writeFile } from './files';
import { outline } from './outline/outline';
import { glob, grep } from './search';
import type { Tool } from './tool';
import { webFetch } from './web/fetch';

export { leadBash } from './bash';

/** The file, search, shell and web tools. `ripgrep` gives the path of the binary, and is called for each search. */
export function builtinTools(options: { ripgrep(): Promise<string> }): Tool[] {
  const ripgrep = () => options.ripgrep();
  return [readFile, writeFile, editFile, glob(ripgrep), grep(ripgrep), bash, outline, webFetch];
}
