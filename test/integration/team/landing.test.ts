import fs from 'node:fs';
import { describe, expect, it } from 'vitest';
import { numbered } from '../../support/project';
import { bash, edit, gate, read, task, write } from '../../support/scripted-model';
import { eventually, fanOut, newProject, newTeam, noSandbox } from '../../support/team';

const one = (...steps) => ({ lead: [task(['a']), 'Done.'], a: [...steps, 'Done.'] });
/** The user acts once the child has made its changes. */
const meanwhile = (action, ...steps) => ({ lead: [task(['a']), 'Done.'], a: [...steps, () => (action(), 'Done.')] });

describe('merging with the user', () => {
  it('keeps their edit to line 2 and the edit of a child to line 8, both uncommitted', async () => {
    const project = newProject({ 'f.txt': numbered(9) });
    await fanOut(project, meanwhile(() => project.write({ 'f.txt': numbered(9, { 2: 'user' }) }), edit('f.txt', 'line 8', 'child')));
    expect(project.read('f.txt')).toBe(numbered(9, { 2: 'user', 8: 'child' }));
    expect(project.status()).toEqual([' M f.txt']);
  });

  it('does not bring back edits that they discard, or lose ones that they commit, during the run', async () => {
    const project = newProject({ 'f.txt': numbered(9), 'g.txt': 'g\n' });
    project.write({ 'f.txt': numbered(9, { 1: 'discarded' }) });
    await fanOut(project, meanwhile(() => {
      project.git('checkout', 'f.txt');
      project.write({ 'g.txt': 'committed\n' });
      project.commit();
    }, edit('f.txt', 'line 8', 'child')));
    expect(project.files()).toEqual({ 'f.txt': numbered(9, { 8: 'child' }), 'g.txt': 'committed\n' });
  });

  it('follows a file that they rename', async () => {
    const project = newProject({ 'old.txt': numbered(9) });
    await fanOut(project, meanwhile(() => project.git('mv', 'old.txt', 'new.txt'), edit('old.txt', 'line 8', 'child')));
    expect(project.files()).toEqual({ 'new.txt': numbered(9, { 8: 'child' }) });
  });

  it('holds work that was made for another branch, and lands it only when they say so', async () => {
    const project = newProject();
    const team = await fanOut(project, meanwhile(() => project.git('switch', '-c', 'other'), write('a', 'a')), { answer: () => 'yes' });
    expect(team.text('a')).toMatch(/^held: it was made for main, and the checkout is now on other/);
    expect(project.files()).toEqual({});
    await team.do({ type: 'retry', job: 'j1' });
    expect(project.files()).toEqual({ a: 'a' });
    expect(team.model.of('a')).toHaveLength(2);
  });

  it('holds a job that only got its slot after they switched branch', async () => {
    const project = newProject();
    const team = await fanOut(project, { lead: [task(['a', 'b']), 'Done.'], a: [write('a', 'a'), () => (project.git('switch', '-c', 'hotfix'), 'Done.')], b: [write('b', 'b'), 'Done.'] }, { settings: { maxConcurrent: 1 } });
    expect([team.statuses(), project.files()]).toEqual([{ a: 'held', b: 'held' }, {}]);
  });

  it('holds work while a stash that they popped is in conflict', async () => {
    const project = newProject({ f: 'base\n' });
    project.write({ f: 'stashed\n' });
    project.git('stash');
    project.write({ f: 'committed\n' });
    project.commit();
    expect(() => project.git('stash', 'pop')).toThrow();
    expect([(await fanOut(project, one(bash('cp f copy')))).job('a').status.is, project.has('copy')]).toEqual(['held', false]);
  });

  it.each(['rebase', 'merge'])('holds work while they are in the middle of a %s', async (operation) => {
    const project = newProject({ f: 'base\n' });
    project.git('switch', '-c', 'other');
    project.write({ f: 'other\n' });
    project.commit();
    project.git('switch', 'main');
    project.write({ f: 'main\n' });
    project.commit();
    const team = await fanOut(project, meanwhile(() => expect(() => project.git(operation, 'other')).toThrow(), write('a', 'a')));
    expect([team.text('a'), project.has('a')]).toEqual([`held: a ${operation} is in progress in the checkout. Finish it, then retry`, false]);
    project.git(operation, '--abort');
    await team.do({ type: 'retry', job: 'j1' });
    expect(project.files()).toEqual({ a: 'a', f: 'main\n' });
  });

  it.for(['files', 'reftable'])('holds work during a revert that has no conflict, with refs in %s', async (format, { skip }) => {
    const project = newProject({ f: 'base\n' });
    if (format === 'reftable' && !project.git('--list-cmds=builtins').split('\n').includes('refs')) skip('This git cannot migrate to reftable.');
    project.write({ f: 'main\n' });
    project.commit();
    fs.rmSync(project.path('.git/logs'), { recursive: true });
    if (format === 'reftable') project.git('refs', 'migrate', '--ref-format=reftable');
    const team = await fanOut(project, meanwhile(() => project.git('revert', '--no-commit', 'HEAD'), write('a', 'a')));
    expect(team.text('a')).toBe('held: a revert is in progress in the checkout. Finish it, then retry');
    project.git('revert', '--abort');
    await team.do({ type: 'retry', job: 'j1' });
    expect(project.files()).toEqual({ a: 'a', f: 'main\n' });
  });
});

