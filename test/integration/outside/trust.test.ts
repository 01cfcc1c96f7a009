import fs from 'node:fs';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { findProgram } from '../../../extension/system/programs';
import { fanout, modelOptions } from '../../support/cli';
import { task } from '../../support/scripted-model';
import { fanOut, newModel, noSandbox } from '../../support/team';
import { leadFor, messagesOf, reportOf, withAgent } from './rig';

const KEY = 'sk-test-0123456789abcdef';
const answers = () => 'Hello.';

afterEach(() => void vi.unstubAllEnvs());

describe('its permission requests', () => {
  const asks = async ({ ask }) => JSON.stringify([await ask({ kind: 'execute', title: 'Install', rawInput: { command: 'npm ci' } })]);

  it.each([['yes', 'allow_once'], ['no', 'reject_once']])('join the queue, and %s is sent as %s', async (choice, option) => {
    const team = await fanOut(withAgent([asks]).project, leadFor(), { answer: () => choice });
    expect(team.asked('agent-call')).toMatchObject([{ agent: team.job('job').id, title: expect.stringContaining('guest "Install"'), detail: 'command: npm ci' }]);
    expect(reportOf(team)).toEqual([option]);
    expect(team.events.some(({ type, activity }) => type === 'activity' && activity?.is === 'asking' && activity.until === undefined)).toBe(true);
  });

  it("are followed by the user's reason for a no", async () => {
    const { project, prompts } = withAgent([asks, answers]);
    await fanOut(project, leadFor(), { answer: () => ({ choice: 'no', comment: 'Use pnpm.' }) });
    expect(prompts()[1]).toBe('The user did not allow "Install", and said:\nUse pnpm.');
  });

  it('with no sandbox can be allowed for good only for files in its tree', async () => {
    const { project } = withAgent([async ({ ask }) => {
      const edit = (path) => ask({ kind: 'edit', title: path, locations: [{ path }] });
      return JSON.stringify([await edit('a.txt'), await edit('b.txt'), await edit('../c.txt'), await ask({ kind: 'execute', title: 'ls' })]);
    }]);
    const team = await fanOut(project, leadFor(), { settings: { sandbox: 'off' }, answer: ({ remember }) => (remember ? 'always' : 'no') });
    expect(reportOf(team)).toEqual(['allow_once', 'allow_once', 'reject_once', 'reject_once']);
    expect(team.asked('agent-call')).toHaveLength(3);
    expect(team.notices()).toContain('guest runs with no sandbox');
  });

  it('are withdrawn when it exits', async () => {
    const { project } = withAgent([async ({ ask, request }) => {
      void ask({ title: 'Never mind' });
      await request('fs/read_text_file', { path: 'a.txt' });
      process.exit(1);
    }]);
    const team = await fanOut(project, leadFor(), { answer: () => undefined });
    expect([team.asked('agent-call').length, team.state.questions, team.job('job').status.is]).toEqual([1, [], 'failed']);
  });
});

describe("a repository's command", () => {
  const two = { lead: [task(['x', 'y'].map((label) => ({ label, seat: 'guest' }))), 'Done.'] };

  it('is not run after a no, which all its children share', async () => {
    const { project, methods } = withAgent([answers], { inRepository: true, keys: 'env: {MODE: fast}' });
    const team = await fanOut(project, two, { answer: () => 'no' });
    expect(team.asked('agent')).toMatchObject([{ detail: expect.stringMatching(/^Runs: .*agent\.cjs.*\nVariables set: MODE=fast\nReads and writes: /) }]);
    expect([team.text('x'), team.text('y')]).toEqual(Array(2).fill(expect.stringContaining('not allowed to start')));
    expect(methods()).toEqual([]);
  });

  it('is remembered until it changes', async () => {
    const { project, writeSeat } = withAgent([answers], { inRepository: true });
    const run = async () => {
      const team = await fanOut(project, two, { answer: () => 'always' });
      expect(team.statuses()).toEqual({ x: 'answered', y: 'answered' });
      return team.asked('agent').length;
    };
    expect([await run(), await run()]).toEqual([1, 0]);
    writeSeat('env: {NODE_NO_WARNINGS: 1}');
    expect(await run()).toBe(1);
  });

  it('is not allowed by --yes', async () => {
    const { project, methods } = withAgent([answers], { inRepository: true });
    const { code, stderr } = await fanout(project, ['run', '--yes', ...modelOptions(await newModel(leadFor())), 'Do it.'], { env: { HOME: project.beside('home') } });
    expect([code, methods()]).toEqual([1, []]);
    expect(stderr).toContain('Only a person can allow it');
  });

  it.each(['env: [ANTHROPIC_API_KEY]', 'env:\n  TOKEN: ${env:COPY}'])("cannot take a provider's key by %s", async (keys) => {
    vi.stubEnv('ANTHROPIC_API_KEY', KEY).stubEnv('COPY', KEY);
    const { project, methods } = withAgent([answers], { inRepository: true, keys });
    const team = await fanOut(project, leadFor(), { answer: () => 'yes' });
    expect(team.text('job')).toContain('which a repository cannot give to an outside agent');
    expect(methods()).toEqual([]);
  });
});

