// Runs the in-host suite, then the tests that drive the packaged extension. An argument filters tests by name.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { runTests } from '@vscode/test-electron';
import { build } from 'esbuild';
import Mocha from 'mocha';
import { codeServer, makeRepository, modelExtension, remove, root, temporaryFolder } from './rig.mjs';

const [filter = ''] = process.argv.slice(2);
const testsIn = (folder) => readdirSync(join(root, 'test/editor', folder)).filter((name) => name.includes('.test.')).map((name) => join(root, 'test/editor', folder, name));

async function runInHost() {
  // Under the extension's folder, where `require('vscode')` gives the extension's own API.
  const outdir = join(root, '.vscode-test/suite');
  remove(outdir);
  await build({
    entryPoints: [join(root, 'test/editor/host/index.ts'), ...testsIn('host')],
    outdir, bundle: true, platform: 'node', format: 'cjs', external: ['vscode', 'mocha'], define: { navigator: 'undefined' }, logLevel: 'warning',
  });
  const folder = temporaryFolder();
  const report = join(folder, 'report.json');
  try {
    await runTests({
      vscodeExecutablePath: codeServer && join(root, 'test/editor/launcher.mjs'),
      extensionDevelopmentPath: [root, modelExtension],
      extensionTestsPath: join(outdir, 'index.js'),
      extensionTestsEnv: { FANOUT_HOME: join(folder, 'home'), FANOUT_TEST_REPORT: report, FANOUT_TEST_FILTER: filter },
      launchArgs: [makeRepository(join(folder, 'project'), { 'README.md': '# Project\n' }), `--user-data-dir=${join(folder, 'user')}`],
    });
    // A host that was killed exits with 0, so only its report shows that the suite ran to its end.
    if (!existsSync(report)) throw new Error('The in-host suite ended without a report.');
    const results = JSON.parse(readFileSync(report, 'utf8'));
    for (const { title, error } of results) console.log(error ? `  ✘ ${title}\n${error}` : `  ✔ ${title}`);
    return results.filter(({ error }) => error).length + (results.length || filter ? 0 : 1);
  } finally {
    remove(folder);
  }
}

async function runPackaged() {
  if (!codeServer) {
    console.log('Not run: the tests of the packaged extension need code-server. Set FANOUT_CODE_SERVER: see docs/editor.md.');
    return 0;
  }
  const mocha = new Mocha({ timeout: 240_000, slow: 60_000, fgrep: filter || undefined });
  for (const file of testsIn('ui')) mocha.addFile(file);
  await mocha.loadFilesAsync();
  return new Promise((resolve) => mocha.run(resolve));
}

const failures = (await runInHost()) + (await runPackaged());
process.exit(failures ? 1 : 0);
