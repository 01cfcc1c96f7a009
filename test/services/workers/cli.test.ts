import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { expect, it } from 'vitest';
import { findProgram } from '../../../extension/system/programs';
import { CLI, fanout, modelOptions } from '../../support/cli';
import { bash, task, write } from '../../support/scripted-model';
import { eventually, isRunning, newModel, newProject } from '../../support/team';
import { openGate, startRedis, startWorker, tap, waitAt } from '../../support/workers';
import { objectsOn, oneChild, placesIn, rig, sleeper, WHERE } from './rig';

const eventsOf = ({ stdout }) => stdout.split('\n').slice(0, -1).map((line) => JSON.parse(line));

it('fans out to two workers, and redelivers the job of one that is killed', async () => {
  const project = newProject({ 'old.txt': 'only in history\n' });
  project.git('rm', '-q', 'old.txt');
  project.write({ '.gitignore': '.env\n', '.env': 'hunter2-dotenv\n', '.worktreeinclude': '.env\n', 'code.txt': 'tracked content\n' });
  project.commit('A message of the past');
  const redis = await startRedis();
  const { url, sent } = await tap(redis);
  const workers = await Promise.all(['w1', 'w2'].map((name) => startWorker(project, url, name)));
  const model = await newModel({
    lead: [task([{ label: 'a', verify: 'test -s a.txt' }, 'b', 'c']), 'All done.'],
    a: [write('a.txt', 'start\n'), bash(`echo waiting; ${waitAt('a')}; echo $WHERE >> a.txt`), 'Done.'],
    '*': [({ name }) => bash(`env > ${name}.env.txt; ls -A > ${name}.txt`), 'Done.'],
  });
  const env = { FANOUT_WORKERS_URL: url, OPENAI_COMPATIBLE_API_KEY: 'sk-the-model-key-123456', ONLY_AT_HOME: 'a-home-variable' };
  const run = fanout(project, ['run', '--json', ...modelOptions(model, { verify: 'test -n "$WHERE"', setup: 'true' }), '-n', '3', 'do it'], { env });
  const placesOfA = () => placesIn(eventsOf(run.output).filter(({ agent, call }) => agent === 'j1' && call));

  await eventually(() => eventsOf(run.output).some(({ type, text }) => type === 'output' && text === 'waiting\n'));
  const [victim, survivor] = placesOfA()[0] === 'w1' ? workers : workers.toReversed();
  await victim.end('SIGKILL');
  await eventually(() => placesOfA().length === 2);
  openGate(project, 'a');

  const { code } = await run;
  const events = eventsOf(run.output);
  expect([code, placesOfA(), project.read('a.txt')]).toEqual([0, [victim.name, survivor.name], `start\n${survivor.name}\n`]);
  expect(placesIn(events)).not.toContain('home');
  expect(events.filter(({ type }) => type === 'write.started').flatMap(({ landings }) => landings.map(({ verdict }) => verdict))).toEqual(['passed', 'passed', 'passed']);
  expect(project.read('b.txt').split('\n')).toEqual(['.git', '.gitignore', '.worktreeinclude', 'b.env.txt', 'b.txt', 'code.txt', '']);

  const travelled = sent().toString('latin1') + objectsOn(survivor) + project.read('b.env.txt');
  expect(travelled).toContain('tracked content');
  for (const secret of ['hunter2-dotenv', 'sk-the-model-key', 'a-home-variable', 'only in history', 'A message of the past']) expect(travelled).not.toContain(secret);
  const client = redis.client();
  await eventually(async () => !(await Promise.all((await client.keys('*')).map((key) => client.pttl(key)))).includes(-1));
});

it('works from a copy of dist alone, and says where each command ran', async () => {
  const [project, redis] = [newProject(), await startRedis()];
  fs.cpSync(path.dirname(CLI), project.beside('dist'), { recursive: true });
  const cli = project.beside('dist/cli.js');
  await startWorker(project, redis.url, 'w1', { cli });
  const model = await newModel({ lead: [bash(WHERE), task(['a']), 'Done.'], a: [bash('touch a'), bash('git status'), 'Done.'] });
  const { code, stderr } = await fanout(project, ['run', ...modelOptions(model, { 'workers.url': redis.url, verify: 'test -e a' }), 'do it'], { cli });
  expect([code, project.has('a'), model.of('lead')[1].last]).toEqual([0, true, 'home']);
  expect(stderr).toMatch(/\[a\] running on w1: touch a[^]*\[a\] running on this machine \(it only reads\): git status[^]*\[lead\] checking on w1: test -e a/);
});

it('ends the processes on a worker when home is killed', async () => {
  const { project, redis } = await rig();
  const command = sleeper();
  const model = await newModel({ lead: [task(['a']), 'Done.'], a: [bash(command)] });
  const run = fanout(project, ['run', ...modelOptions(model, { 'workers.url': redis.url }), 'do it']);
  await eventually(() => run.output.stderr.includes('running on w1') && isRunning(command));
  run.child.kill('SIGKILL');
  await eventually(() => !isRunning(command));
});

