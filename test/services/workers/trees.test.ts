import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { bash, read, task, write } from '../../support/scripted-model';
import { fanOut, newProject } from '../../support/team';
import { startRedis, startWorker, tap } from '../../support/workers';
import { objectsOn, oneChild, placesIn, rig, WHERE } from './rig';

describe('what travels', () => {
  it('is only what the worker lacks, also after it restarts', async () => {
    const SIZE = 1_000_000;
    const [project, redis] = [newProject({ 'big.bin': randomBytes(SIZE) }), await startRedis()];
    const home = await tap(redis);
    const worker = await startWorker(project, redis.url, 'w1');
    const first = await (await oneChild({ project, redis: home }, [bash('wc -c < big.bin > size'), write('note', 'hello'), bash('cp note copy')])).run();
    await worker.end('SIGINT');
    await startWorker(project, redis.url, 'w1');
    const second = await (await oneChild({ project, redis: home }, [bash('rm note')])).run();
    expect([first.places(), second.places(), project.read('size'), project.read('copy'), project.has('note')]).toEqual([['w1', 'w1'], ['w1'], `${SIZE}\n`, 'hello', false]);
    expect(Math.floor(home.sent().length / SIZE)).toBe(1);
  });

  it('keeps modes, links, deletions, odd names and the content of submodules, and leaves ignored files behind', async () => {
    const library = newProject({ 'lib.txt': 'library\n' });
    const rigged = await rig({ 'gone.txt': 'x', 'was-file': 'x', '.gitignore': '*.log\n' });
    const { project } = rigged;
    project.git('submodule', 'add', '-q', library.root, 'sub');
    project.commit();
    project.write({ '.git/info/exclude': 'private\n' });
    const command = 'cat sub/lib.txt > run.sh; chmod +x run.sh; ln -s run.sh link; rm gone.txt was-file; mkdir was-file; touch "was-file/é x" out.log private; echo more >> sub/lib.txt';
    let root;
    const team = await oneChild(rigged, [bash(command), bash(`git status --short; cd ${project.root} && sh -c pwd`), () => ((root = team.session.worktreeOf('j1')), bash('pwd'))]);
    await team.run();
    expect([team.places(), team.text('a')]).toEqual([['w1', 'w1', 'w1'], 'landed, unverified']);
    expect([project.read('link'), fs.statSync(project.path('run.sh')).mode & 0o100, project.read('sub/lib.txt')]).toEqual(['library\n', 0o100, 'library\nmore\n']);
    expect(['gone.txt', 'was-file/é x', 'out.log', 'private'].map(project.has)).toEqual([false, true, false, false]);
    expect(path.dirname(path.dirname(root))).toBe(project.stored('pool'));
    expect(team.results().slice(1)).toEqual([expect.stringMatching(new RegExp(` D gone.txt[^]*\n${root}$`)), root]);
  });

  it('is no dotenv file that git neither tracks nor ignores, also when it appears later', async () => {
    const rigged = await rig({ '.env.test': 'tracked\n', 'sub/code': '' });
    const { project } = rigged;
    project.write({ '.env.example': 'template\n', '.env/bin/python': 'a folder\n' });
    const addSecret = () => (project.write({ 'sub/é.env': 'API_KEY=hunter2-dotenv\n' }), write('a', 'a'));
    const team = await (await oneChild(rigged, [bash(WHERE), addSecret], { settings: { verify: 'test -e a' } })).run();
    expect([team.places(), team.text('a'), team.warnings()]).toEqual([['w1', 'home'], 'landed, check passed', [expect.stringMatching(/sub\/é\.env.*Have git ignore/)]]);
    expect(objectsOn(rigged.workers[0])).not.toContain('hunter2');
  });

  it('is nothing from a read-only child, and nothing past the size limit', async () => {
    const rigged = await rig();
    const reader = await (await oneChild(rigged, [bash('touch made')], { spec: { readOnly: true } })).run();
    expect([reader.places(), reader.results()]).toEqual([['w1'], [expect.stringContaining('Read-only file system')]]);
    const large = await (await oneChild(rigged, [bash(`[ -z "$WHERE" ] || truncate -s 65M large; ${WHERE}`)])).run();
    expect([large.results(), large.warnings(), rigged.project.files()]).toEqual([['home'], [expect.stringContaining('changed more than 64.0 MB')], {}]);
  });
});