describe('what lands', () => {
  it.runIf(process.platform === 'linux')('keeps a file that is renamed only in case, where git ignores case and the worktree does not', async () => {
    const project = newProject({ 'Name.txt': 'kept\n' });
    project.git('config', 'core.ignoreCase', 'true');
    await fanOut(project, one(bash('mv Name.txt name.txt')));
    expect(project.files()).toEqual({ 'name.txt': 'kept\n' });
  });

  it('covers renames, deletions, binaries, modes, links, and files that become folders and back', async () => {
    const project = newProject({ 'old/name': 'renamed', gone: '', 'run.sh': 'x', file: 'file', 'folder/inner': 'inner', 'linked/inner': 'x', 'blob.bin': Buffer.from([0, 1, 2]) });
    await fanOut(project, one(bash(`mv old/name name; rm gone; chmod +x run.sh; ln -s name link; printf '\\0\\377\\r\\n' > blob.bin
      rm file; mkdir file; echo in > file/in; rm -r folder; echo out > folder; rm -r linked; ln -s file linked`)));
    expect(fs.readdirSync(project.root).sort()).toEqual(['.git', 'blob.bin', 'file', 'folder', 'link', 'linked', 'name', 'run.sh']);
    expect(['name', 'file/in', 'folder'].map(project.read)).toEqual(['renamed', 'in\n', 'out\n']);
    expect([...fs.readFileSync(project.path('blob.bin'))]).toEqual([0, 255, 13, 10]);
    expect(['link', 'linked'].map((link) => fs.readlinkSync(project.path(link)))).toEqual(['name', 'file']);
    expect(fs.statSync(project.path('run.sh')).mode & 0o100).toBe(0o100);
  });

  it('covers any file name', async () => {
    const names = ['-rf', 'with space', 'new\nline', 'tab\t"quote"', '*', ':(glob)x', 'back\\slash', 'ünï/çödé 😀', 'x'.repeat(250)];
    const project = newProject(Object.fromEntries(names.map((name) => [name, 'old'])));
    await fanOut(project, one(bash('find . -type f ! -name .git -exec sh -c \'printf new > "$1"\' _ {} \\;')));
    expect(project.files()).toEqual(Object.fromEntries(names.map((name) => [name, 'new'])));
  });

  it.runIf(process.platform === 'linux')('covers a file name that is not UTF-8', async () => {
    const project = newProject();
    const name = (text) => Buffer.concat([Buffer.from(`${project.root}/`), Buffer.from(text, 'latin1')]);
    fs.writeFileSync(name('caf\xe9'), 'old');
    await fanOut(project, one(bash("mv caf* $'th\\xe9'")));
    expect([fs.existsSync(name('caf\xe9')), fs.readFileSync(name('th\xe9'), 'utf8')]).toEqual([false, 'old']);
  });

  it.each(['false', 'true', 'input'])('is one line of a CRLF file with a BOM, under core.autocrlf=%s', async (autocrlf) => {
    const project = newProject({}, { commit: false });
    project.git('config', 'core.autocrlf', autocrlf);
    project.write({ 'f.txt': `\ufeff${numbered(5, {}, '\r\n')}` });
    project.commit();
    project.git('config', 'core.safecrlf', 'true');
    const team = await fanOut(project, one(edit('f.txt', 'line 3\n', 'three\n')));
    expect(project.read('f.txt')).toBe(`\ufeff${numbered(5, { 3: 'three' }, '\r\n')}`);
    expect(team.job('a').work.files).toEqual([{ path: 'f.txt', change: 'modified', added: 1, removed: 1 }]);
  });

  it('changes no other byte of a Latin-1 file that the user is also editing', async () => {
    const latin = (changes) => Buffer.from(numbered(9, { 5: 'caf\xe9', ...changes }), 'latin1');
    const project = newProject({ 'f.txt': latin({}) });
    await fanOut(project, meanwhile(() => project.write({ 'f.txt': latin({ 1: '\xfcser' }) }), edit('f.txt', 'line 9', 'child')));
    expect(fs.readFileSync(project.path('f.txt'))).toEqual(latin({ 1: '\xfcser', 9: 'child' }));
  });

  it('keeps mode 600, and touches no other file', async () => {
    const project = newProject({ private: 'old', other: 'x' });
    fs.chmodSync(project.path('private'), 0o600);
    const { mtimeMs, ino } = fs.statSync(project.path('other'));
    await fanOut(project, one(write('private', 'new')));
    expect([project.read('private'), fs.statSync(project.path('private')).mode & 0o777]).toEqual(['new', 0o600]);
    expect(fs.statSync(project.path('other'))).toMatchObject({ mtimeMs, ino });
  });

  it("includes the files under a child's own `git init`", async () => {
    const project = newProject();
    await fanOut(project, one(bash('mkdir -p app/inner && echo x > app/inner/main.c && git init -q app && git init -q app/inner')));
    expect(project.files()).toEqual({ 'app/inner/main.c': 'x\n' });
  });

  it('reports an edit to an ignored file, which cannot land', async () => {
    const project = newProject({ '.gitignore': '*.local\n' });
    const team = await fanOut(project, one(write('x.local', 'x'), write('a', 'a')));
    expect(project.has('x.local')).toBe(false);
    expect(team.model.report()).toContain('ignored by git, so not landed: x.local');
  });

  it.each([
    ['overwrites an ignored file', 'secret.txt', bash('echo > .gitignore; echo mine > secret.txt; echo x > also')],
    ['takes over an ignored file with the same bytes', 'secret.txt', bash('echo > .gitignore; printf precious > secret.txt')],
    ['removes an ignored file when its folder becomes a file', 'dir/secret.txt', bash('rm -r dir; echo x > dir; echo x > also')],
  ])('never %s, and holds that job alone', async (_, secret, step) => {
    const project = newProject({ '.gitignore': 'secret.txt\n', 'dir/tracked': 'x' });
    project.write({ [secret]: 'precious' });
    const before = project.files();
    const team = await fanOut(project, { lead: [task(['a', 'b']), 'Done.'], a: [step, 'Done.'], b: [write('b', 'b'), 'Done.'] });
    expect(team.text('a')).toMatch(/^held: an ignored or unknown file is in the way/);
    expect(project.files()).toEqual({ ...before, b: 'b' });
  });

  it('never writes through an ignored link', async () => {
    const project = newProject({ '.gitignore': '/out\n' });
    fs.mkdirSync(project.beside('elsewhere'));
    fs.symlinkSync(project.beside('elsewhere'), project.path('out'));
    const team = await fanOut(project, one(bash('echo > .gitignore; mkdir out; echo x > out/x')));
    expect([team.job('a').status.is, fs.readdirSync(project.beside('elsewhere'))]).toEqual(['held', []]);
  });

  it.each(['.fanout/config.json', '.vscode/tasks.json', 'tools/hooks/pre-commit'])('asks before it changes %s', async (file) => {
    const project = newProject();
    project.git('config', 'core.hooksPath', 'tools/hooks');
    let choice = 'no';
    const team = await fanOut(project, one(write(file, '{}')), { answer: () => choice });
    expect([team.asked('sensitive')[0].detail, team.job('a').status.is, project.has(file)]).toEqual([file, 'held', false]);
    choice = 'yes';
    await team.do({ type: 'retry', job: 'j1' });
    expect(project.has(file)).toBe(true);
  });
});

