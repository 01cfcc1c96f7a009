import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { numbered } from '../../support/project';
import { bash, edit, gate, read, task, write } from '../../support/scripted-model';
import { eventually, fanOut, isRunning, newProject, newTeam, noSandbox } from '../../support/team';

const writes = (label, more = {}) => ({ lead: [task([{ label, ...more }]), 'Done.'], [label]: [write(label, label), 'Done.', 'No.', 'No.'] });

describe('checks', () => {
  it('label what landed by the evidence that there was', async () => {
    expect((await fanOut(newProject(), writes('a'))).text('a')).toBe('landed, unverified');
    expect((await fanOut(newProject(), writes('a', { verify: 'test -f a' }))).text('a')).toBe('landed, own check passed');
    expect((await fanOut(newProject({ '.fanout/config.json': '{ "verify": "test -f a" }' }), writes('a'))).text('a')).toBe('landed, check passed');
  });

  it("send a job's red check back with its output, and land nothing that the check left behind", async () => {
    const project = newProject();
    const verify = 'touch litter; grep -q right a || { echo expected right; exit 3; }';
    const team = await fanOut(project, { lead: [task([{ label: 'a', verify }]), 'Done.'], a: [write('a', 'wrong'), 'All tests pass!', write('a', 'right'), 'Fixed.'] });
    expect(team.model.of('a')[2].last).toMatch(/\nexpected right\n\[exit status 3\]/);
    expect(project.files()).toEqual({ a: 'right' });
  });

  it('do not take a child at its word when it changed nothing and its check is red', async () => {
    const team = await fanOut(newProject(), { lead: [task([{ label: 'a', verify: 'test -f a' }]), 'Done.'], a: () => 'Done!' });
    expect(team.text('a')).toBe('held: its own check fails');
  });

  it('catch a rename and a new caller that are each fine alone, and land the pair only once repaired', async () => {
    const project = newProject({ 'lib.js': 'exports.greet = () => 1;\n', 'check.js': "for (const f of require('fs').readdirSync('.')) if (f.startsWith('use')) require('./' + f);\n" });
    const team = await newTeam(project, {
      lead: [task(['rename', 'caller']), 'Done.'],
      rename: [edit('lib.js', 'greet', 'hello'), 'Done.'],
      caller: [write('use.js', "require('./lib').greet();\n"), () => team.reaches('rename', 'landed').then(() => 'Done.'), () => (expect(project.has('use.js')).toBe(false), read('lib.js')), edit('use.js', 'greet', 'hello'), 'Fixed.'],
    }, { settings: { verify: 'node check.js' } });
    await team.run();
    expect(team.model.of('caller')[2].last).toContain('greet is not a function');
    expect(team.model.of('caller')[3].last).toContain('exports.hello');
    expect([team.text('caller'), project.read('use.js')]).toEqual(['landed, check passed', "require('./lib').hello();\n"]);
  });

  it('bisect a red batch, and blame only the job that broke it', async () => {
    const project = newProject();
    const labels = ['a', 'b', 'c', 'bad', 'e', 'f'];
    const team = await newTeam(project, {
      lead: [task(['first', ...labels]), 'Done.'],
      first: [write('first', ''), 'Done.'],
      '*': [({ name }) => write(name, ''), () => eventually(() => team.state.questions.length).then(() => 'Done.'), 'No.', 'No.'],
    }, { settings: { verify: 'node -e 0 && test ! -e bad', sandbox: 'off' }, answer: () => eventually(() => labels.every((label) => team.job(label).status.is === 'merging')).then(() => 'yes') });
    await team.run();
    expect(Object.keys(project.files())).toEqual(['a', 'b', 'c', 'e', 'f', 'first']);
    expect(labels.map((label) => team.job(label).repairs)).toEqual([0, 0, 0, 2, 0, 0]);
    expect(team.events.some((event) => event.type === 'write.started' && event.landings.length > 1)).toBe(true);
    expect(team.asked('command')).toHaveLength(1);
  });

  it.each([['yes', 'landed, project check fails with and without it'], ['no', "held: the project's check fails with and without it"]])('blame nobody for a red base, and ask once: %s', async (choice, text) => {
    const project = newProject();
    const team = await newTeam(project, {
      lead: [task(['a', 'b']), 'Done.'],
      a: [write('a', ''), 'Done.'],
      b: [write('b', ''), () => eventually(() => team.job('a').endedAt).then(() => 'Done.')],
    }, { settings: { verify: 'echo generated.h is missing; exit 1' }, answer: ({ kind }) => (kind === 'red-base' ? choice : 'yes') });
    await team.run();
    expect(team.asked('red-base').map(({ detail }) => detail)).toEqual([expect.stringContaining('\ngenerated.h is missing')]);
    expect([team.text('a'), team.text('b'), team.job('a').repairs, project.has('a')]).toEqual([text, text, 0, choice === 'yes']);
  });

  it('ask nothing when the work turns a red base green', async () => {
    const team = await fanOut(newProject(), writes('a'), { settings: { verify: 'test -f a' } });
    expect([team.text('a'), team.asked('red-base')]).toEqual(['landed, check passed', []]);
  });

  it("land nothing and start no dependent while they run, and then merge the user's latest edit without running again", async () => {
    const project = newProject({ 'f.txt': numbered(9) });
    const allowed = gate();
    const log = project.beside('checks.log');
    const team = await newTeam(project, { lead: [task(['a', { label: 'b', dependsOn: ['a'] }]), 'Done.'], a: [edit('f.txt', 'line 8', 'child'), 'Done.'], b: ['Done.'] }, {
      settings: { verify: `echo ran >> ${log}`, sandbox: 'off' }, answer: () => allowed.opened,
    });
    await team.start();
    await eventually(() => team.state.questions.length);
    expect([team.text('a'), team.text('b'), project.status()]).toEqual(['checking', 'waiting for a', []]);
    project.write({ 'f.txt': numbered(9, { 2: 'user' }) });
    allowed.open('yes');
    await team.session.idle();
    expect([project.read('f.txt'), project.read('../checks.log')]).toEqual([numbered(9, { 2: 'user', 8: 'child' }), 'ran\n']);
  });

  it('are cut off at their deadline, which counts as red', async () => {
    const team = await fanOut(newProject(), writes('a', { verify: 'sleep 987.61' }), { settings: { verifyTimeoutMs: 200 } });
    expect(team.job('a').status.evidence).toContain('timed out');
    expect(isRunning('sleep 987.61')).toBe(false);
  });

  it('hold the job when the user does not let them run without a sandbox', async () => {
    const options = { settings: { sandbox: 'off' }, answer: () => 'no' };
    expect((await fanOut(newProject(), writes('a', { verify: 'node -e 0' }), options)).text('a')).toBe('held: its check was not allowed to run');
    expect((await fanOut(newProject({ '.fanout/config.json': '{"verify":"node -e 0"}' }), writes('a'), options)).text('a')).toBe("held: the project's check was not allowed to run");
  });

  it.each([
    ['an installed file', (project) => (project.write({ 'installed.pth': project.path('src') }), 'cat $(cat installed.pth)/lib'), noSandbox],
    ['the environment', (project) => (vi.stubEnv('SEARCH_PATH', project.path('src')), 'cat $SEARCH_PATH/lib'), false],
  ].filter(([, , skipped]) => !skipped))("test the child's code when %s names the user's checkout", async (_, install) => {
    const project = newProject({ 'src/lib': 'good' });
    onTestFinished(() => void vi.unstubAllEnvs());
    const found = install(project);
    const team = await fanOut(project, { lead: [task(['a']), 'Done.'], a: [write('src/lib', 'broken'), 'Done.', 'No.', 'No.'] }, { settings: { verify: `${found} | node -e "process.exit(+(fs.readFileSync(0) != 'good'))"` } });
    expect(team.text('a')).toBe("held: the project's check fails with it");
  });

  it.skipIf(noSandbox)("run in the sandbox, away from the user's files", async () => {
    const project = newProject();
    await fanOut(project, { lead: [task(['a']), 'Done.'], a: [bash('echo x > a'), 'Done.'] }, { settings: { verify: `touch litter; touch ${project.beside('escaped')}; true` } });
    expect([project.files(), project.has('../escaped')]).toEqual([{ a: 'x\n' }, false]);
  });
});
