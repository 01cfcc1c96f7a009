// Prints figures and asserts none of them.
import { execFile } from 'node:child_process';
import path from 'node:path';
import { promisify } from 'node:util';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { Engine } from '../../extension/engine/engine';
import { Repository } from '../../extension/git/repository';
import { fanout, modelOptions } from '../support/cli';
import { ENGINE, noBuffers } from '../support/engine';
import { bash, call, read, repeatedShare, task, write } from '../support/scripted-model';
import { fanOut, newModel, newProject, newTeam } from '../support/team';
import { addDependencies, generated, labels, lengthenJournal, medians, repositories, row, sourceFile, spread, timed } from './measure';

describe.each(repositories)('%s', (name, make) => {
  it('snapshot, landing, undo, grep and a whole run', async () => {
    const project = make();
    const { files, children: names, first, fileOf } = spread(project);
    const status = await medians(7, () => timed(() => promisify(execFile)('git', ['status'], { cwd: project.root })));
    row(`${name}: git status`, { files, ms: status.ms });

    const { snapshots } = await Repository.open(project.root, project.home);
    row(`${name}: first snapshot`, await timed(() => snapshots.take()));
    row(`${name}: snapshot after an edit`, await medians(5, (count) => (project.write({ edited: String(count) }), timed(() => snapshots.take()))));

    const children = names.length;
    const edits = (round) => ({ name: label }) => write(fileOf(label), `${label} ${round}\n`);
    const landed = await medians(5, async (round) => {
      // The jobs wait for the landing lock, which stands for another window's, so that all have finished when the clock starts.
      const team = await newTeam(project, { lead: [task(names), 'Done.'], '*': [edits(round), 'Done.'] });
      await (await Repository.open(project.root, project.home)).landing(async () => {
        await team.start(`-n ${children} go`);
        await vi.waitUntil(() => names.every((label) => team.job(label)?.status.is === 'merging'), { timeout: 600_000 });
        await new Promise((resolve) => setTimeout(resolve, 300));
      });
      const start = Date.now();
      const { blockedMs } = await timed(() => team.session.idle());
      const ms = team.events.findLast(({ type }) => type === 'write.ended').at - start;
      expect(new Set(Object.values(team.statuses()))).toEqual(new Set(['landed']));
      const undone = await timed(() => team.do({ type: 'undo', all: true }));
      return { ms, blockedMs, undoMs: undone.ms, undoBlockedMs: undone.blockedMs };
    });
    row(`${name}: landing ${children} finished jobs`, { ...landed, statusRuns: landed.ms / status.ms });

    const searching = await fanOut(project, { lead: [call('grep', { pattern: 'a needle that is nowhere' }), task([]), 'Done.'] }, { argument: '-n 1 go' });
    row(`${name}: grep with no match`, { ms: searching.model.requests[1].at - searching.model.requests[0].at });

    const scripts = (round, command = 'git status') => ({ lead: [task(names), 'Done.'], '*': [read(first), edits(`whole ${round}`), bash(command), 'Done.'] });
    row(`${name}: a run of ${children} children in process`, await medians(3, (round) => timed(() => fanOut(project, scripts(round), { argument: `-n ${children} go` }))));
    const inCli = async (script) => {
      const model = await newModel(script);
      return { ms: (await timed(async () => expect((await fanout(project, ['run', ...modelOptions(model), '--yes', '-n', String(children), 'go'])).code).toBe(0))).ms };
    };
    row(`${name}: a run of ${children} children in the CLI`, await medians(3, (round) => inCli(scripts(round + 3))));
    row(`${name}: the same with a command that may write`, await medians(5, (round) => inCli(scripts(round + 6, 'sh -c true'))));
  });
});

it('many children', async () => {
  const project = generated(200);
  for (const count of [8, 64]) {
    const settings = { maxSubagents: count, maxConcurrent: count };
    row(`${count} children at once, 200 files`, await medians(3, (round) => timed(() => fanOut(project, { lead: [task(labels(count)), 'Done.'], '*': [read(sourceFile(0)), ({ name }) => write(name, `${count} ${round}`), bash('git status'), 'Done.'] }, { settings, argument: `-n ${count} go` }))));
  }
});

