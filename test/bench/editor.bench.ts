// The packaged extension in a real editor, with the panel open and the model in another process. Needs Linux and FANOUT_CODE_SERVER.
import fs from 'node:fs';
import path from 'node:path';
import { afterAll, beforeAll, expect, it, onTestFinished, vi } from 'vitest';
import { ifPresent } from '../../extension/store/files';
import { startEditor } from '../editor/rig.mjs';
import { Project } from '../support/project';
import { bash, call, read, task, write } from '../support/scripted-model';
import { newModel } from '../support/team';
import { addDependencies, labels, lengthenJournal, medians, repositories, generated, row, sourceFile, spread } from './measure';

const until = (condition) => vi.waitUntil(condition, { timeout: 900_000, interval: 10 });

let editor;
beforeAll(async () => void (editor = await startEditor()));
afterAll(() => editor.stop());

async function windowOn({ root }, settings = {}) {
  const project = new Project(root, editor.home);
  fs.rmSync(path.join(editor.home, 'repos'), { recursive: true, force: true });
  const scripts = {};
  const model = await newModel(scripts);
  const own = { model: 'openai-compatible/scripted', baseUrl: model.url, maxSubagents: 64, maxConcurrent: 64, ...settings };
  const page = await editor.newPage(Object.fromEntries(Object.entries(own).map(([name, value]) => [`fanout.${name}`, value])));
  onTestFinished(() => page.goto('about:blank').finally(() => page.close()));
  const payload = JSON.stringify([['extensionDevelopmentPath', `vscode-remote://${new URL(editor.origin).host}${path.join(import.meta.dirname, 'probe')}`]]);
  await page.goto(`${editor.origin}/?${new URLSearchParams({ folder: root, payload })}`);
  const port = await until(() => fs.existsSync(`${root}.port`) && fs.readFileSync(`${root}.port`, 'utf8'));
  const probe = async (...request) => (await fetch(`http://127.0.0.1:${port}`, { method: 'POST', body: JSON.stringify(request) })).json();
  await page.locator('[id="fanout.fanout.mode"]').waitFor();
  // The editor's own extensions are still starting. Beside a package.json, its JSON client loads after some 5 s, and blocks the host.
  await page.waitForTimeout(10_000);

  const runs = () => (fs.existsSync(path.join(editor.home, 'repos')) && fs.existsSync(project.stored('runs')) ? fs.readdirSync(project.stored('runs')) : []);
  const atRest = () => runs().every((run) => !ifPresent(() => fs.readdirSync(project.stored('runs', run, 'lock')))?.length);
  let profiles = 0;

  /** From the command until nothing is running. FANOUT_BENCH_PROFILES names a folder for a CPU profile of each. */
  async function timed(command, argument?) {
    const folder = process.env.FANOUT_BENCH_PROFILES;
    for (const method of folder ? ['Profiler.enable', 'Profiler.start'] : []) await probe('inspect', method);
    await page.waitForTimeout(50);
    await probe('blocks');
    const start = performance.now();
    await probe('command', `fanout.${command}`, argument);
    await until(atRest);
    // The run's last events may still be on their way to the host. The engine's answer to this comes after them.
    await probe('command', 'fanout.disarm');
    const result = { ms: Math.round(performance.now() - start), ...(await probe('blocks')) };
    if (folder) fs.writeFileSync(path.join(folder, `${expect.getState().currentTestName.replace(/\W+/g, '-')}-${++profiles}.cpuprofile`), JSON.stringify((await probe('inspect', 'Profiler.stop')).profile));
    return result;
  }

  async function run(script) {
    Object.assign(scripts, script);
    model.requests.length = 0;
    await probe('command', 'fanout.newRun');
    const result = await timed('forceFanOut', `-n ${script.lead[0].input.subagents?.length ?? 1} go`);
    expect(model.of('lead').length).toBe(script.lead.length);
    return result;
  }
  return { project, model, probe, timed, run, runs };
}

it.each(repositories)('%s', async (name, make) => {
  const { project, model, timed, run } = await windowOn(make());
  const { children, first, fileOf } = spread(project);
  const script = (round) => ({ lead: [task(children), 'Done.'], '*': [read(first), ({ name: label }) => write(fileOf(label), `${label} ${round}\n`), bash('git status'), 'Done.'] });
  row(`${name}: first use, which opens the panel`, await timed('showBoard'));
  row(`${name}: first run of ${children.length} children`, await run(script('first')));
  row(`${name}: later runs`, await medians(3, (round) => run(script(round))));
  expect(project.read(fileOf('c1'))).toBe('c1 2\n');
  row(`${name}: undo`, await timed('undoLastLanding'));
  const searched = await run({ lead: [call('grep', { pattern: 'a needle that is nowhere' }), task([]), 'Done.'] });
  row(`${name}: grep with no match`, { ...searched, ms: model.requests[1].at - model.requests[0].at });
});

it('64 children', async () => {
  const { run } = await windowOn(generated(200));
  row('64 children at once, 200 files', await medians(3, (round) => run({ lead: [task(labels(64)), 'Done.'], '*': [read(sourceFile(0)), ({ name }) => write(name, `${round}`), bash('git status'), 'Done.'] })));
});

it('node_modules', async () => {
  const { run } = await windowOn(addDependencies(generated(200), 300));
  const firstCommand = () => run({ lead: [task(['a']), 'Done.'], a: [bash('node -e 0'), 'Done.'] });
  row('a run beside a 300 MB node_modules, new worktree', await firstCommand());
  row('the same, pooled', await medians(3, firstCommand));
});

it('a long journal', async () => {
  const { project, run, runs, timed, probe } = await windowOn(generated(200));
  await run({ lead: [task(['a']), 'Done.'], a: [read(sourceFile(0)), 'Done.'] });
  await probe('command', 'fanout.newRun');
  lengthenJournal(project.stored('runs', runs()[0], 'journal.jsonl'), 100_000);
  row('resuming 100000 events', await timed('resume'));
});

it('memory', async () => {
  const { run, probe } = await windowOn(generated(200));
  let round = 0;
  const heapAfter = async (count) => {
    for (const end = round + count; round < end; round++) await run({ lead: [task(labels(4)), 'Done.'], '*': [({ name }) => write(name, String(round)), bash('git status'), 'Done.'] });
    await probe('command', 'fanout.newRun');
    for (let pass = 0; pass < 3; pass++) await probe('inspect', 'HeapProfiler.collectGarbage');
    return ((await probe('heap')) / 2 ** 20).toFixed(1);
  };
  row('heap of the extension host in MiB', { after10Runs: await heapAfter(10), after60Runs: await heapAfter(50) });
});
