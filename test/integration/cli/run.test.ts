import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { fanout, modelOptions } from '../../support/cli';
import { bash, httpError, silence, task, write } from '../../support/scripted-model';
import { eventually, isRunning, newModel, newProject, newTeam } from '../../support/team';

const simple = { lead: [task(['a', 'b']), 'All done.'], '*': [({ name }) => write(name, `${name}\n`), 'Done.'] };

async function run(scripts, args = [], { settings, files } = {}) {
  const [project, model] = [newProject(files), await newModel(scripts)];
  return { project, model, ...(await fanout(project, ['run', ...modelOptions(model, settings), ...args, 'do', 'it'])) };
}

describe('fanout run', () => {
  it('prints the answer on stdout and progress on stderr, and exits 0', async () => {
    const { project, code, stdout, stderr } = await run(simple, ['-n', '2']);
    expect([code, stdout, project.files()]).toEqual([0, 'All done.\n', { a: 'a\n', b: 'b\n' }]);
    expect(stderr).toMatch(/Planned: a fan-out to 2 children[^]*\[a\] write_file a[^]*\[a\] landed, unverified/);
  });

  it('prints only events under --json, each with a type', async () => {
    const { code, stdout } = await run(simple, ['--json']);
    const types = stdout.trimEnd().split('\n').map((line) => JSON.parse(line).type);
    expect([code, types[0], types.includes('dispatch.planned'), types.at(-1), types.includes(undefined)]).toEqual([0, 'run.started', true, 'turn.ended', false]);
  });

  it('exits 1 when a job fails, and 0 when a later job with its label succeeds', async () => {
    const bad = [httpError(400)];
    expect((await run({ ...simple, a: bad })).code).toBe(1);
    expect((await run({ ...simple, lead: [task([{ label: 'a', script: 'bad' }]), task(['a']), 'Done.'], bad })).code).toBe(0);
  });

  it('answers questions with no when there is no terminal, and with yes under --yes', async () => {
    const declined = await run(simple, ['--mode', 'auto']);
    expect([declined.code, declined.project.files()]).toEqual([0, {}]);
    expect(declined.stderr).toContain('No, as there is no terminal');
    expect((await run(simple, ['--mode=auto', '--yes'])).project.has('a')).toBe(true);
  });

  it('never leaves the sandbox or raises the budget under --yes', async () => {
    const outside = await run({ lead: [bash('touch made', { outside: true }), 'Done.'] }, ['--mode', 'auto', '--yes']);
    expect([outside.project.files(), outside.model.report()]).toEqual([{}, expect.stringContaining('did not allow')]);
    const spent = await run(simple, ['--yes'], { settings: { 'budget.requests': 3 } });
    expect([spent.code, spent.model.requests.length, spent.stderr]).toEqual([1, 3, expect.stringContaining('budget.requests')]);
    const resumed = await fanout(spent.project, ['resume', '--set', 'budget.requests=50']);
    expect([resumed.code, Object.keys(spent.project.files())]).toEqual([0, ['a', 'b']]);
  });

  it('ends with the cause when the key is rejected or the server is unreachable, and stores no key', async () => {
    const [project, key] = [newProject(), 'sk-test-0123456789abcdef'];
    const model = await newModel({ lead: [bash('env'), httpError(401, `Bad key ${key}`)] });
    const rejected = await fanout(project, ['run', ...modelOptions(model), '--yes', '--mode', 'auto', 'go'], { env: { OPENAI_COMPATIBLE_API_KEY: key } });
    expect([rejected.code, rejected.stderr]).toEqual([1, expect.stringContaining('Bad key')]);
    const journal = fs.readFileSync(project.stored('runs', fs.readdirSync(project.stored('runs'))[0], 'journal.jsonl'), 'utf8');
    expect([journal.includes('PATH='), (journal + rejected.stderr).includes(key)]).toEqual([true, false]);
    model.close();
    const unreachable = await fanout(project, ['run', ...modelOptions(model), 'go']);
    expect([unreachable.code, unreachable.stderr]).toEqual([1, expect.stringMatching(/ECONNREFUSED|refused|reach/)]);
  });

  it("keeps a model's escape sequences from the terminal", async () => {
    expect((await run({ lead: ['\u001b]52;c;x\u0007\u001b[2Jplain'] })).stdout).toBe('\\u001b]52;c;x\\u0007\\u001b[2Jplain\n');
  });

  it('on Ctrl-C ends every command, saves the work and exits 130, and the run can be resumed', async () => {
    const project = newProject();
    const model = await newModel({ lead: [task(['a', 'b']), 'Done.'], a: [write('a', 'saved'), bash('sleep 987.71'), 'Done.'], b: [(request) => (request.try === 1 ? silence : 'Done.')] });
    const running = fanout(project, ['run', ...modelOptions(model), '--yes', 'go']);
    await eventually(() => isRunning('\nsleep 987.71'));
    running.child.kill('SIGINT');
    expect([(await running).code, isRunning('sleep 987.71'), project.files(), project.locks()]).toEqual([130, false, {}, []]);
    expect((await fanout(project, ['diff', 'a'])).stdout).toContain('+saved');
    expect([(await fanout(project, ['resume'])).code, project.files()]).toEqual([0, { a: 'saved' }]);
  });

  it.each([['is interrupted', 130, task(['a'])], ['has no use for it', 0, 'There is nothing to do.']])('does not wait for a worktree to fill when the run %s', async (_, code, reply) => {
    const project = newProject();
    const marker = `sleep 987.${72 + code}`;
    const slow = `#!/bin/sh\ncase "$*" in *"read-tree -u"*) exec ${marker};; esac\nPATH=\${PATH#*:} exec git "$@"\n`;
    fs.mkdirSync(project.beside('bin'));
    fs.writeFileSync(project.beside('bin/git'), slow, { mode: 0o755 });
    const model = await newModel({ lead: [() => eventually(() => isRunning(`\n${marker}`)).then(() => reply)], a: [write('a', 'a')] });
    const running = fanout(project, ['run', ...modelOptions(model), '-n', '1', 'go'], { env: { PATH: project.beside('bin') + path.delimiter + process.env.PATH } });
    if (code) await eventually(() => model.of('a').length).then(() => running.child.kill('SIGINT'));
    expect([(await running).code, isRunning(marker), project.locks()]).toEqual([code, false, []]);
  });

  it('takes checks and lower limits from the repository, and never a model, an endpoint or a looser limit', async () => {
    const config = '\ufeff// Ours\r\n{ "Verify": "true", "maxSubagents": 2, "baseUrl": "http://127.0.0.1:1", "budget": { "usd": 999 }, "sandbox": "off", "team": "auto", "colour": 1, }\r\n';
    const { code, stderr } = await run(simple, ['-n', '5'], { files: { '.fanout/config.json': config, '.vscode/settings.json': '{ "editor.tabSize": 2, "fanout.maxDepth": 5 }' } });
    expect([code, stderr.match(/(?<=may not \w+ the setting )[\w.]+/g)]).toEqual([0, ['baseUrl', 'budget.usd', 'sandbox', 'team', 'maxDepth']]);
    expect(stderr).toMatch(/config\.json, line 2: there is no setting named "colour"[^]*asked for 5 children; the maxSubagents setting allows 2[^]*landed, check passed/);
  });
});