describe("the lead's commands", () => {
  it.skipIf(noSandbox)('neither change nor create a file that takes effect outside the sandbox, unasked', async () => {
    const project = newProject({ '.vscode/tasks.json': '{}' });
    const team = await (await newTeam(project, { lead: [bash('echo x > .vscode/tasks.json; mkdir .fanout; echo x > .fanout/config.json; echo x > plain'), 'Done.'] })).say('Go.');
    expect([project.files(), team.asked('sensitive')[0].detail]).toEqual([{ '.vscode/tasks.json': '{}', plain: 'x\n' }, '.fanout/config.json']);
  });
});

describe('repair', () => {
  const conflicted = (project, ...repairs) => ({
    lead: [task(['a', 'b']), 'Done.'],
    a: [edit('f.txt', 'line 2', 'child'), () => (project.write({ 'f.txt': numbered(3, { 2: 'user' }) }), 'Done.'), ...repairs],
    b: [write('b.txt', 'b'), 'Done.'],
  });

  it('sends a conflict back to the same child with markers in its worktree, and lands its resolution', async () => {
    const project = newProject({ 'f.txt': numbered(3) });
    const team = await fanOut(project, conflicted(project, read('f.txt'), write('f.txt', numbered(3, { 2: 'user and child' })), 'Resolved.'));
    expect(team.model.of('a')[2].last).toMatch(/conflict with it in: f\.txt/);
    expect(team.model.of('a')[3].last).toMatch(/<{7}[^]*user[^]*\|{7}[^]*line 2[^]*={7}[^]*child[^]*>{7}/);
    expect(project.read('f.txt')).toBe(numbered(3, { 2: 'user and child' }));
  });

  it.each([
    ['leaves the file untouched', ['Resolved.', 'Really resolved.']],
    ['leaves markers', [edit('f.txt', 'line 1', 'one'), 'Resolved.', bash("grep -v '^[<>|]' f.txt > t; mv t f.txt"), 'Resolved.']],
    ['moves the markers elsewhere', [bash('mv f.txt g.txt'), 'Resolved.', 'Resolved.']],
  ])('holds the job after two repairs in which the child %s, and lands its sibling', async (_, repairs) => {
    const project = newProject({ 'f.txt': numbered(3) });
    const team = await fanOut(project, conflicted(project, ...repairs));
    expect(team.statuses()).toEqual({ a: 'held', b: 'landed' });
    expect(team.model.of('a')).toHaveLength(2 + repairs.length);
    expect(project.files()).toEqual({ 'b.txt': 'b', 'f.txt': numbered(3, { 2: 'user' }) });
    expect(project.git('ls-files', '--unmerged')).toBe('');
    expect(await team.patch('a')).toMatch(/-line 2\n\+child/);
  });

  it.each([
    ['removes underlines and leaves the conflict', bash("grep -v '^=========$' f.txt > t; mv t f.txt"), 'held'],
    ['resolves it and adds an underlined heading', write('f.txt', 'Changelog\n=========\nboth\nNew heading\n===========\n'), 'landed'],
  ])('is not misled by underlined headings when the child %s', async (_, repair, status) => {
    const text = (line) => `${'Changelog\n=========\n'.repeat(5)}${line}\n`;
    const project = newProject({ 'f.txt': text('old') });
    const team = await fanOut(project, { lead: [task(['a']), 'Done.'], a: [write('f.txt', text('child')), () => (project.write({ 'f.txt': text('user') }), 'Done.'), repair, 'Resolved.', 'Resolved.'] });
    expect([team.job('a').status.is, project.read('f.txt').includes('<<<')]).toEqual([status, false]);
  });

  it('lets the user apply a held job, leaving the conflicted file as it is for a merge editor', async () => {
    const project = newProject({ 'f.txt': numbered(3) });
    const scripts = conflicted(project, 'No.', 'No.');
    scripts.a[0] = [scripts.a[0], write('clean.txt', 'clean')];
    const team = await fanOut(project, scripts);
    const [conflict, ...others] = await team.session.applyHeld('j1');
    const side = async (tree) => Buffer.from(await team.session.readFile(tree, conflict.path)).toString();
    expect([await side(conflict.base), await side(conflict.current), await side(conflict.incoming), others]).toEqual([numbered(3), numbered(3, { 2: 'user' }), numbered(3, { 2: 'child' }), []]);
    expect(project.files()).toEqual({ 'b.txt': 'b', 'clean.txt': 'clean', 'f.txt': numbered(3, { 2: 'user' }) });
  });

  it('gives a held job two more repairs on retry, and keeps its diff when discarded', async () => {
    const project = newProject({ 'f.txt': numbered(3) });
    const team = await fanOut(project, conflicted(project, 'No.', 'No.', 'No.', 'No.'));
    await team.do({ type: 'retry', job: 'j1' });
    expect([team.job('a').status.is, team.model.of('a').length]).toEqual(['held', 6]);
    await team.do({ type: 'discard', job: 'j1' });
    expect([team.job('a').status.is, await team.patch('a')]).toEqual(['discarded', expect.stringContaining('+child')]);
  });

  it('lands the first of two children that conflict with each other, and sends the second back', async () => {
    const project = newProject({ f: 'old\n' });
    const both = gate();
    let arrived = 0;
    const team = await fanOut(project, { lead: [task(['a', 'b']), 'Done.'], '*': [({ name }) => write('f', `${name}\n`), () => (++arrived === 2 && both.open(), both.opened.then(() => 'Done.')), write('f', 'both\n'), 'Done.'] });
    expect([project.read('f'), team.job('a').repairs + team.job('b').repairs]).toEqual(['both\n', 1]);
  });

  it('holds a child that deletes a file outside its files, with the deletion shown', async () => {
    const project = newProject({ 'api/a': 'a', 'ui/b': 'b' });
    const scripts = (...repairs) => ({ lead: [task([{ label: 'a', files: ['api/**'] }]), 'Done.'], a: [bash('echo new > api/a; rm ui/b'), 'Done.', ...repairs] });
    const team = await fanOut(project, scripts('No.', 'No.'));
    expect(team.text('a')).toBe('held: changes outside its files: ui/b (deleted)');
    expect(project.status()).toEqual([]);
    await fanOut(project, scripts(bash('mkdir ui; git show HEAD:ui/b > ui/b'), 'Restored.'));
    expect(project.status()).toEqual([' M api/a']);
  });
});