it('the first command beside a large node_modules', async () => {
  for (const megabytes of [30, 300]) {
    const project = addDependencies(generated(200), megabytes);
    const firstCommand = async () => {
      let team;
      const { blockedMs } = await timed(async () => (team = await fanOut(project, { lead: [task(['a']), 'Done.'], a: [bash('node -e 0'), 'Done.'] }, { argument: '-n 1 go' })));
      return { ms: team.model.of('a')[1].at - team.model.of('a')[0].at, blockedMs };
    };
    row(`first command, ${megabytes} MB node_modules, new worktree`, await firstCommand());
    row(`first command, ${megabytes} MB node_modules, pooled`, await medians(3, firstCommand));
  }
});

it('resuming a long journal', async () => {
  for (const events of [10_000, 100_000]) {
    const project = newProject();
    const { state } = await fanOut(project, { lead: [task(['a']), 'Done.'], a: [read('f'), 'Done.'] });
    lengthenJournal(project.stored('runs', state.run, 'journal.jsonl'), events);
    const team = await newTeam(project, {});
    row(`resuming ${events} events`, await timed(() => team.do({ type: 'resume' })));
    expect(team.state.turn.status.is).toBe('answered');
  }
});

it("the engine's memory over 100 runs in one window", async () => {
  let [round, printed] = [0, undefined];
  vi.stubEnv('NODE_OPTIONS', `--expose-gc --require "${path.join(import.meta.dirname, 'heap.cjs')}"`);
  const engine = new Engine({ script: ENGINE, buffers: noBuffers, printed: (text) => printed(text), lost: expect.unreachable });
  vi.unstubAllEnvs();
  onTestFinished(() => engine.close());
  const model = await newModel({ lead: [task(labels(4)), 'Done.'], '*': [({ name }) => write(name, String(round)), bash('git status'), 'Done.'] });
  const host = { model: async () => ({ provider: 'openai-compatible', id: 'scripted', baseUrl: model.url }) };
  const team = await newTeam(generated(200), model, { host, open: (given) => engine.open(given) });
  const heapAfter = async (runs) => {
    for (const end = round + runs; round < end; round++) await (await team.run()).do({ type: 'newRun' });
    return (await new Promise((resolve) => ((printed = resolve), engine.child.kill('SIGUSR2')))) / 2 ** 20;
  };
  row('heap in MiB', { after10Runs: (await heapAfter(10)).toFixed(1), after60Runs: (await heapAfter(50)).toFixed(1), after110Runs: (await heapAfter(50)).toFixed(1) });
});

it('round trips, with a model that takes 1 s to start and writes 60 tokens a second', async () => {
  const pace = { firstTokenMs: 1000, tokensPerSecond: 60 };
  const graph = { a: [2, []], b: [6, []], c: [1, []], d: [5, ['a']], e: [1, ['b', 'c']], f: [2, ['d']], g: [1, ['e', 'f']] };
  const project = generated(2000);
  const team = await fanOut(project, {
    lead: [task(Object.entries(graph).map(([label, [, dependsOn]]) => ({ label, dependsOn }))), 'Done.'],
    '*': ({ name, step }) => (step < graph[name][0] ? write(`${name}${step}`, 'x'.repeat(200)) : 'Done.'),
  }, { pace, argument: '-n 7 go', settings: { verify: 'true' } });
  const modelTime = (label) => team.model.of(label).reduce((sum, { pacedMs }) => sum + pacedMs, 0);
  const chain = (label) => modelTime(label) + Math.max(0, ...graph[label][1].map(chain));
  const [dispatched, reported] = [team.model.of('lead')[0].at + team.model.of('lead')[0].pacedMs, team.model.of('lead')[1].at];
  row('a graph of 7 uneven jobs', { ms: Math.round(reported - dispatched), criticalPathMs: Math.round(chain('g')), ratio: (reported - dispatched) / chain('g'), leadRequests: team.model.of('lead').length });

  const { model } = await fanOut(project, { lead: [task(['a']), 'Done.'], a: [...Array.from({ length: 9 }, (_, index) => read(sourceFile(index))), 'Done.'] });
  row('a ten-step child', { repeatedPrefix: repeatedShare(model.requests, 'a') });
});
