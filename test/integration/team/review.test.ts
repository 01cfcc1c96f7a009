import fs from 'node:fs';
import { describe, expect, it } from 'vitest';
import { numbered } from '../../support/project';
import { bash, edit, read, task, write } from '../../support/scripted-model';
import { eventually, fanOut, newProject, newTeam } from '../../support/team';

describe('landing: review', () => {
  const settings = { landing: 'review', verify: 'true' };
  const scripts = {
    lead: [task(['a', { label: 'b', dependsOn: ['a'] }]), [read('a1'), read('b')], 'Done.'],
    a: [[write('a1', 'one'), write('a2', 'two')], 'Done.', ({ last }) => write('a1', /asks:\n(.*)/.exec(last)[1]), 'Changed.'],
    b: [read('a1'), write('b', 'bee'), 'Done.'],
  };

  it('leaves the checkout alone, while later jobs and the lead see the staged work', async () => {
    const project = newProject();
    const team = await fanOut(project, scripts, { settings });
    expect([project.files(), team.statuses()]).toEqual([{}, { a: 'staged', b: 'staged' }]);
    expect(team.model.of('b')[1].last).toContain('one');
    expect(team.model.of('lead')[2].results.slice(1).sort()).toEqual(['1\tbee', '1\tone']);
    expect((await team.session.differences()).map(({ path }) => path)).toEqual(['a1', 'a2', 'b']);
    await team.do({ type: 'accept' });
    expect([project.files(), team.text('b')]).toEqual([{ a1: 'one', a2: 'two', b: 'bee' }, 'landed, check passed']);
  });

  it('takes a decision per file, and no longer calls work checked once what it was checked with is gone', async () => {
    const project = newProject();
    const team = await fanOut(project, scripts, { settings });
    await team.do({ type: 'accept', job: 'j1', paths: ['a2'] });
    expect([project.files(), team.job('a').status.is]).toEqual([{ a2: 'two' }, 'staged']);
    await team.do({ type: 'reject', job: 'j1', paths: ['a1'] });
    expect([team.text('a'), team.text('b')]).toEqual(['landed, unverified', 'staged for review, unverified']);
    await team.do({ type: 'reject', job: 'j2' });
    expect([project.files(), team.job('b').status.is]).toEqual([{ a2: 'two' }, 'discarded']);
  });

  it('sends a comment back to the child, from another window too, and stages its answer', async () => {
    const project = newProject();
    const { model } = await fanOut(project, scripts, { settings });
    const team = await (await newTeam(project, model)).do({ type: 'comment', job: 'j1', text: 'uno' });
    expect([project.files(), team.statuses()]).toEqual([{}, { a: 'staged', b: 'staged' }]);
    await team.do({ type: 'accept' });
    expect(project.files()).toEqual({ a1: 'uno', a2: 'two', b: 'bee' });
  });

  it("refuses to accept work that conflicts with the user's later edit, and changes nothing", async () => {
    const project = newProject();
    const team = await fanOut(project, scripts, { settings });
    project.write({ b: 'mine' });
    await expect(team.do({ type: 'accept' })).rejects.toThrow(/Nothing was accepted: b conflicts with your files in b/);
    expect(project.files()).toEqual({ b: 'mine' });
  });

  it('keeps staged work through a clean-up, also when its label was used again', async () => {
    const project = newProject();
    const team = await fanOut(project, { lead: [task(['a']), task([{ label: 'a', script: 'idle' }]), 'Done.'], a: [write('a', 'a'), 'Done.'], idle: ['Nothing.'] }, { settings });
    await (await fanOut(project, { lead: ['Hello.'] })).session.clean({});
    await team.do({ type: 'accept' });
    expect(project.files()).toEqual({ a: 'a' });
  });

  it("stages the lead's own edits too", async () => {
    const project = newProject({ f: 'old' });
    const team = await (await newTeam(project, { lead: [edit('f', 'old', 'new'), bash('cat f > g'), 'Done.'] }, { settings })).say('Go.');
    expect(project.files()).toEqual({ f: 'old' });
    await team.do({ type: 'accept', job: 'lead' });
    expect(project.files()).toEqual({ f: 'new', g: 'new' });
  });
});

