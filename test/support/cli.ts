import { spawn } from 'node:child_process';
import path from 'node:path';
import { onTestFinished } from 'vitest';
import { gitEnvironment } from './project';

export const CLI = path.resolve(import.meta.dirname, '../../dist/cli.js');

/** Runs the built CLI in a project. Await it for the result, or use `child` to signal it. */
export function fanout(project, args, { env = {}, cwd = project.root, cli = CLI } = {}) {
  const inherited = Object.fromEntries(Object.entries(process.env).filter(([name]) => !/_API_KEY$|^npm_/.test(name)));
  const child = spawn(process.execPath, [cli, ...args], { cwd, env: { ...inherited, ...gitEnvironment, FANOUT_HOME: project.home, ...env }, stdio: ['ignore', 'pipe', 'pipe'] });
  onTestFinished(() => void child.kill('SIGKILL'));
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) child[name].setEncoding('utf8').on('data', (text) => (output[name] += text));
  return Object.assign(new Promise((resolve) => child.on('close', (code, signal) => resolve({ code, signal, ...output }))), { child, output });
}

export const modelOptions = (model, settings = {}) => [
  '--model', 'openai-compatible/scripted', '--base-url', model.url,
  ...Object.entries(settings).flatMap(([key, value]) => ['--set', `${key}=${JSON.stringify(value)}`]),
];
