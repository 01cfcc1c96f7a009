// The real `opencode acp` as a child, through the built CLI. FANOUT_OPENCODE is the path of its binary.
import fs from 'node:fs';
import path from 'node:path';
import { expect, it } from 'vitest';
import { fanout, modelOptions } from '../support/cli';
import { call, task } from '../support/scripted-model';
import { isRunning, newModel, newProject } from '../support/team';

/** With these it contacts nothing but its model. Offline, npm does not fetch the plugin package that opencode installs in the background. */
const OFFLINE = {
  OPENCODE_DISABLE_AUTOUPDATE: '1', OPENCODE_DISABLE_MODELS_FETCH: '1', OPENCODE_DISABLE_LSP_DOWNLOAD: '1', OPENCODE_DISABLE_DEFAULT_PLUGINS: '1', OPENCODE_PURE: '1',
  npm_config_offline: 'true',
};

const configFor = (baseURL) => ({
  model: 'scripted/coder',
  enabled_providers: ['scripted'],
  provider: { scripted: { npm: '@ai-sdk/openai-compatible', options: { baseURL }, models: { coder: { cost: { input: 1, output: 1 }, limit: { context: 100_000, output: 4000 } } } } },
  share: 'disabled',
  autoupdate: false,
  lsp: false,
  formatter: false,
  experimental: { openTelemetry: false },
  permission: { edit: 'ask', bash: 'ask' },
});

it.each(['auto', 'off'])('opencode lands a file, after a repair (sandbox %s)', async (sandbox) => {
  const binary = process.env.FANOUT_OPENCODE;
  if (!binary) throw new Error('Set FANOUT_OPENCODE to the path of the opencode binary.');
  const project = newProject({ 'a.txt': 'one\n' });
  const lead = await newModel({ lead: [task([{ label: 'greeting', seat: 'opencode', verify: 'grep -q world hello.txt' }]), 'Done.'] });
  const model = await newModel({
    '*': ({ tools, last, said }) => {
      // It asks for a title too.
      if (!tools.length) return 'Greeting';
      if (last !== said.at(-1)) return 'I wrote the greeting.';
      return last.includes('Your check failed') ? call('bash', { command: 'echo world >> hello.txt', description: 'Add a line' }) : call('write', { filePath: 'hello.txt', content: 'hello\n' });
    },
  });
  const home = project.beside('home');
  const variables = { ...OFFLINE, OPENCODE_CONFIG_CONTENT: JSON.stringify(configFor(model.url)) };
  fs.mkdirSync(path.join(home, '.fanout/seats'), { recursive: true });
  fs.writeFileSync(path.join(home, '.fanout/seats/opencode.md'), `---\ncommand: ${JSON.stringify([binary, 'acp'])}\nenv: ${JSON.stringify(variables)}\n---\n`);
  const env = { HOME: home, ...Object.fromEntries(['DATA', 'STATE', 'CONFIG', 'CACHE'].map((kind) => [`XDG_${kind}_HOME`, path.join(home, kind.toLowerCase())])) };

  const { code, stdout, stderr } = await fanout(project, ['run', '--yes', '--json', ...modelOptions(lead, { sandbox }), 'Greet the world.'], { env });
  expect(code, stderr + lead.report()).toBe(0);
  expect(project.read('hello.txt')).toBe('hello\nworld\n');
  expect(project.status()).toEqual(['?? hello.txt']);
  expect(lead.report()).toMatch(/landed, own check passed[^]*I wrote the greeting/);

  const events = stdout.trim().split('\n').map((line) => JSON.parse(line));
  const of = (type) => events.filter((event) => event.type === type && (event.agent ?? event.question.agent) === 'j1');
  expect(of('question.asked').filter(({ question }) => question.kind === 'agent-call')).toHaveLength(2);
  expect(of('message').flatMap(({ message }) => (message.role === 'tool' ? [[message.name, message.failed]] : []))).toEqual([['edit_file', false], ['bash', false]]);
  expect(of('usage').some(({ usage }) => usage.usd > 0)).toBe(true);
  // Only in the sandbox is a repair sure to find the folder that the session began in.
  if (!stdout.includes('runs with no sandbox')) expect(of('session.opened')).toHaveLength(1);
  expect(isRunning(`${binary} acp`)).toBe(false);
});
