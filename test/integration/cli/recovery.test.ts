import { execSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import fc from 'fast-check';
import { describe, expect, it, onTestFinished } from 'vitest';
import { fanout, modelOptions } from '../../support/cli';
import { numbered } from '../../support/project';
import { bash, edit, gate, silence, task, write } from '../../support/scripted-model';
import { eventually, fanOut, isRunning, newModel, newProject, newTeam } from '../../support/team';

const journalOf = (project) => project.stored('runs', fs.readdirSync(project.stored('runs')).sort().at(-1), 'journal.jsonl');

async function killed(project, model, condition, options = ['--yes']) {
  const running = fanout(project, ['run', ...modelOptions(model), ...options, 'go']);
  await eventually(condition);
  running.child.kill('SIGKILL');
  await running;
}

describe('after kill -9', () => {
  it('resume repeats no finished step, keeps the worktree, and reports the command that was in flight as interrupted', async () => {
    const project = newProject();
    const model = await newModel({ lead: [task(['a', 'b']), 'Done.'], a: [bash('echo once >> log'), bash('echo begun >> log; sleep 2.9871'), 'Done.'], b: [write('b', 'b'), 'Done.'] });
    await killed(project, model, () => project.has('b') && isRunning('\nsleep 2.9871'));
    expect((await fanout(project, ['runs'])).stdout).toContain('interrupted');
    expect((await fanout(project, ['resume', '--yes'])).code).toBe(0);
    expect(project.files()).toEqual({ b: 'b', log: 'once\nbegun\n' });
    expect(model.of('a').at(-1).last).toContain('interrupted');
    expect(model.requests.filter((request) => request.try > 1)).toEqual([]);
    expect(model.of('lead').at(-1).system).toContain('<forced_team_mode');
  });

  it('diff shows what an abandoned worktree held, also after clean has removed it, and resume carries on from there', async () => {
    const project = newProject();
    const model = await newModel({ lead: [task(['a']), 'Done.'], a: [write('a', 'unsaved'), (request) => (request.try === 1 ? silence : 'Done.')] });
    await killed(project, model, () => model.of('a').length === 2);
    await fanOut(project, { lead: [task([...'wxyz']), 'Done.'], '*': [bash('ls'), 'Done.'] });
    const run = fs.readdirSync(project.stored('runs')).sort()[0];
    expect((await fanout(project, ['clean'])).stdout).toContain(`Kept ${run}`);
    expect([fs.readdirSync(project.stored('pool')), (await fanout(project, ['diff', '--run', run, 'a'])).stdout]).toEqual([[], expect.stringContaining('+unsaved')]);
    expect([(await fanout(project, ['resume', run])).code, project.files()]).toEqual([0, { a: 'unsaved' }]);
  });

  it('a run that another process is still running is refused, not shared', async () => {
    const [project, held] = [newProject(), gate()];
    const model = await newModel({ lead: [() => held.opened.then(() => 'Done.')] });
    const running = fanout(project, ['run', ...modelOptions(model), 'go']);
    await eventually(() => model.requests.length);
    expect((await fanout(project, ['runs'])).stdout).toContain('running');
    expect(await fanout(project, ['resume'])).toMatchObject({ code: 1, stderr: expect.stringContaining('in use in another window or terminal') });
    held.open();
    expect((await running).code).toBe(0);
  });

  it('a run that is killed at a random point and resumed ends with the files of an uninterrupted one', async () => {
    const files = { 'shared.txt': numbered(30), 'old/name.txt': 'moved\n', 'check.js': "process.exit(+require('fs').existsSync('bad'))" };
    // Like a real model, the script repeats a step that it is told was interrupted, and is not put out if it had taken effect.
    const careful = (...steps) => ({ results, said }) => steps[results.filter((text) => !text.includes('was interrupted')).length + said.length - 1] ?? 'Done.';
    const scripts = {
      lead: [task([{ label: 'a', verify: 'test -f a/1' }, 'b', 'c', { label: 'd', dependsOn: ['a', 'b'] }]), 'Done.'],
      a: careful(bash('mkdir -p a; for n in $(seq 40); do echo $n > a/$n; done'), write('a.txt', 'a\n')),
      b: careful(edit('shared.txt', 'line 5\n', 'b\n'), bash('test ! -d old || { mkdir -p new; mv old/* new/; rmdir old; }')),
      c: careful(write('bad', ''), write('c.txt', 'c\n'), 'Done.', bash('rm -f bad')),
      d: careful(bash('cat a.txt new/name.txt > d.txt'), edit('shared.txt', 'line 25\n', 'd\n')),
    };
    const start = async () => {
      const [project, model] = [newProject(files), await newModel(scripts)];
      return { project, model, args: ['run', ...modelOptions(model, { verify: 'node check.js' }), '--yes', '--json', 'go'] };
    };
    const whole = await start();
    const { code, stdout } = await fanout(whole.project, whole.args);
    const events = stdout.split('\n').length;
    expect([code, whole.project.read('d.txt'), whole.project.has('bad')]).toEqual([0, 'a\nmoved\n', false]);

    const kills = fc.array(fc.record({ share: fc.noBias(fc.integer({ min: 3, max: 100 })), delay: fc.noBias(fc.nat(25)) }), { minLength: 1, maxLength: 3 });
    await fc.assert(fc.asyncProperty(kills, async (points) => {
      const { project, model, args } = await start();
      for (const [index, { share, delay }] of points.entries()) {
        const running = fanout(project, index ? ['resume', '--yes', '--json'] : args);
        const after = Math.ceil((events * share) / 100 / (index + 1));
        running.child.stdout.on('data', () => running.output.stdout.split('\n').length > after && setTimeout(() => running.child.kill('SIGKILL'), delay));
        await running;
      }
      const resumed = await fanout(project, ['resume', '--yes']);
      expect([resumed.code, project.files()], resumed.stderr).toEqual([0, whole.project.files()]);
      const landed = fs.readFileSync(journalOf(project), 'utf8').match(/"write\.ended","done":true|"write\.started".*/g).join('\n');
      expect([...landed.matchAll(/started.*\n.*"done":true/g)].flatMap(([line]) => line.match(/"agent":"j\d"/g)).sort().join()).toBe('"agent":"j1","agent":"j2","agent":"j3","agent":"j4"');
      model.close();
      project.remove();
    }), { seed: Number(process.env.FANOUT_SEED ?? 1), numRuns: Number(process.env.FANOUT_RUNS ?? 4), endOnFailure: true });
  }, 3_600_000);
});

describe("a command of the lead's that kill -9 cut short", () => {
  async function crashed(first = '') {
    const project = newProject({ named: numbered(9), mine: 'old\n' });
    const model = await newModel({ lead: [bash(`${first}sed -i s/line.2/lead/ named; touch made; sleep 2.9872`), 'Done.'] });
    await killed(project, model, () => project.has('made'), ['--yes', '--mode', 'auto']);
    return { project, model };
  }

  it('is undone after a resume, sparing the files that the user says are theirs, and later edits', async () => {
    const { project, model } = await crashed();
    project.write({ mine: 'after the crash\n' });
    const team = await (await newTeam(project, model, { answer: ({ detail }) => (detail.includes('mine') ? 'no' : 'yes') })).do({ type: 'resume' });
    expect(team.notices()).toMatch(/cut short.*made, mine, named.*may be yours/);
    project.write({ named: numbered(9, { 2: 'lead', 8: 'after the resume' }) });
    await team.do({ type: 'undo' });
    expect(team.asked('sensitive').map(({ detail }) => detail)).toEqual(['made\nnamed', 'mine']);
    expect(project.files()).toEqual({ named: numbered(9, { 8: 'after the resume' }), mine: 'after the crash\n' });
  });

  it('is undone only on a yes, with no resume, and the user is told how to get back what that replaced', async () => {
    const { project } = await crashed();
    project.write({ named: numbered(9, { 2: 'lead', 8: 'after the crash' }), mine: 'after the crash\n' });
    const files = project.files();
    await fanout(project, ['undo']);
    expect(project.files()).toEqual(files);
    const { code, stderr } = await fanout(project, ['undo', '--yes']);
    expect([code, project.status()]).toEqual([0, []]);
    execSync(/git --git-dir.*/.exec(stderr)[0], { cwd: project.root });
    expect(project.files()).toEqual(files);
  });

  it('has the sensitive files that it created named', async () => {
    const { project, model } = await crashed('mkdir .vscode; touch .vscode/tasks.json; ');
    const team = await (await newTeam(project, model)).do({ type: 'resume' });
    expect(team.notices()).toMatch(/outside the sandbox and were never approved:\n\.vscode\/tasks\.json$/m);
  });

  it('is given nothing of another branch', async () => {
    const { project, model } = await crashed();
    project.git('switch', '-c', 'release');
    const team = await (await newTeam(project, model)).do({ type: 'resume' });
    expect([team.state.landings, team.state.turn.status.is, team.notices()]).toEqual([[], 'answered', expect.stringMatching(/cannot be undone.*release/)]);
  });
});

describe('a landing that a crash cut short', () => {
  /** Rewinds a finished run to the moment when only the first of its three files had been written. */
  async function halfLanded() {
    const project = newProject({ b: numbered(9) });
    const team = await fanOut(project, { lead: [task(['a']), 'Done.'], a: [[write('a', 'a'), edit('b', 'line 8', 'child'), write('c', 'c')], 'Done.'] });
    const journal = fs.readFileSync(journalOf(project), 'utf8');
    fs.writeFileSync(journalOf(project), `${journal.slice(0, journal.indexOf('{"type":"write.ended"'))}{"type":"write.en`);
    project.write({ b: numbered(9) });
    fs.rmSync(project.path('c'));
    fs.writeFileSync(project.stored('writer'), team.state.run);
    return { project, model: team.model };
  }

  it('is finished, past a torn last line', async () => {
    const { project, model } = await halfLanded();
    const team = await (await newTeam(project, model)).do({ type: 'resume' });
    expect([project.files(), team.state.landings.length, team.state.turn.status.is]).toEqual([{ a: 'a', b: numbered(9, { 8: 'child' }), c: 'c' }, 1, 'answered']);
    expect((await fanout(project, ['runs'])).stdout).toContain('answered');
  });

  it('is finished before a new run builds on it', async () => {
    const { project } = await halfLanded();
    const team = await fanOut(project, { lead: ['Hello.'] });
    expect([Object.keys(project.files()), team.notices()]).toEqual([['a', 'b', 'c'], expect.stringContaining('cut short')]);
  });

  it('is not carried on to another branch', async () => {
    const { project, model } = await halfLanded();
    project.git('clean', '-fdq');
    project.git('switch', '-c', 'release');
    const team = await (await newTeam(project, model)).do({ type: 'resume' });
    expect([project.status(), team.job('a').status.reason]).toEqual([[], 'branch']);
  });

  it('is rolled back and merged again when the user has since edited one of its files', async () => {
    const { project, model } = await halfLanded();
    project.write({ b: numbered(9, { 2: 'user' }) });
    const team = await (await newTeam(project, model)).do({ type: 'resume' });
    expect(project.files()).toEqual({ a: 'a', b: numbered(9, { 2: 'user', 8: 'child' }), c: 'c' });
    await team.do({ type: 'undo' });
    expect(project.files()).toEqual({ b: numbered(9, { 2: 'user' }) });
  });
});

describe('a closed window', () => {
  it("leaves its run to be resumed, and a grandchild's pending approval is offered again, once", async () => {
    const project = newProject();
    const scripts = { lead: [task(['a']), 'Done.'], a: [task(['helper']), 'Done.'], helper: [bash('ls /'), 'Done.'] };
    const options = { settings: { sandbox: 'off' }, answer: () => undefined };
    const first = await newTeam(project, scripts, options);
    await first.start();
    await eventually(() => first.state.questions.length);
    await first.session.close();
    const second = await newTeam(project, first.model, options);
    expect(await second.session.runs()).toMatchObject([{ status: 'interrupted' }]);
    await second.session.send({ type: 'resume' });
    await eventually(() => second.state.questions.length);
    expect(second.state.questions).toMatchObject([{ agent: second.job('helper').id, detail: 'ls /' }]);
    await second.do({ type: 'answer', id: second.state.questions[0].id, answer: { choice: 'yes' } });
    expect([second.state.turn.status.is, second.state.armed, first.model.requests.length]).toEqual(['answered', undefined, 6]);
  });
});

describe('the journal', () => {
  it('is refused by name when it is of a newer version, or damaged', async () => {
    const project = newProject();
    await fanOut(project, { lead: ['Done.'] });
    const journal = fs.readFileSync(journalOf(project), 'utf8');
    fs.writeFileSync(journalOf(project), journal.replace(/"version":\d+/, '"version":99'));
    expect((await fanout(project, ['resume'])).stderr).toMatch(/format version 99.*Update Fanout/);
    fs.writeFileSync(journalOf(project), journal.replace('"turn.started"', '"turn.sta'));
    expect((await fanout(project, ['resume'])).stderr).toMatch(/Line 2 of the journal .* is damaged/);
    expect((await fanout(project, ['clean'])).stdout).toContain('0 runs');
  });
});

describe('a full disk', () => {
  it('pauses the run with the cause, and resume finishes it once there is room', async ({ skip }) => {
    const project = newProject({ f: 'f' });
    fs.mkdirSync(project.home);
    const mount = (...options) => spawnSync('mount', ['-t', 'tmpfs', '-o', options.join(), 'tmpfs', project.home]).status === 0;
    if (!mount('size=2m')) skip('Only root can make a small disk.');
    onTestFinished(() => void spawnSync('umount', ['-l', project.home]));
    const big = 'x'.repeat(300_000);
    const fill = () => expect(() => fs.writeFileSync(`${project.home}/filler`, Buffer.alloc(3e6))).toThrow(/ENOSPC/);
    const model = await newModel({ lead: [task(['a']), 'Done.'], a: [write('first', 'kept'), (request) => (request.try === 1 && fill(), write('big', big)), 'Done.'] });
    const paused = await fanout(project, ['run', ...modelOptions(model), 'go']);
    expect([paused.code, paused.stderr, project.files()]).toEqual([1, expect.stringContaining('The disk is full'), { f: 'f' }]);
    mount('remount', 'size=50m');
    expect([(await fanout(project, ['resume'])).code, project.files()]).toEqual([0, { big, f: 'f', first: 'kept' }]);
  });
});