describe('unsaved editor buffers', () => {
  const editor = (project, text, onReplace = () => {}) => {
    const document = { text };
    const buffers = {
      unsaved: async () => new Map([[project.path('f.txt'), Buffer.from(document.text)]]),
      editedSince: () => [],
      async replace(_, expected, next) {
        onReplace(document);
        if (Buffer.from(expected).toString() !== document.text) return false;
        document.text = Buffer.from(next).toString();
        return true;
      },
    };
    return { document, host: { buffers } };
  };

  it('leave a script executable where the disk keeps no modes', async () => {
    const project = newProject({ 'f.txt': 'saved\n' });
    project.git('config', 'core.fileMode', 'false');
    project.git('update-index', '--chmod=+x', 'f.txt');
    const team = await fanOut(project, one(bash('git ls-files --stage')), editor(project, 'unsaved\n'));
    expect(team.model.of('a')[1].last).toMatch(/^100755 /);
  });

  it('are what children see, and take a landing without losing a keystroke typed during it', async () => {
    const project = newProject({ 'f.txt': numbered(9) });
    let keystrokes = 0;
    const { document, host } = editor(project, numbered(9, { 1: 'unsaved' }), (open) => keystrokes++ < 3 && (open.text = open.text.replace('unsaved', 'unsaved!')));
    const team = await fanOut(project, one(read('f.txt'), [write('a.txt', 'a'), edit('f.txt', 'line 8', 'child')]), { host });
    expect(team.model.of('a')[1].last).toContain('unsaved');
    expect(document.text).toBe(numbered(9, { 1: 'unsaved!!!', 8: 'child' }));
    expect(project.files()).toEqual({ 'a.txt': 'a', 'f.txt': numbered(9) });
  });

  it('hold the job, with nothing half written, if they never stand still', async () => {
    const project = newProject({ 'f.txt': numbered(9) });
    const { host } = editor(project, numbered(9), (open) => (open.text = `!${open.text}`));
    const team = await fanOut(project, one([write('a.txt', 'a'), edit('f.txt', 'line 8', 'child')]), { host });
    expect([team.text('a'), project.has('a.txt')]).toEqual(['held: f.txt kept changing while it was being landed', false]);
  });
});

describe('two windows on one repository', () => {
  it('never share a worktree, and both land', async () => {
    const project = newProject({ 'f.txt': numbered(20) });
    const window = (line) => newTeam(project, { lead: [task(['a', 'b']), 'Done.'], '*': [({ name }) => [bash('pwd'), edit('f.txt', `line ${line + (name === 'a' ? 0 : 4)}\n`, 'x\n')], () => eventually(() => folders().length === 4).then(() => 'Done.')] });
    const teams = [await window(2), await window(12)];
    const folders = () => teams.flatMap(({ model }) => model.requests.filter(({ name, step }) => name !== 'lead' && step === 1).map(({ results }) => results[0]));
    await Promise.all(teams.map((team) => team.run()));
    expect(new Set(folders()).size).toBe(4);
    expect(project.read('f.txt')).toBe(numbered(20, { 2: 'x', 6: 'x', 12: 'x', 16: 'x' }));
  });
});