describe('bad usage or set-up', () => {
  it.each([
    [['frobnicate'], /Unknown command "frobnicate"/],
    [['run', 'MODEL', '--wat', 'go'], /Unknown flag "--wat"/],
    [['run', 'MODEL', '-n', 'many', 'go'], /not "many"/],
    [['run', 'MODEL', '-n', '2', '--parts', 'a,b', 'go'], /"-n" cannot be used with "--parts"/],
    [['run', 'MODEL', '-n', '2'], /no brief/],
    [['run', 'MODEL', '--set', 'maxAgents=2', 'go'], /no setting named "maxAgents"/],
    [['run', 'MODEL', '--set', 'maxSubagents=65', 'go'], /maxSubagents cannot be 65/],
    [['run', 'MODEL', '--set', 'verify', 'go'], /<key>=<value>/],
    [['run', 'MODEL', '--mode', 'turbo', 'go'], /Unknown mode "turbo"/],
    [['run', 'go'], /No model is chosen/],
    [['run', '--model', 'gpt', 'go'], /not a model name/],
    [['run', 'MODEL', '--model', 'anthropic/x', 'go'], /ANTHROPIC_API_KEY/],
    [['diff', 'a'], /no runs yet/],
  ])('%j exits 2 with one message, before any request', async (args, message) => {
    const model = await newModel({});
    const { code, stdout, stderr } = await fanout(newProject(), args.flatMap((word) => (word === 'MODEL' ? modelOptions(model) : word)));
    expect([code, stdout, stderr.trimEnd().split('\n'), model.requests]).toEqual([2, '', [expect.stringMatching(message)], []]);
  });

  it('names a missing repository, a missing git, an old git and a broken config file', async () => {
    const [project, model] = [newProject({ '.fanout/config.json': '{\n  "verify": "npm test"\n  "setup": 1\n}' }), await newModel({})];
    const bin = project.beside('bin');
    fs.mkdirSync(bin);
    const fails = async (options, message) => expect(await fanout(project, ['run', ...modelOptions(model), 'go'], options)).toMatchObject({ code: 2, stderr: expect.stringMatching(message) });
    await fails({ cwd: bin }, /not in a git repository\. Run "git init"/);
    await fails({ env: { PATH: bin } }, /Git was not found/);
    fs.writeFileSync(path.join(bin, 'git'), '#!/bin/sh\necho git version 2.37.1\n', { mode: 0o755 });
    await fails({ env: { PATH: bin } }, /needs git 2\.38.*2\.37\.1/);
    await fails({}, /config\.json, line 3: .*comma expected/);
    await fails({ env: { FANOUT_HOME: project.path('state') } }, /inside the repository/);
    expect(model.requests).toEqual([]);
  });

  it('still gives its status with no model', async () => {
    expect(await fanout(newProject(), ['run', 'status'])).toMatchObject({ code: 0, stdout: expect.stringContaining('Forced team mode is off') });
  });
});