it('stops a worker on Ctrl-C, which ends its command and hands the job to another', async () => {
  const rigged = await rig();
  const command = sleeper();
  const team = await oneChild(rigged, [bash(`[ $WHERE = w1 ] && ${command}; ${WHERE}`)]);
  await team.start();
  await eventually(() => isRunning(command));
  await startWorker(rigged.project, rigged.redis.url, 'w2');
  expect([(await rigged.workers[0].end('SIGINT')).code, isRunning(command)]).toEqual([0, false]);
  await team.session.idle();
  expect([team.results(), team.warnings()]).toEqual([['w2'], []]);
});

it('refuses to start a worker with no sandbox, unless told to', async () => {
  const [project, redis] = [newProject(), await startRedis()];
  fs.mkdirSync(project.beside('bin'));
  for (const name of ['git', 'bash', 'sh']) fs.symlinkSync(findProgram(name), project.beside(`bin/${name}`));
  const env = { PATH: project.beside('bin') };
  await expect(startWorker(project, redis.url, 'w1', { env })).rejects.toThrow(/No sandbox works[^]*--no-sandbox/);
  const worker = await startWorker(project, redis.url, 'w1', { env, args: ['--no-sandbox'] });
  expect(worker.output.stderr).toContain('There is no sandbox');
  expect((await (await oneChild({ project, redis }, [bash(WHERE)])).run()).results()).toEqual(['w1']);
});

it('signs in with a user and password, which no command, journal or message shows', async () => {
  const password = 'p@ss/w0rd-of-redis';
  const redis = await startRedis((port) => ['--port', String(port), '--user', 'default', 'off', '--user', 'team', 'on', `>${password}`, '~fanout:*', '&fanout:*', '+@all', '-@dangerous', '+info']);
  const addressWith = (secret) => `redis://team:${encodeURIComponent(secret)}@127.0.0.1:${redis.port}/2`;
  const url = addressWith(password);
  const project = newProject();
  await expect(startWorker(project, addressWith('wrong-w0rd'), 'w1')).rejects.toThrow(/^fanout: The worker cannot start: Redis did not accept the user or password.\n$/);
  const worker = await startWorker(project, url, 'w1', { env: { A_COPY: url } });

  const snoop = bash(`${WHERE}; env; cat /proc/*/environ /proc/*/cmdline`);
  const model = await newModel({ lead: [snoop, task(['a']), 'Done.'], a: [snoop, 'Done.'] });
  const good = await fanout(project, ['run', '--json', ...modelOptions(model), 'do it'], { env: { FANOUT_WORKERS_URL: url, A_COPY: url } });
  const bad = await fanout(project, ['run', ...modelOptions(model, { 'workers.url': addressWith('wrong-w0rd') }), 'do it']);
  expect([good.code, bad.code, ...model.of('a').flatMap(({ results }) => results.map((text) => text.split('\n')[0]))]).toEqual([0, 0, 'w1', 'home']);
  expect(bad.stderr).toContain('warning: Commands run on this machine until a worker can be reached: Redis did not accept the user or password.');

  const journals = fs.readdirSync(project.stored('runs')).map((run) => fs.readFileSync(project.stored('runs', run, 'journal.jsonl'), 'utf8'));
  expect([good.stdout, good.stderr, bad.stderr, worker.output.stderr, ...journals, ...model.requests.map(({ raw }) => raw)].filter((text) => /w0rd|redis:\/\//.test(text))).toEqual([]);
});

it('speaks TLS, trusting a private authority only when it is named', async () => {
  const project = newProject();
  const [key, certificate] = ['key.pem', 'certificate.pem'].map(project.beside);
  execFileSync('openssl', ['req', '-x509', '-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:prime256v1', '-nodes', '-days', '1', '-subj', '/CN=test', '-addext', 'subjectAltName=IP:127.0.0.1', '-keyout', key, '-out', certificate], { stdio: 'pipe' });
  const { port } = await startRedis((free) => ['--port', '0', '--tls-port', String(free), '--tls-cert-file', certificate, '--tls-key-file', key, '--tls-auth-clients', 'no', '--requirepass', 'secret']);
  const redis = { url: `rediss://:secret@127.0.0.1:${port}` };
  await expect(startWorker(project, redis.url, 'w1')).rejects.toThrow(/certificate of Redis was not accepted/);
  await startWorker(project, redis.url, 'w1', { args: ['--ca', certificate] });

  const trusting = await (await oneChild({ project, redis }, [bash(WHERE)], { settings: { 'workers.ca': certificate } })).run();
  const wary = await (await oneChild({ project, redis }, [bash(WHERE)])).run();
  expect([trusting.results(), wary.results(), wary.warnings()]).toEqual([['w1'], ['home'], [expect.stringContaining('certificate of Redis was not accepted')]]);
});
