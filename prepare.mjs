// Builds the CLI when npm packs it or installs it from git.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';

// Asked for a global install from git, npm passes `--global` on to the install that prepares its temporary clone.
// That fetches no dependencies, and leaves a link to the clone where the package is about to be unpacked.
const { _PACOTE_NO_PREPARE_: fromGit, npm_config_global: global, npm_config_global_prefix: prefix, npm_execpath: npm } = process.env;
if (fromGit && global === 'true') {
  const installed = path.join(prefix, process.platform === 'win32' ? '' : 'lib', 'node_modules', 'fanout');
  if (fs.lstatSync(installed, { throwIfNoEntry: false })?.isSymbolicLink()) {
    fs.unlinkSync(installed);
    fs.mkdirSync(installed);
  }
  execFileSync(process.execPath, [npm, 'ci', '--global=false', '--prefix=.', '--include=dev', '--ignore-scripts', '--no-audit'], { stdio: 'inherit' });
}
await import('./esbuild.mjs');