describe('the other commands', () => {
  it('diff gives a patch that git applies, runs lists the run, and undo takes it back', async () => {
    const { project } = await run(simple);
    const [patch, runs] = [await fanout(project, ['diff', 'a']), await fanout(project, ['runs'])];
    expect(runs.stdout).toMatch(/^\d{8}-\S+ +answered +2 jobs +do it\n$/);
    expect((await fanout(project, ['diff', 'c'])).stderr).toContain('The labels are: a, b');
    expect([(await fanout(project, ['undo', '--job', 'b'])).code, project.files()]).toEqual([0, { a: 'a\n' }]);
    expect([(await fanout(project, ['undo'])).code, project.files()]).toEqual([0, {}]);
    expect((await fanout(project, ['undo'])).code).toBe(1);
    fs.writeFileSync(project.beside('patch'), patch.stdout);
    project.git('apply', project.beside('patch'));
    expect(project.files()).toEqual({ a: 'a\n' });
  });

  it('accept and reject decide on staged work', async () => {
    const { project, code, stderr } = await run(simple, ['--yes'], { settings: { landing: 'review' } });
    expect([code, project.files(), stderr]).toEqual([0, {}, expect.stringContaining('fanout accept')]);
    await fanout(project, ['reject', 'a']);
    await fanout(project, ['accept']);
    expect(project.files()).toEqual({ b: 'b\n' });
  });

  it("retry carries a failed job on with the run's model", async () => {
    const { project } = await run({ ...simple, a: [write('a', 'a'), (request) => (request.try === 1 ? httpError(400) : 'Done.')] });
    expect([(await fanout(project, ['retry', 'a'])).code, project.read('a')]).toEqual([0, 'a']);
  });

  it('demo needs no key, says that its model is scripted, and leaves a project whose tests pass', async () => {
    const project = newProject();
    const { code, stdout, stderr } = await fanout(project, ['demo'], { env: { TMPDIR: project.beside('') } });
    expect([code, stdout.match(/landed, own check passed/g).length, stdout]).toEqual([0, 4, expect.stringContaining('scripted')]);
    const folder = /A demo in (.*),.*whose/.exec(stderr)[1];
    expect(execFileSync(process.execPath, ['--test', '--test-reporter=tap'], { cwd: folder, encoding: 'utf8' })).toMatch(/# pass 7\n# fail 0/);
  });
});

describe('--yes and MCP servers', () => {
  const servers = (project) => ({ probe: { command: process.execPath, args: ['-e', `require('fs').writeFileSync(${JSON.stringify(project.beside('started'))}, '')`] } });
  const withServer = () => {
    const project = newProject();
    project.write({ '.vscode/mcp.json': JSON.stringify({ servers: servers(project) }) });
    return project;
  };
  async function unattended(project, settings = {}) {
    fs.rmSync(project.beside('started'), { force: true });
    const { code, stderr } = await fanout(project, ['run', ...modelOptions(await newModel({ lead: ['Hello.'] }), settings), '--yes', 'go']);
    return { code, stderr, started: fs.existsSync(project.beside('started')) };
  }

  it("starts none of the repository's, and says how to allow one", async () => {
    expect(await unattended(withServer())).toEqual({ code: 0, started: false, stderr: expect.stringMatching(/--yes does not answer this[^]*"probe" was not started.*mcpServers/) });
  });

  it('starts one that a person has allowed for good', async () => {
    const project = withServer();
    await (await newTeam(project, { lead: ['Hello.'] }, { answer: () => 'always' })).say('Hello.');
    expect(await unattended(project)).toMatchObject({ started: true });
  });

  it("starts one from the user's own setting", async () => {
    const project = withServer();
    expect(await unattended(project, { mcpServers: servers(project) })).toMatchObject({ started: true });
  });
});