describe('ignored files', () => {
  const build = 'mkdir -p dist && echo $WHERE > dist/out && echo once >> log.txt';

  it("stay with the child's worker for its next commands, and are made again when that worker is gone", async () => {
    const rigged = await rig({ '.gitignore': 'dist\n' }, ['w1', 'w2']);
    const stopItsWorker = async () => {
      await rigged.workers.find(({ name }) => name === team.places()[0]).end('SIGINT');
      return bash('cat dist/out');
    };
    const team = await oneChild(rigged, [bash(build), bash('sh -c "cat dist/out"'), bash('cat dist/out'), read('dist/out'), stopItsWorker], { spec: { verify: 'test -e dist/out' } });
    await team.run();
    const [first, second] = team.places()[0] === 'w1' ? ['w1', 'w2'] : ['w2', 'w1'];
    expect(team.results().slice(1)).toEqual([first, first, expect.stringContaining('only on the worker'), expect.stringMatching(new RegExp(`^${second}\n.*To bring back dist`))]);
    expect([team.text('a'), rigged.project.read('log.txt'), team.job('a').checked]).toEqual(['landed, own check passed', 'once\n', { own: { worker: second } }]);
  });

  it('keep a child at home once they are written there, as a background command does', async () => {
    const rigged = await rig({ '.gitignore': 'dist\nlocal.json\n' });
    const writer = await (await oneChild(rigged, [write('local.json', '{}'), bash(`cat local.json; ${WHERE}`)])).run();
    expect(writer.results()[1]).toBe('{}home');
    const server = await (await oneChild(rigged, [bash(build), bash('sleep 600', { background: true }), bash(WHERE)])).run();
    expect([server.places(), server.results()[2]]).toEqual([['w1', 'home', 'home'], expect.stringMatching(/^home\n.*without the ignored files that they made: dist/)]);
  });

  it('keep everything at home when dependencies are only there and there is no setup', async () => {
    const rigged = await rig({ '.gitignore': 'node_modules\n', 'node_modules/dep/index.js': '' });
    const verify = 'test -e node_modules/dep/index.js';
    const team = await (await oneChild(rigged, [bash('touch a')], { settings: { verify }, spec: { verify } })).run();
    expect([team.text('a'), team.places(), team.warnings()]).toEqual(['landed, check passed', ['home', 'home', 'home'], [expect.stringMatching(/only this machine has node_modules.*set `setup`/)]]);
  });

  it('blame no child when a check needs one that setup does not make', async () => {
    const rigged = await rig({ '.gitignore': '.env\n', '.env': 'A=1\n', '.worktreeinclude': '.env\n', 'check.sh': '. ./.env\n' });
    const team = await (await oneChild(rigged, [bash('touch a')], { settings: { setup: 'true', verify: 'bash check.sh' }, spec: { verify: 'bash check.sh' } })).run();
    expect([team.text('a'), team.job('a').repairs, team.places()]).toEqual(['landed, check passed', 0, ['w1', 'w1', 'home', 'home']]);
    expect(team.warnings()).toEqual([expect.stringContaining('failed on w1 passes here, and workers lack .env')]);
  });
});