it("the user's dotenv secrets stay out of its transcript, its questions, its report and its failure, even when they come in pieces", async () => {
  const { project } = withAgent([async ({ fs, call, ask, say, text }) => {
    const env = fs.readFileSync('.env', 'utf8').trim();
    if (text.includes('Crash')) return (fs.writeSync(2, env), process.exit(1));
    await call('execute', { command: 'cat .env' }, () => env);
    await ask({ kind: 'execute', title: env, rawInput: { command: `${env} npm start` } });
    for (const piece of `I found ${env} there.`.match(/.{1,4}/g)) await say(piece);
  }], { files: { '.gitignore': '.env\n', '.worktreeinclude': '.env\n' } });
  project.write({ '.env': `STRIPE_KEY=${KEY}\n` });
  const team = await fanOut(project, leadFor());
  const hidden = 'STRIPE_KEY=[hidden secret STRIPE_KEY]';
  expect(messagesOf(team)[2].text).toBe(hidden);
  expect(team.model.report()).toContain(`I found ${hidden} there.`);
  expect(team.events.flatMap(({ type, agent, text }) => (type === 'delta' && agent === team.job('job').id ? text : [])).join('')).toBe(`I found ${hidden} there.`);
  const crashed = await fanOut(project, leadFor({ prompt: 'Crash.' }));
  expect(crashed.text('job')).toContain(hidden);
  expect(JSON.stringify([team.events, crashed.events])).not.toContain(KEY);
});

