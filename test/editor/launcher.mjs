#!/usr/bin/env node
// Stands in for the VS Code executable, so that @vscode/test-electron can run the in-host suite in code-server.
import { startEditor } from './rig.mjs';

const args = process.argv.slice(2);
const option = (name) => args.find((arg) => arg.startsWith(`--${name}=`)).slice(name.length + 3);

const editor = await startEditor({ vsix: false });
try {
  const page = await editor.newPage();
  let exit;
  const exited = new Promise((resolve, reject) => {
    exit = resolve;
    setTimeout(reject, 600_000, new Error('The in-host suite did not end.')).unref();
  });
  await page.exposeFunction('codeAutomationExit', exit);
  await page.exposeFunction('codeAutomationLog', () => undefined);
  const remote = (name) => [name, `vscode-remote://${new URL(editor.origin).host}${option(name)}`];
  const payload = JSON.stringify([remote('extensionDevelopmentPath'), remote('extensionTestsPath')]);
  await page.goto(`${editor.origin}/?${new URLSearchParams({ folder: args[0], payload })}`);
  process.exitCode = await exited;
} finally {
  await editor.stop();
}
