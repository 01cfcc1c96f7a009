// Whole runs of the built CLI, with a scripted model, a real Redis and worker processes, all on this machine.
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, it } from 'vitest';
import { fanout, modelOptions } from '../../support/cli';
import { bash, task, write } from '../../support/scripted-model';
import { newModel } from '../../support/team';
import { startRedis, startWorker } from '../../support/workers';
import { generated, median, row, timed } from '../measure';

const JOBS = 8;
const CHECK_SECONDS = 5;
const ROUNDS = 15;
const CHECKS = 7;

let written = 0;
const writeNew = ({ name }) => write(`src/${name}.txt`, `${++written}\n`);
const workersOf = ({ events }) => events.filter(({ type }) => type === 'command.placed').map(({ worker }) => worker);

async function fanOut(project, scripts, { settings }) {
  const model = await newModel(scripts);
  const { code, stdout } = await fanout(project, ['run', '--json', ...modelOptions(model, settings), 'do it']);
  expect(code).toBe(0);
  return { model, events: stdout.trimEnd().split('\n').map((line) => JSON.parse(line)) };
}

it('scaling', async () => {
  const [project, { url }] = [generated(100), await startRedis()];
  const run = async (verify) => {
    const specs = Array.from({ length: JOBS }, (_, index) => ({ label: `job${index}`, verify }));
    const team = await fanOut(project, { lead: [task(specs), 'Done.'], '*': [writeNew, 'Done.'] }, { settings: { 'workers.url': url } });
    expect(workersOf(team).filter(Boolean)).toHaveLength(JOBS);
  };
  const times = [];
  for (const count of [1, 2, 3, 4]) {
    await startWorker(project, url, `w${count}`);
    if (count === 3) continue;
    await run('sleep 0.1');
    times.push((await timed(() => run(`sleep ${CHECK_SECONDS}`))).ms);
    row(`${JOBS} jobs with a check of ${CHECK_SECONDS} s, ${count} workers`, { ms: times.at(-1), speedUp: times[0] / times.at(-1) });
  }
  expect(times[0] / times.at(-1)).toBeGreaterThanOrEqual(3.5);
});

it.each([100, 20_000])('added time, %i files', async (files) => {
  const [project, { url }] = [generated(files), await startRedis()];
  await startWorker(project, url, 'w1');

  /** From the model's call to its next request, each command coming after an edit. The first third warms up. */
  async function commandMs(settings, command) {
    // Git rereads files in the second of their checkout, which no model is quick enough to meet.
    const steps = [bash(command), () => sleep(1200).then(() => bash(`${command};`)), ...Array(ROUNDS).fill([writeNew, bash(command)]).flat()];
    const team = await fanOut(project, { lead: [task(['a']), 'Done.'], a: [...steps, 'Done.'] }, { settings });
    expect(workersOf(team)).toEqual(settings['workers.url'] ? Array(ROUNDS + 2).fill('w1') : []);
    const times = team.model.of('a').map(({ at }) => at).slice(2);
    return median(Array.from({ length: ROUNDS }, (_, round) => times[2 * round + 2] - times[2 * round + 1]).slice(ROUNDS / 3));
  }

  /** Jobs one after another. A job's own check lasts until it is merging, and the project's until its files are written. */
  async function checkMs(settings) {
    const specs = Array.from({ length: CHECKS + 2 }, (_, index) => ({ label: `job${index}`, verify: 'sh -c true', dependsOn: index ? [`job${index - 1}`] : [] }));
    const team = await fanOut(project, { lead: [task(specs), 'Done.'], '*': [writeNew, 'Done.'] }, { settings: { ...settings, verify: 'sh -c true', maxSubagents: 16 } });
    expect(workersOf(team)).toEqual(settings['workers.url'] ? Array(2 * specs.length).fill('w1') : []);
    const when = (test) => team.events.filter(test).map(({ at }) => at).slice(2);
    const between = (from, to) => median(from.map((at) => to.find((later) => later >= at) - at));
    const step = (name) => when(({ type, status }) => type === 'job.moved' && status.step === name);
    return { own: between(when(({ type }) => type === 'job.saved'), step('waiting')), project: between(step('checking'), when(({ type }) => type === 'write.started')) };
  }

  const added = [];
  const compare = (name, here, there) => {
    added.push(there - here);
    row(`${name}, ${files} files`, { hereMs: here, workerMs: there, addedMs: there - here });
  };
  for (const [name, command] of [['A command that changes nothing', 'sh -c true'], ['A command that changes a file', 'echo $RANDOM >> out.txt'], ['A command that adds a file', 'echo $RANDOM > new$RANDOM.txt']]) {
    compare(name, await commandMs({}, command), await commandMs({ 'workers.url': url }, command));
  }
  const [here, there] = [await checkMs({}), await checkMs({ 'workers.url': url })];
  compare("A job's own check", here.own, there.own);
  compare("The project's check", here.project, there.project);
  expect(Math.max(...added)).toBeLessThan(100);
});