describe('landing: branch', () => {
  const settings = { landing: 'branch' };

  it("leaves one commit per job on a branch, without the user's uncommitted work, and does not touch the checkout", async () => {
    const project = newProject({ 'f.txt': numbered(9) });
    project.write({ 'f.txt': numbered(9, { 1: 'uncommitted' }), untracked: 'private' });
    const before = [project.files(), project.status(), project.git('rev-parse', 'HEAD')];
    const team = await fanOut(project, {
      lead: [task([{ label: 'a', description: 'First' }, { label: 'b', description: 'Second', dependsOn: ['a'] }]), 'Done.'],
      a: [edit('f.txt', 'line 8', 'a'), 'Done.'],
      b: [edit('f.txt', 'a\nline 9', 'a\nb'), 'Done.'],
    }, { settings });
    const branch = `fanout/${team.state.run}`;
    fs.rmSync(project.home, { recursive: true });
    expect(project.git('log', '--format=%s', `main..${branch}`)).toBe('b: Second\na: First\n');
    expect([project.git('ls-tree', '--name-only', branch), project.git('show', `${branch}:f.txt`)]).toEqual(['f.txt\n', numbered(9, { 8: 'a', 9: 'b' })]);
    expect([project.files(), project.status(), project.git('rev-parse', 'HEAD')]).toEqual(before);
    expect(() => project.git('fsck', '--strict')).not.toThrow();
    expect(team.text('a')).toBe(`committed to ${branch}, unverified`);
  });

  it('commits line ends as the repository stores them, and works before the first commit', async () => {
    const project = newProject({ '.gitattributes': '* text=auto\n', 'f.txt': numbered(3, {}, '\r\n') });
    const team = await fanOut(project, { lead: [task(['a']), 'Done.'], a: [edit('f.txt', 'line 2', 'two'), 'Done.'] }, { settings });
    expect(project.git('show', `fanout/${team.state.run}:f.txt`)).toBe(numbered(3, { 2: 'two' }));
    const unborn = newProject({}, { commit: false });
    const first = await fanOut(unborn, { lead: [task(['a']), 'Done.'], a: [write('a', 'a'), 'Done.'] }, { settings });
    expect(unborn.git('show', `fanout/${first.state.run}:a`)).toBe('a');
  });
});