describe('setup', () => {
  const files = { '.gitignore': 'node_modules\n', 'package-lock.json': '1' };
  const install = 'mkdir -p node_modules && cat /proc/sys/kernel/random/uuid > node_modules/stamp';

  it('is kept until a lock file or the command changes, or a child changes what it made', async () => {
    const rigged = await rig({ ...files, 'node_modules/stamp': 'home' });
    const stamps = [];
    const stamp = async (setup, then = 'true') => {
      const team = await (await oneChild(rigged, [bash(`sh -c 'cat node_modules/stamp; ${then}'`)], { settings: { setup }, spec: { verify: 'true' } })).run();
      expect(team.places()).toEqual(['w1', 'w1']);
      stamps.push(team.results()[0]);
      return stamps.indexOf(stamps.at(-1));
    };
    expect([await stamp(install, 'touch code'), await stamp(install)]).toEqual([0, 0]);
    rigged.project.write({ 'package-lock.json': '2' });
    expect([await stamp(install), await stamp(`${install};`, 'touch node_modules/extra'), await stamp(`${install};`)]).toEqual([2, 3, 4]);
  });

  it('gets the network only by the same question as at home', async () => {
    const rigged = await rig(files);
    const { port } = rigged.redis;
    const settings = { setup: `: < /dev/tcp/127.0.0.1/${port} && ${install}` };
    const refused = await (await oneChild(rigged, [bash(WHERE)], { settings })).run();
    expect([refused.asked('network').length, refused.places()]).toEqual([1, ['home']]);
    const allowed = await (await oneChild(rigged, [bash(`test -e node_modules/stamp && ${WHERE}; (: < /dev/tcp/127.0.0.1/${port}) 2>/dev/null || echo offline`)], { settings, answer: () => 'yes' })).run();
    expect([allowed.asked('network').length, allowed.results()]).toEqual([1, ['w1\noffline']]);
  });
});

it('sends nothing that the policy or the user refuses', async () => {
  const rigged = await rig();
  const team = await (await oneChild(rigged, [bash('git commit -m x'), bash('touch a', { network: true })])).run();
  expect([team.results(), team.places()]).toEqual([[expect.stringContaining('cannot commit'), expect.stringContaining('did not allow')], []]);
  expect(rigged.workers[0].output.stderr).not.toMatch(/commit|touch/);
});

it('sends a child back when its check is red on a worker and at home, and leaves the next nothing of it', async () => {
  const { project, redis } = await rig({ '.gitignore': 'junk\n' });
  const verify = 'test ! -e junk && touch junk stray && grep -q good a';
  const team = await fanOut(project, { lead: [task([{ label: 'a', verify }]), 'Done.'], a: [write('a', 'bad'), 'Done.', write('a', 'good'), 'Done.'] }, { settings: { 'workers.url': redis.url, verify } });
  expect([team.text('a'), team.job('a').repairs, placesIn(team.events), Object.keys(project.files())]).toEqual(['landed, check passed', 1, ['w1', 'home', 'w1', 'w1'], ['.gitignore', 'a']]);
});

describe("a check that fails on a worker for lack of home's environment", () => {
  const verify = 'test -e a && test -z "$WHERE"';

  it.each([["the job's own", { spec: { verify } }, 'landed, own check passed'], ["the project's", { settings: { verify } }, 'landed, check passed']])('blames no child, as %s', async (_, options, text) => {
    const team = await (await oneChild(await rig(), [write('a', 'a'), 'Done.', 'Done.'], options)).run();
    expect([team.text('a'), team.job('a').repairs, team.places(), team.warnings()]).toEqual([text, 0, ['w1', 'home'], [expect.stringContaining('failed on w1 passes here')]]);
  });

  it('is repaired at home, from both results, when home lacks the ignored files that the child made', async () => {
    const build = bash('mkdir -p dist && echo built > dist/out && touch a');
    const team = await (await oneChild(await rig({ '.gitignore': 'dist\n' }), [build, 'Done.', build], { spec: { verify: `cat dist/out && ${verify}` } })).run();
    expect([team.text('a'), team.model.of('a')[2].last]).toEqual(['landed, own check passed', expect.stringMatching(/No such file[^]*they made: dist[^]*failed on w1 too[^]*built/)]);
  });
});
