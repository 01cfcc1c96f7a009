import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { fanout } from '../../support/cli';
import { bash, write } from '../../support/scripted-model';
import { eventually } from '../../support/team';
import { depotOn, oneChild, rig, WHERE } from './rig';

/** Makes a virtual environment with the record that pip leaves of a package that it installed from a folder. */
const pipRecord = (info) => `mkdir -p .venv/own-1.dist-info && touch .venv/pyvenv.cfg && echo '{"dir_info": ${info}, "url": "file:///tree"}' > .venv/own-1.dist-info/direct_url.json`;

describe("a worker's worktree that is used again", () => {
  it.each([
    ['a build', 'mkdir -p dist && cp code dist/out', 'dist/out', 'code'],
    ['its own script', 'sh ./install.sh', 'node_modules/out', 'install.sh'],
    ['a copy of the sources among the dependencies', 'mkdir -p node_modules && cp -r src node_modules/own', 'node_modules/own/code', 'src/code'],
    ['a Python package that is compiled from the tree', `${pipRecord('{}')} && cat src/* > .venv/out`, '.venv/out', 'src/code'],
  ])('passes no check on what setup made of other sources, as with %s', async (_, setup, made, source) => {
    const sourceOf = (word) => `mkdir -p node_modules && echo ${word} > node_modules/out\n`;
    const rigged = await rig({ '.gitignore': 'dist\nnode_modules\n.venv\n', [source]: sourceOf('good') });
    const settings = { setup, verify: `grep -q good ${made}` };
    const first = await (await oneChild(rigged, [write('a', 'a')], { settings })).run();
    const second = await (await oneChild(rigged, [write(source, sourceOf('bad')), 'Done.', 'Done.'], { settings })).run();
    expect([first.text('a'), second.job('a').status.is, rigged.project.read(source)]).toEqual(['landed, check passed', 'held', sourceOf('good')]);
    // Each of the three tries is red on the worker and again at home. The tree without the job passes on the worker.
    expect(second.places()).toEqual(['w1', 'home', 'w1', 'w1', 'home', 'w1', 'home']);
  });

  it('keeps an editable Python install when a source changes', async () => {
    const rigged = await rig({ '.gitignore': '.venv\n', 'src/code': 'one' });
    const settings = { setup: `${pipRecord('{"editable": true}')} && cat /proc/sys/kernel/random/uuid > .venv/stamp` };
    const stamp = async () => (await (await oneChild(rigged, [bash(`sh -c 'cat .venv/stamp; echo more >> src/code'`)], { settings, spec: { verify: 'true' } })).run()).results()[0];
    expect(await stamp()).toBe(await stamp());
  });

  it('holds no repository that the last child made in a tracked folder', async () => {
    const rigged = await rig({ 'src/deep/a': 'a' });
    await (await oneChild(rigged, [bash(`sh -c 'git init -q src/deep'`)], { spec: { verify: 'true' } })).run();
    const next = await (await oneChild(rigged, [bash(`ls -A src/deep; ${WHERE}`)])).run();
    expect(next.results()).toEqual(['a\nw1']);
  });

  it('has a folder back that the last command moved and left a link to', async () => {
    const rigged = await rig({ 'src/a': 'a' });
    // Git trusts a file's times only once its index has been written in a later second.
    const verify = 'mv src lib && ln -s lib src';
    await (await oneChild(rigged, [bash(`sleep 1.2; ${WHERE}`)], { spec: { verify } })).run();
    const next = await (await oneChild(rigged, [bash(`cat src/a; ${WHERE}`)])).run();
    expect([next.results(), rigged.project.has('src/a')]).toEqual([['aw1'], true]);
  });
});

it("makes a child's ignored files again for its check when the worker has let its worktree go", async () => {
  const rigged = await rig({ '.gitignore': 'dist\n' });
  const built = () => fs.existsSync(path.join(depotOn(rigged.workers[0]), 'pool/1/tree/dist'));
  const loseConnections = async () => {
    expect(built()).toBe(true);
    await rigged.redis.client().client('KILL', 'TYPE', 'pubsub');
    await eventually(() => !built());
    return 'Done.';
  };
  const team = await (await oneChild(rigged, [bash('mkdir dist && touch dist/out a'), loseConnections], { spec: { verify: 'test -e dist/out' } })).run();
  expect([team.text('a'), team.job('a').repairs, team.places()]).toEqual(['landed, own check passed', 0, ['w1', 'w1']]);
});

it('reads an empty folder where the command that made it ran', async () => {
  const team = await (await oneChild(await rig(), [bash('mkdir out'), bash('ls -d out')])).run();
  expect(team.results()[1]).toBe('out');
});

it('"fanout clean" frees what a stopped worker kept, with no repository, and spares a running one', async () => {
  const rigged = await rig({ a: 'a' });
  const { project, workers: [worker] } = rigged;
  await (await oneChild(rigged, [bash(WHERE)])).run();
  const depot = depotOn(worker);
  const clean = async (...options) => {
    const { code, stdout } = await fanout(project, ['clean', ...options], { cwd: path.dirname(worker.home), env: { FANOUT_HOME: worker.home } });
    return [code, stdout, fs.existsSync(depot)];
  };
  expect(await clean()).toEqual([0, expect.stringMatching(/^Freed 0 .*0 projects/), true]);
  await worker.end('SIGINT');
  expect(await clean('--dry-run')).toEqual([0, expect.stringMatching(/^Would free [1-9].*1 project /), true]);
  expect(await clean()).toEqual([0, expect.stringMatching(/^Freed [1-9].*1 project /), false]);
});
