// Builds the CLI when npm packs it or installs it from git.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';

// Asked for a global install from git, npm passes `--global` on to the install that prepares its temporary clone. That one
// fetches no dependencies, and puts a link to the clone in place of the folder that is being filled, so both are made good here.
const { _PACOTE_NO_PREPARE_: fromGit, npm_config_global: global, npm_config_global_prefix: prefix, npm_execpath: npm } = process.env;
if (fromGit && global === 'true') {
  execFileSync(process.execPath, [npm, 'ci', '--global=false', '--prefix=.', '--include=dev', '--ignore-scripts', '--no-audit'], { stdio: 'inherit' });
  const installed = path.join(prefix, process.platform === 'win32' ? '' : 'lib', 'node_modules', 'fanout');
  if (fs.lstatSync(installed, { throwIfNoEntry: false })?.isSymbolicLink()) {
    fs.unlinkSync(installed);
    for (const name of fs.readdirSync('node_modules/@vscode').filter((each) => each.startsWith('ripgrep'))) {
      fs.cpSync(path.join('node_modules/@vscode', name), path.join(installed, 'node_modules/@vscode', name), { recursive: true });
    }
  }
}
await import('./esbuild.mjs');