describe.each(['auto', 'off'])('with sandbox %s', (sandbox) => {
  const settings = { sandbox };

  it("it gets only the keys that the user's seat names, and they stay out of the journal", async () => {
    vi.stubEnv('ANTHROPIC_API_KEY', KEY).stubEnv('OPENAI_API_KEY', `${KEY}-other`).stubEnv('COPY', `${KEY}-other`);
    const { project } = withAgent([async ({ call, say }) => {
      const key = process.env.ANTHROPIC_API_KEY;
      await call('execute', { command: `echo ${key}` }, () => key);
      await say(JSON.stringify([Object.keys(process.env).filter((name) => process.env[name].startsWith('sk-test')), key]));
    }], { keys: 'env: [ANTHROPIC_API_KEY]' });
    const team = await fanOut(project, leadFor(), { settings });
    expect(reportOf(team)).toEqual([['ANTHROPIC_API_KEY'], '***']);
    expect(messagesOf(team)[2].text).toBe('***');
    expect(JSON.stringify(team.events)).not.toContain(KEY);
  });

  it('its file requests stay in its tree', async () => {
    const { project } = withAgent([async ({ fs, request, outcome, given }) => {
      const at = (name) => `${process.cwd()}/${name}`;
      const write = (path) => outcome(() => request('fs/write_text_file', { path, content: 'new\n' }));
      const read = (path) => outcome(() => request('fs/read_text_file', { path }));
      fs.symlinkSync(given.secret, 'link');
      const refused = [await write(given.secret), await write(at('../stray')), await write(at('link')), await read(given.secret), await read(at('link'))];
      fs.rmSync('link');
      return JSON.stringify({
        refused,
        git: [await write(at('.git')), await write(at('sub/.git/config'))],
        allowed: [await write(at('new/b.txt')), await write(given.inCheckout)],
        missing: await read(at('none.txt')),
        lines: (await request('fs/read_text_file', { path: at('lines.txt'), line: 2, limit: 2 })).content,
      });
    }], { files: { 'lines.txt': '1\n2\n3\n4\n' }, given: ({ beside, path }) => ({ secret: beside('secret'), inCheckout: path('c.txt') }) });
    fs.writeFileSync(project.beside('secret'), 'secret');
    const team = await fanOut(project, leadFor(), { settings });
    expect(reportOf(team)).toEqual({
      refused: Array(5).fill(expect.stringContaining('leads outside your working tree')),
      git: Array(2).fill(expect.stringContaining('belongs to git')),
      allowed: ['allowed', 'allowed'],
      missing: expect.stringContaining('Resource not found'),
      lines: '2\n3\n',
    });
    expect(team.job('job').work.files.map(({ path }) => path)).toEqual(['c.txt', 'new/b.txt']);
    expect(fs.readFileSync(project.beside('secret'), 'utf8')).toBe('secret');
  });

  it('a read-only job changes nothing that lands', async () => {
    const { project } = withAgent([async ({ fs, request, ask, outcome }) => {
      await outcome(() => fs.writeFileSync('a.txt', 'changed\n'));
      return JSON.stringify([await outcome(() => request('fs/write_text_file', { path: 'b.txt', content: '' })), await ask({ kind: 'edit', title: 'a.txt' })]);
    }]);
    const team = await fanOut(project, leadFor({ readOnly: true }), { settings, answer: () => 'yes' });
    expect(reportOf(team)).toEqual([expect.stringContaining('read-only'), 'reject_once']);
    expect([team.text('job'), project.status()]).toEqual(['done, no changes', []]);
  });
});

describe.skipIf(noSandbox)('the sandbox', () => {
  it('lets it write its tree and its home, and keeps it from the checkout, git and the state folder', async () => {
    const { project } = withAgent([async ({ fs, childProcess, outcome, home, given: { root, state } }) => {
      const write = (path) => outcome(() => fs.writeFileSync(path, 'new\n'));
      return JSON.stringify({
        allowed: [await write('b.txt'), await write(`${home}/login`)],
        refused: [await write(`${root}/a.txt`), await write(`${root}/c.txt`), await write(`${root}/.git/config`), await write('.git'), await write(`${state}/config.json`)],
        state: fs.existsSync(`${state}/marker`),
        status: childProcess.execSync('git status --porcelain').toString(),
      });
    }], { given: ({ root, home }) => ({ root, state: home }) });
    fs.mkdirSync(project.home);
    fs.writeFileSync(`${project.home}/marker`, '');
    expect(reportOf(await fanOut(project, leadFor()))).toEqual({ allowed: ['allowed', 'allowed'], refused: Array(5).fill('EROFS'), state: false, status: '?? b.txt\n' });
    expect(project.status()).toEqual(['?? b.txt']);
  });

  it.each(['repo/src', 'state', 'home'])('refuses %s as its home', async (folder) => {
    const { project, writeSeat } = withAgent([answers]);
    writeSeat(`home: ${project.beside(folder)}`, 'command: git');
    expect((await fanOut(project, leadFor())).text('job')).toContain('its home cannot include');
  });
});

it.skipIf(noSandbox || process.platform !== 'linux')('is started again when the user deletes a file just as the sandbox mounts over it', async () => {
  const { project, methods } = withAgent([answers]);
  const bin = project.beside('bin');
  fs.mkdirSync(bin);
  fs.writeFileSync(`${bin}/bwrap`, `#!/bin/sh\ncase "$*" in *agent.cjs*) /bin/rm -f '${project.path('a.txt')}';; esac\nexec '${findProgram('bwrap')}' "$@"\n`, { mode: 0o755 });
  const { code, stderr } = await fanout(project, ['run', ...modelOptions(await newModel(leadFor())), 'go'], { env: { HOME: project.beside('home'), PATH: `${bin}:${process.env.PATH}` } });
  expect([code, project.has('a.txt'), methods()], stderr).toEqual([0, false, ['new', 'prompt']]);
});