describe('undo', () => {
  const scripts = {
    lead: [task(['a', { label: 'b', dependsOn: ['a'] }]), 'Done.'],
    a: [[edit('f.txt', 'line 3', 'a'), bash('rm gone; mkdir new; echo a > new/a')], 'Done.'],
    b: [edit('f.txt', 'line 7', 'b'), 'Done.'],
  };
  const start = async () => {
    const project = newProject({ 'f.txt': numbered(12), gone: 'gone' });
    return { project, team: await fanOut(project, scripts) };
  };

  it("takes back the last landing, then the one before, and keeps the user's later edits", async () => {
    const { project, team } = await start();
    project.write({ 'f.txt': numbered(12, { 3: 'a', 7: 'b', 11: 'user' }) });
    await team.do({ type: 'undo' });
    expect([project.read('f.txt'), team.statuses()]).toEqual([numbered(12, { 3: 'a', 11: 'user' }), { a: 'landed', b: 'undone' }]);
    await team.do({ type: 'undo' });
    expect([project.files(), project.has('new')]).toEqual([{ 'f.txt': numbered(12, { 11: 'user' }), gone: 'gone' }, false]);
    await expect(team.do({ type: 'undo' })).rejects.toThrow(/nothing to undo/);
  });

  it('takes back one job from the middle, even after the user committed', async () => {
    const { project, team } = await start();
    project.commit();
    await team.do({ type: 'undo', job: 'j1' });
    expect(project.files()).toEqual({ 'f.txt': numbered(12, { 7: 'b' }), gone: 'gone' });
  });

  it.each([['f.txt', numbered(12, { 3: 'user', 7: 'b' })], ['new/a', 'user'], ['gone', 'user']])('refuses cleanly when the user has since changed the same part of %s', async (file, content) => {
    const { project, team } = await start();
    project.write({ [file]: content });
    const before = project.files();
    await expect(team.do({ type: 'undo', all: true })).rejects.toThrow(`Nothing was undone: the changes of a conflict with later edits in ${file}`);
    expect([project.files(), team.statuses()]).toEqual([before, { a: 'landed', b: 'landed' }]);
  });

  it("covers the lead's own edits and commands, ignored files included, and not what the user did between them", async () => {
    const project = newProject({ '.gitignore': '.env\n', 'f.txt': numbered(9) });
    project.write({ '.env': 'old' });
    const user = () => project.write({ mine: 'mine', 'f.txt': numbered(9, { 2: 'lead', 8: 'user' }) });
    const team = await newTeam(project, { lead: [[edit('f.txt', 'line 2', 'lead'), write('.env', 'new')], () => (user(), bash('echo x > made; echo log >> .gitignore')), 'Done.'] });
    await team.say('Go.');
    expect(project.read('made')).toBe('x\n');
    await team.do({ type: 'undo' });
    expect(project.files()).toEqual({ '.env': 'old', '.gitignore': '.env\n', 'f.txt': numbered(9, { 8: 'user' }), mine: 'mine' });
  });

  it.each([['no', { 'f.txt': 'user', mine: 'mine' }], ['yes', { 'f.txt': 'old' }]])("asks about files that changed during a lead's command which does not name them: %s", async (choice, files) => {
    const project = newProject({ 'f.txt': 'old' });
    const team = await newTeam(project, { lead: [bash('echo x > made; until test -e min?; do sleep 0.02; done'), 'Done.'] }, { answer: ({ kind }) => (kind === 'sensitive' ? choice : 'yes') });
    await team.session.send({ type: 'say', text: 'Go.' });
    await eventually(() => project.has('made'));
    project.write({ 'f.txt': 'user', mine: 'mine' });
    await team.session.idle();
    await team.do({ type: 'undo', all: true });
    expect([team.asked('sensitive')[0].detail, project.files()]).toEqual(['f.txt\nmine', files]);
  });

  it('keeps a private file private through a rename and its undoing', async () => {
    const project = newProject({ key: 'secret' });
    fs.chmodSync(project.path('key'), 0o600);
    const team = await fanOut(project, { lead: [task(['a']), 'Done.'], a: [bash('mv key moved'), 'Done.'] });
    expect(fs.statSync(project.path('moved')).mode & 0o777).toBe(0o600);
    await team.do({ type: 'undo' });
    expect(fs.statSync(project.path('key')).mode & 0o777).toBe(0o600);
  });

  it('brings back a staged version that the user has since pruned', async () => {
    const project = newProject({ f: 'committed' });
    project.write({ f: 'staged' });
    project.git('add', 'f');
    const team = await fanOut(project, { lead: [task(['a']), 'Done.'], a: [write('f', 'child'), 'Done.'] });
    project.git('add', 'f');
    project.git('gc', '-q', '--prune=now');
    await team.do({ type: 'undo' });
    expect(project.read('f')).toBe('staged');
  });

  it('takes a change out of a file that the user has since edited, amended and pruned', async () => {
    const project = newProject({ 'src/f': numbered(20), 'lib/other': 'old\n' });
    const team = await fanOut(project, { lead: [task(['a']), 'Done.'], a: [edit('src/f', 'line 2\n', 'job\n'), 'Done.'] });
    project.write({ 'src/f': numbered(20, { 2: 'job', 18: 'mine' }), 'lib/other': 'mine\n' });
    for (const command of ['commit -qa --amend -m amended', 'reflog expire --expire=now --all', 'gc -q --prune=now']) project.git(...command.split(' '));
    await team.do({ type: 'undo' });
    expect(project.files()).toEqual({ 'src/f': numbered(20, { 18: 'mine' }), 'lib/other': 'mine\n' });
  });

  it('says why it cannot look for a renamed file once the user has amended and pruned', async () => {
    const project = newProject({ 'src/f': numbered(20), 'lib/other': 'old\n' });
    const team = await fanOut(project, { lead: [task(['a']), 'Done.'], a: [edit('src/f', 'line 2\n', 'job\n'), 'Done.'] });
    project.write({ 'lib/other': 'mine\n' });
    for (const command of ['mv src/f src/g', 'commit -qa --amend -m amended', 'reflog expire --expire=now --all', 'gc -q --prune=now']) project.git(...command.split(' '));
    await expect(team.do({ type: 'undo' })).rejects.toThrow(/^Nothing was undone: .* pruned/);
    expect(project.read('src/g')).toBe(numbered(20, { 2: 'job' }));
  });

  /** Two jobs that start from the same files, and land in this order. */
  async function inOrder(project, steps, first, second) {
    const after = (label) => async () => (await (label === first ? eventually(() => team.job(second).start) : team.reaches(first, 'landed')), 'Done.');
    const team = await newTeam(project, { lead: [task(['a', 'b']), 'Done.'], a: [steps.a, after('a')], b: [steps.b, after('b')] });
    return team.run();
  }

  it.each(['ab', 'ba'])("does not take a sibling's similar file for the new name of one that the user deleted (%s)", async (order) => {
    const project = newProject({ 'dev.conf': numbered(20) });
    const prod = numbered(20, { 1: 'prod', 10: 'tls on' });
    const team = await inOrder(project, { a: write('prod.conf', prod), b: edit('dev.conf', 'line 10\n', 'tls on\n') }, ...order);
    fs.rmSync(project.path('dev.conf'));
    await expect(team.do({ type: 'undo', job: team.job('b').id })).rejects.toThrow('conflict with later edits in dev.conf');
    expect(project.files()).toEqual({ 'prod.conf': prod });
  });

  it.each([
    ['a sibling that also deleted a file', 'prod.conf', false],
    ['the user, who has edited it since', 'prod/app.conf', true],
  ])('does not take for its new name a similar file that was made just before by %s', async (_, name, byUser) => {
    const project = newProject({ 'dev.conf': numbered(20), junk: 'junk' });
    const prod = numbered(20, { 1: 'prod', 10: 'tls on' });
    const a = byUser ? () => (project.write({ [name]: prod }), write('a', 'a')) : [write(name, prod), bash('rm junk')];
    const team = await inOrder(project, { a, b: edit('dev.conf', 'line 10\n', 'tls on\n') }, 'a', 'b');
    // Saved as many editors do it, as a new file.
    fs.rmSync(project.path(name));
    project.write({ [name]: `${prod}more\n` });
    fs.rmSync(project.path('dev.conf'));
    await expect(team.do({ type: 'undo', job: team.job('b').id })).rejects.toThrow('conflict with later edits in dev.conf');
    expect(project.read(name)).toBe(`${prod}more\n`);
  });

  it("follows the lead's rename of a job's file", async () => {
    const project = newProject({ f: numbered(20), 'lib/other': '' });
    const team = await fanOut(project, { lead: [task(['a']), 'Done.', bash('mv f lib/'), 'Moved.'], a: [edit('f', 'line 2\n', 'job\n'), 'Done.'] });
    await team.do({ type: 'disarm' });
    await team.say('Move it.');
    await team.do({ type: 'undo', job: team.job('a').id });
    expect(project.files()).toEqual({ 'lib/f': numbered(20), 'lib/other': '' });
  });

  it('takes back two similar new files, of which the user has deleted one', async () => {
    const project = newProject({ 't/x': 'x' });
    const team = await inOrder(project, { a: write('t/a', numbered(20, { 1: 'a' })), b: write('t/b', numbered(20, { 1: 'b' })) }, 'a', 'b');
    fs.rmSync(project.path('t/b'));
    await team.do({ type: 'undo', all: true });
    expect(project.files()).toEqual({ 't/x': 'x' });
  });

  it.each([['d/f', 'd/g', 'd/g'], ['d', 'e', 'e/f']])('follows a rename of %s to %s, and not to a copy that the user made before the landing', async (from, to, file) => {
    const project = newProject({ 'd/f': numbered(20) });
    const team = await fanOut(project, { lead: [task(['a']), 'Done.'], a: [edit('d/f', 'line 2\n', 'job\n'), () => (project.write({ copy: numbered(20) }), 'Done.')] }, { answer: () => 'yes' });
    fs.renameSync(project.path(from), project.path(to));
    project.write({ [file]: numbered(20, { 2: 'job', 15: 'mine', 16: 'mine too' }) });
    await team.do({ type: 'undo' });
    expect(project.files()).toEqual({ copy: numbered(20), [file]: numbered(20, { 15: 'mine', 16: 'mine too' }) });
  });

  it.each(['no', 'yes'])('asks before it changes a file that is only like one that is gone: %s', async (choice) => {
    const prod = numbered(20, { 1: 'prod', 10: 'tls on' });
    const project = newProject({ 'dev.conf': numbered(20), '.gitignore': 'prod.conf\n', 'prod.conf': prod });
    const asked = [];
    const answer = ({ detail }) => (asked.push([detail, project.read('prod.conf'), project.locks().filter((lock) => lock.includes('landing'))]), choice);
    const team = await fanOut(project, { lead: [task(['a']), 'Done.'], a: [edit('dev.conf', 'line 10\n', 'tls on\n'), 'Done.'] }, { answer });
    project.write({ '.gitignore': '' });
    fs.rmSync(project.path('dev.conf'));
    const said = await team.do({ type: 'undo' }).then(() => team.notices(), ({ message }) => message);
    expect([asked, project.read('prod.conf')]).toEqual([[['prod.conf', prod, []]], choice === 'no' ? prod : numbered(20, { 1: 'prod' })]);
    expect(said).toContain(choice === 'no' ? 'Nothing was undone' : 'this puts everything back');
  });

  it("does not take the user's copy of one landed file for the plain new name of another", async () => {
    const project = newProject({ dev: numbered(20), prod: numbered(20, { 1: 'prod' }) });
    const team = await fanOut(project, { lead: [task(['a']), 'Done.'], a: [['dev', 'prod'].map((file) => edit(file, 'line 10\n', 'job\n')), 'Done.'] });
    fs.copyFileSync(project.path('prod'), project.path('kept'));
    fs.rmSync(project.path('dev'));
    await expect(team.do({ type: 'undo' })).rejects.toThrow('kept may not be its new name');
    expect(project.read('kept')).toBe(numbered(20, { 1: 'prod', 10: 'job' }));
  });

  it('follows a rename, unasked, to a name that the user freed while the job ran', async () => {
    const project = newProject({ 'dev.conf': numbered(20), 'main.conf': 'obsolete\n' });
    const team = await fanOut(project, { lead: [task(['a']), 'Done.'], a: [edit('dev.conf', 'line 10\n', 'tls on\n'), () => (fs.rmSync(project.path('main.conf')), 'Done.')] });
    fs.renameSync(project.path('dev.conf'), project.path('main.conf'));
    await team.do({ type: 'undo' });
    expect(project.files()).toEqual({ 'main.conf': numbered(20) });
  });

  it('never deletes a file that the lead only made visible to git', async () => {
    const project = newProject({ '.gitignore': 'secret\n' });
    project.write({ secret: 'precious' });
    const team = await (await newTeam(project, { lead: [bash('echo > .gitignore'), 'Done.'] })).say('Go.');
    await team.do({ type: 'undo' });
    expect(project.files()).toEqual({ '.gitignore': 'secret\n', secret: 'precious' });
  });

  it('tells the lead, with the next message, what was undone', async () => {
    const { team } = await start();
    await team.do({ type: 'undo' });
    await team.say('And now?');
    expect(team.model.of('lead').at(-1).last).toContain('- b: undone');
  });
});
