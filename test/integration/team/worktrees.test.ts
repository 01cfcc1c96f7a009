import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it } from 'vitest';
import { numbered, Project } from '../../support/project';
import { bash, edit, read, task, write } from '../../support/scripted-model';
import { eventually, fanOut, isRunning, newProject, newTeam, noSandbox } from '../../support/team';

const one = (...steps) => ({ lead: [task(['a']), 'Done.'], a: [...steps, 'Done.'] });
/** What a child's command prints. */
const seen = async (project, command, options?) => (await fanOut(project, one(bash(command)), { argument: '-n 1 go', ...options })).model.of('a')[1].results[0].trim();
const LIST = 'find . -type f ! -name .git | sort';

describe('the snapshot', () => {
  it('works in a repository with no commit, and in one that uses SHA-256', async () => {
    for (const project of [newProject({ f: 'old' }, { commit: false }), newProject({ f: 'old' }, { init: ['--object-format=sha256'] })]) {
      await fanOut(project, one(edit('f', 'old', 'new')));
      expect(project.files()).toEqual({ f: 'new' });
    }
  });

  it('shows a feature branch with its commits and edits, from a subfolder of a linked worktree', async () => {
    const main = newProject({ 'sub/f': 'main\n' });
    main.git('worktree', 'add', '-b', 'feature', main.beside('linked'));
    const linked = new Project(main.beside('linked'));
    linked.write({ unpushed: 'unpushed\n' });
    linked.commit('Unpushed work');
    linked.write({ 'sub/f': 'edited\n' });
    expect(await seen(linked, 'cat unpushed sub/f; git log --format=%s -1 HEAD~; touch new', { host: { folder: linked.path('sub') } })).toBe('unpushed\nedited\nUnpushed work');
    expect([linked.has('new'), main.has('new')]).toEqual([true, false]);
  });

  it('shows edits that assume-unchanged and skip-worktree hide', async () => {
    const project = newProject({ a: 'old\n', b: 'old\n' });
    project.git('update-index', '--assume-unchanged', 'a');
    project.git('update-index', '--skip-worktree', 'b');
    project.write({ a: 'new a\n', b: 'new b\n' });
    expect(await seen(project, 'cat a b')).toBe('new a\nnew b');
  });

  it("follows the user's ignore rules as they change, and keeps tracked files that match one", async () => {
    const project = newProject({ 'tracked.log': '' });
    project.write({ '.gitignore': '*.log\n', 'other.log': '', later: '', private: '', '.git/info/exclude': 'private\n' });
    expect(await seen(project, LIST)).toBe('./.gitignore\n./later\n./tracked.log');
    project.write({ '.gitignore': '*.log\nlater\n' });
    expect(await seen(project, LIST)).toBe('./.gitignore\n./tracked.log');
  });

  it("holds the bytes on disk, and runs none of the user's hooks, filters or monitors", async () => {
    const project = newProject({ '.gitattributes': '*.big filter=store\n*.txt text eol=crlf\n' });
    const ran = project.beside('ran');
    project.git('config', 'filter.store.clean', 'tr a-z A-Z');
    project.write({ 'f.big': 'lower\n', 'f.txt': 'crlf\r\n' });
    for (const file of ['f.big', 'f.txt']) fs.utimesSync(project.path(file), 1e9, 1e9);
    project.commit();
    const spy = `#!/bin/sh\necho $0 >> ${ran}\n`;
    for (const hook of ['post-checkout', 'post-index-change', 'reference-transaction', 'pre-commit', 'spy']) fs.writeFileSync(project.path(`.git/hooks/${hook}`), spy, { mode: 0o755 });
    for (const key of ['filter.store.clean', 'filter.store.smudge', 'core.fsmonitor']) project.git('config', key, project.path('.git/hooks/spy'));
    const before = project.files('.git');
    expect(await seen(project, 'cat f.big; wc -c < f.txt | tr -d " "; echo more >> f.big')).toBe('lower\n6');
    expect([project.read('f.big'), fs.existsSync(ran), project.files('.git')]).toEqual(['lower\nmore\n', false, before]);
  });

  it('copes with a split index, and with sixteen children while the index is locked', async () => {
    const project = newProject({ f: 'f' });
    project.git('config', 'core.splitIndex', 'true');
    project.git('update-index', '--split-index');
    project.write({ '.git/index.lock': '' });
    const before = project.files('.git');
    const labels = Array.from({ length: 16 }, (_, index) => `c${index}`);
    await fanOut(project, { lead: [task(labels), 'Done.'], '*': [({ name }) => write(name, ''), 'Done.'] }, { settings: { maxSubagents: 16, maxConcurrent: 16 } });
    expect([Object.keys(project.files()).length, project.files('.git')]).toEqual([17, before]);
  });

  it('leaves out a huge untracked file and a nested repository, and says so', async () => {
    const project = newProject({ f: '' });
    project.write({ huge: '', 'nested/x': '' });
    fs.truncateSync(project.path('huge'), 300e6);
    project.git('init', '-q', 'nested');
    const team = await fanOut(project, one(bash(LIST)));
    expect(team.model.of('a')[1].last.trim()).toBe('./f');
    expect(team.notices()).toContain("Left out of the children's copies: nested (a nested repository), huge (untracked and over 25 MB).");
  });

  it('supplies a submodule, lands edits in it, and holds a write into one that is not checked out', async () => {
    const [project, library] = [newProject(), newProject({ 'lib.c': 'old\n' })];
    for (const name of ['present', 'absent']) project.git('submodule', 'add', library.root, name);
    project.commit();
    project.git('submodule', 'deinit', '-f', 'absent');
    project.git('config', 'submodule.recurse', 'true');
    const team = await fanOut(project, { lead: [task(['a', 'b']), 'Done.'], a: [edit('present/lib.c', 'old', 'new'), 'Done.'], b: [write('absent/x', 'x'), 'Done.'] });
    expect([project.read('present/lib.c'), team.text('b')]).toEqual(['new\n', 'held: absent/x is in a submodule that is not checked out']);
  });

  it('under sparse checkout, really writes a new file outside the cone, and holds one that exists there', async () => {
    const project = newProject({ 'in/a': 'a', 'out/b': 'b' });
    project.git('sparse-checkout', 'set', 'in');
    const team = await fanOut(project, { lead: [task(['a', 'b']), 'Done.'], a: [write('out/new', 'new'), 'Done.'], b: [write('out/b', 'blind'), 'Done.'] });
    expect([project.files(), team.text('b')]).toEqual([{ 'in/a': 'a', 'out/new': 'new' }, 'held: out/b exists outside the sparse checkout']);
  });

  it("fails the job and leaves the user's files and index as they were when git breaks down", async () => {
    const project = newProject({ f: 'f' });
    project.write({ f: 'edited', '.git/index': 'not an index' });
    const before = [project.files(), project.files('.git')];
    const team = await fanOut(project, one(write('f', 'child')));
    expect(team.text('a')).toMatch(/^failed: its worktree could not be made: git ls-files failed/);
    expect([project.files(), project.files('.git')]).toEqual(before);
  });

  it('survives the user amending and pruning what it borrowed, and so does held work', async () => {
    const project = newProject({ 'f.txt': numbered(3), other: 'other\n' });
    const team = await fanOut(project, { lead: [task([{ label: 'a', files: ['x'] }]), 'Done.'], a: [edit('f.txt', 'line 2', 'child'), 'Done.', 'No.', 'No.'] });
    project.git('rm', '-q', '--cached', 'f.txt', 'other');
    project.git('commit', '-q', '--amend', '--allow-empty', '-m', 'Amended');
    project.git('reflog', 'expire', '--expire=now', '--all');
    project.git('gc', '-q', '--prune=now');
    expect(await team.patch('a')).toContain('-line 2\n+child');

    const again = newProject({ f: 'content\n' });
    await seen(again, 'true');
    again.git('rm', '-q', '--cached', 'f');
    again.git('commit', '-q', '--amend', '--allow-empty', '-m', 'Amended');
    again.git('reflog', 'expire', '--expire=now', '--all');
    again.git('gc', '-q', '--prune=now');
    fs.rmSync(again.stored('pool'), { recursive: true });
    expect(await seen(again, 'cat f')).toBe('content');
  });
});

describe('the pool', () => {
  it.skipIf(noSandbox)("reuses a worktree with nothing of the last child's in it, and follows no link when it clears it", async () => {
    const project = newProject({ '.gitignore': '*.log\n', f: 'f\n' });
    fs.mkdirSync(project.beside('elsewhere'));
    fs.writeFileSync(project.beside('elsewhere/keep'), 'keep');
    const first = await seen(project, `pwd; echo x > old.log; echo x > $TMPDIR/left; ln -s ${project.beside('elsewhere')} link.log; mkdir empty`);
    expect(await seen(project, 'pwd; ls; ls $TMPDIR/left 2>/dev/null; true')).toBe(`${first}\nf`);
    await seen(project, `ln -s ${project.beside('elsewhere')} link.log`);
    await (await newTeam(project, {})).session.clean({});
    expect([fs.readdirSync(project.stored('pool')), project.read('../elsewhere/keep')]).toEqual([[], 'keep']);
  });

  it('leaves no repository that the last child made in a tracked folder, and works around a wrecked slot', async () => {
    const project = newProject({ 'src/f': 'f' });
    await seen(project, 'git init -q src');
    expect(await seen(project, 'ls -A src')).toBe('f');
    fs.writeFileSync(project.stored('pool/1/slot.json'), '');
    expect(await seen(project, 'ls -A src')).toBe('f');
    expect(await (await newTeam(project, {})).session.clean({})).toMatchObject({ worktrees: 2 });
  });

  it('has a folder back that the last child moved and left a link to', async () => {
    const project = newProject({ 'src/f': 'f' });
    // Git trusts a file's times only once its index has been written in a later second.
    await seen(project, 'sh -c "sleep 1.1"');
    await seen(project, 'mv src lib && ln -s lib src', { settings: { landing: 'review' } });
    expect([await seen(project, 'sh -c "cat src/f"'), project.has('src/f')]).toEqual(['f', true]);
  });

  it.each([['adds files', { 'new/deep/x': '', 'x.log': '' }], ['changes a file', { f: 'stale' }]])('is put right when something %s in it between two runs', async (_, files) => {
    const project = newProject({ '.gitignore': '*.log\n', f: 'f' });
    await seen(project, 'git status');
    new Project(project.stored('pool/1/tree')).write(files);
    expect(await seen(project, 'ls; cat f')).toBe('f\nf');
  });

  it('shows none of the last commit that the user has since deleted, moved or changed, in a worktree that was filled ahead', async () => {
    const project = newProject({ gone: '', 'folder/f': '', file: '', changed: 'old\n' });
    for (const name of ['gone', 'folder', 'file']) fs.rmSync(project.path(name), { recursive: true });
    project.write({ folder: '', 'file/f': '', changed: 'new\n' });
    expect(await seen(project, `${LIST}; cat changed`)).toBe('./changed\n./file/f\n./folder\nnew');
  });

  it.each([0, 1100])('saves an edit in place that keeps the size of a file, %i ms after the worktree was filled', async (ms) => {
    const project = newProject({ f: 'old' });
    await fanOut(project, { ...one(bash('printf new > f')), lead: [() => sleep(ms, task(['a'])), 'Done.'] });
    expect(project.read('f')).toBe('new');
  });

  it('saves such an edit in a worktree that a reader has just given back', async () => {
    const project = newProject({ f: 'old' });
    await fanOut(project, { lead: [task(['a', { label: 'b', dependsOn: ['a'] }]), 'Done.'], a: [read('f'), 'Done.'], b: [bash('printf new > f'), 'Done.'] }, { argument: '-n 1 go' });
    expect(project.read('f')).toBe('new');
  });

  it("takes back a file tool's edit that kept the size of a file", async () => {
    const project = newProject({ f: 'old' });
    await fanOut(project, one(write('f', 'one'), write('f', 'two'), () => sleep(1100, read('f'))), { argument: '-n 1 go', settings: { landing: 'review' } });
    expect(await seen(project, 'cat f')).toBe('old');
  });

  it("takes back a held job's edits that leave a file with the size, inode and second that git has for it", async () => {
    const project = newProject({ f: 'x=1\ny=1\nz=1\n' });
    let steps = 0;
    await fanOut(project, {
      lead: [task(['a', { label: 'b', files: ['other'] }, 'c']), 'Done.'],
      a: [edit('f', 'absent', 'text'), () => sleep(1020 - (Date.now() % 1000), 'Done.')],
      b: () => (steps++ ? 'Done.' : [edit('f', 'x=1', 'x=2'), edit('f', 'y=1', 'y=2')]),
      c: [edit('f', 'z=1', 'z=33'), 'Done.'],
    }, { argument: '-n 3 go', settings: { maxConcurrent: 1 } });
    expect(project.read('f')).toBe('x=1\ny=1\nz=33\n');
  });

  it('rebuilds a damaged worktree, and serves a fresh clone at the same path', async () => {
    const project = newProject({ f: 'first\n' });
    await seen(project, 'true');
    fs.writeFileSync(project.stored('pool/1/git/index'), 'rubbish');
    expect(await seen(project, 'cat f')).toBe('first');
    const other = newProject({ f: 'second\n' });
    fs.rmSync(project.root, { recursive: true });
    fs.renameSync(other.root, project.root);
    expect(await seen(project, 'cat f')).toBe('second');
  });

  it("fails the job with the reason, and runs no tool in the user's folder, when no worktree can be made", async () => {
    const project = newProject();
    await seen(project, 'true');
    fs.rmSync(project.stored('pool'), { recursive: true });
    fs.writeFileSync(project.stored('pool'), 'a file');
    const team = await fanOut(project, one([write('a', 'a'), bash('touch b')]));
    expect([team.text('a'), project.files()]).toEqual([expect.stringMatching(/^failed: its worktree could not be made: .*ENOTDIR/), {}]);
  });

  it("maps an absolute path in the user's checkout to the child's own copy", async () => {
    const project = newProject({ f: 'old' });
    await fanOut(project, one([write(project.path('f'), 'new'), bash(`echo x > ${project.path('g')}`)], () => (expect(project.files()).toEqual({ f: 'old' }), read('g'))));
    expect(project.files()).toEqual({ f: 'new', g: 'x\n' });
  });

  it.skipIf(noSandbox)("runs none of a child's code when it saves the child's work", async () => {
    const project = newProject();
    const escaped = project.beside('escaped');
    await fanOut(project, one(bash(`echo 'gitdir: evil' > .git; echo '* filter=x' > .gitattributes; git init -q sub; git -C sub config core.fsmonitor 'touch ${escaped}'; git -C sub config filter.x.clean 'touch ${escaped}'; echo x > sub/f`)));
    expect([fs.existsSync(escaped), project.read('sub/f')]).toEqual([false, 'x\n']);
  });

  it("shows a running child's diff, and takes in what the user changes in its folder", async () => {
    const project = newProject();
    const team = await newTeam(project, one(write('a', 'a'), async () => {
      fs.writeFileSync(path.join(team.session.worktreeOf('j1'), 'by-hand'), '');
      return (await team.session.differences('j1')).map((file) => file.path).join();
    }));
    await team.run();
    expect([team.model.report(), project.files()]).toEqual([expect.stringContaining('\na,by-hand\n'), { a: 'a', 'by-hand': '' }]);
  });

  it('ends the command of a job that is discarded before anything else happens to its worktree', async () => {
    const project = newProject();
    const team = await newTeam(project, one(bash('echo x > partial; sleep 987.62; echo x > late')));
    await team.start();
    await eventually(() => isRunning('\nsleep 987.62'));
    await team.do({ type: 'discard', job: 'j1' });
    expect([isRunning('sleep 987.62'), team.job('a').status.is, team.job('a').work.files.map((file) => file.path), project.files()]).toEqual([false, 'discarded', ['partial'], {}]);
  });
});

describe('a worktree that runs', () => {
  function workspace() {
    const project = newProject({ '.gitignore': 'node_modules\ndist\n.env\n', 'packages/lib/index.js': 'module.exports = "old";', 'packages/app/index.js': 'console.log(require("lib"), require("nested"), require("absolute"))' });
    project.write({ 'node_modules/dep/version': '1\n', 'packages/app/node_modules/nested/index.js': 'module.exports = "nested";', 'dist/built': 'stale', '.env': 'MODE=1\n' });
    fs.symlinkSync('../packages/lib', project.path('node_modules/lib'));
    fs.symlinkSync(project.path('packages/lib'), project.path('node_modules/absolute'));
    return project;
  }

  it("has private dependency folders whose workspace links lead to the child's code, and no build output", async () => {
    const { model } = await fanOut(workspace(), one(read('node_modules/dep/version'), edit('packages/lib/index.js', 'old', 'new'), bash('node packages/app; ls -A')));
    expect(model.of('a')[1].last).toContain('1');
    expect(model.of('a')[3].last.trim().split('\n').sort()).toEqual(['.git', '.gitignore', 'new nested new', 'node_modules', 'packages']);
  });

  it("lets two children install different versions, and changes neither the user's nor the next child's", async () => {
    const project = workspace();
    const { model } = await fanOut(project, { lead: [task(['a', 'b']), 'Done.'], '*': [({ name }) => bash(`echo ${name} > node_modules/dep/version`), bash('cat node_modules/dep/version'), 'Done.'] });
    expect(['a', 'b'].map((name) => model.of(name)[2].last.trim())).toEqual(['a', 'b']);
    expect([project.read('node_modules/dep/version'), await seen(project, 'cat node_modules/dep/version')]).toEqual(['1\n', '1']);
  });

  it("keeps its copy while nothing changes, and copies again when the user's changes", async () => {
    const project = workspace();
    const identity = () => seen(project, 'node -p "s = fs.statSync(\'node_modules/dep/version\'); s.ctimeMs + \' \' + s.size"');
    const first = await identity();
    expect(await identity()).toBe(first);
    project.write({ 'node_modules/dep/version': '22\n' });
    expect(await identity()).toMatch(/ 3$/);
  });

  it('copies in what .worktreeinclude lists, and never lands it, even when the child stops ignoring it', async () => {
    const project = workspace();
    project.write({ '.worktreeinclude': '\ufeff# local files\r\n\r\n.env\r\ndist/built\r\n' });
    const team = await fanOut(project, one(bash('cat .env dist/built; echo > .gitignore; echo MODE=2 > .env')));
    expect(team.model.of('a')[1].last.trim()).toBe('MODE=1\nstale');
    expect(team.job('a').work).toMatchObject({ files: [{ path: '.gitignore' }], ignored: ['.env'] });
    expect(project.read('.env')).toBe('MODE=1\n');
  });

  it.each([
    ['bare CR line ends', '# local files\r.env\rdist/built\r'],
    ['a byte order mark before a pattern, and mixed line ends', '\ufeff.env\r\n# local files\rdist/built'],
    ['UTF-16', Buffer.from('\ufeff.env\r\ndist/built\r\n', 'utf16le')],
    ['big-endian UTF-16', Buffer.from('\ufeff.env\ndist/built\n', 'utf16le').swap16()],
  ])('reads a .worktreeinclude with %s', async (_, content) => {
    const project = workspace();
    project.write({ '.worktreeinclude': content });
    const team = await fanOut(project, one(bash('cat .env dist/built')));
    expect(team.model.of('a')[1].last.trim()).toBe('MODE=1\nstale');
  });

  it('reports an edit inside a folder that was copied in, by a file tool or a command', async () => {
    const project = workspace();
    project.write({ '.git/info/exclude': 'vendor\n', 'vendor/lib': 'old' });
    const team = await fanOut(project, one(edit('node_modules/dep/version', '1', '2'), bash('echo new > vendor/lib')));
    expect(team.model.report()).toContain('not landed: node_modules/dep/version, vendor');
  });

  it('keeps a link to a package beside the checkout', async () => {
    const project = workspace();
    project.write({ '../sibling/index.js': 'sibling' });
    fs.symlinkSync('../../sibling', project.path('node_modules/sibling'));
    expect(await seen(project, 'cat node_modules/sibling/index.js', { settings: { sandbox: 'off' } })).toBe('sibling');
  });

  it('does not take what setup changed in a tracked file for the work of the child', async () => {
    const project = newProject({ lock: 'old\n' });
    await fanOut(project, { lead: [task([{ label: 'a', files: ['a'] }]), 'Done.'], a: [bash('echo a > a'), 'Done.'] }, { settings: { setup: 'echo new > lock' } });
    expect(project.files()).toEqual({ a: 'a\n', lock: 'old\n' });
  });

  it("points an editable Python install at the child's code", async () => {
    const project = newProject({ '.gitignore': 'env\n' });
    project.write({ 'env/pyvenv.cfg': '', 'env/lib/site-packages/__editable__.app.pth': `${project.path('src')}\n`, 'env/bin/tool': `#!${project.path('env/bin/python')}\n` });
    const [root, ...rest] = (await seen(project, 'pwd; cat env/lib/site-packages/*.pth env/bin/tool')).split('\n');
    expect(rest).toEqual([path.join(root, 'src'), `#!${path.join(root, 'env/bin/python')}`]);
  });

  it("runs setup once before a child's first command and before the project's check, and lands nothing that it made", async () => {
    const project = newProject();
    const team = await fanOut(project, one(write('a', 'a'), bash('node -e 0'), bash('cat generated')), { settings: { setup: 'echo ready >> generated', verify: 'test -f generated' } });
    expect([team.model.of('a')[3].last.trim(), team.text('a'), project.files()]).toEqual(['ready', 'landed, check passed', { a: 'a' }]);
  });

  it.skipIf(noSandbox)('asks for the network once when setup fails without it, and tells the child and the user of the failure', async () => {
    const team = await fanOut(newProject(), { lead: [task(['a', 'b']), 'Done.'], '*': [bash('node -e 0'), 'Done.'] }, { settings: { setup: 'echo cannot fetch; exit 1' } });
    expect(team.asked('network')).toHaveLength(1);
    for (const text of [team.model.of('a')[1].last, team.notices()]) expect(text).toMatch(/set-up command failed[^]*\ncannot fetch/);
  });

  it('installs from a changed lock file in the checking tree, and tells the user to install', async () => {
    const project = newProject({ '.gitignore': 'node_modules\n', 'package.json': '{}', 'local/package.json': '{"name":"local","version":"1.0.0"}', 'local/index.js': '' });
    const team = await fanOut(project, one(bash('npm install --offline --no-audit ./local')), { settings: { verify: 'node -e "require(\'local\')"' } });
    expect([team.text('a'), project.has('node_modules')]).toEqual(['landed, check passed', false]);
    expect(team.notices()).toContain('Run: npm ci');
  });

  it('gives three servers a PORT each, which later commands of the same child reach', async () => {
    const serve = ({ name }) => bash(`node -e "http.createServer((q, s) => s.end('${name}')).listen(process.env.PORT)" fanout-port-test`, { background: true });
    const ask = bash('node -e "(function get() { http.get(\'http://localhost:\' + process.env.PORT, (r) => r.pipe(process.stdout)).on(\'error\', () => setTimeout(get, 20)); })()"');
    const { model } = await fanOut(newProject(), { lead: [task([...'abc']), 'Done.'], '*': [serve, ask, 'Done.'] });
    expect([...'abc'].map((name) => model.of(name)[2].last.trim())).toEqual([...'abc']);
    expect(isRunning('fanout-port-test')).toBe(false);
  });
});

describe('housekeeping', () => {
  const holding = { lead: [task([{ label: 'a', files: ['x'] }]), 'Done.'], a: [write('held', 'held'), 'Done.', 'No.', 'No.'] };

  it('shows what it would free, and removes unlanded work only when asked to', async () => {
    const project = newProject({ f: 'f'.repeat(5000) });
    await fanOut(project, one(write('a', 'a')));
    const held = await fanOut(project, holding);
    await fanOut(project, one(write('b', 'b')));
    const { session } = await newTeam(project, {});
    const estimate = await session.clean({ dryRun: true });
    expect(estimate).toMatchObject({ worktrees: 4, runs: 1, kept: [{ run: held.state.run, unlanded: 1 }] });
    expect([estimate.bytes > 20_000, (await session.runs()).length]).toEqual([true, 3]);
    await session.clean({});
    expect([(await session.runs()).length, await held.patch('a')]).toEqual([2, expect.stringContaining('+held')]);
    await session.clean({ unlanded: true });
    expect([await session.runs(), fs.readdirSync(project.stored('shadow.git/refs/fanout'))]).toEqual([[], []]);
  });

  it('bounds the pool and the stored runs by itself', async () => {
    const project = newProject();
    const held = await fanOut(project, holding);
    const labels = Array.from({ length: 20 }, (_, index) => `c${index}`);
    const team = await newTeam(project, { lead: [task(labels), 'Done.'], '*': () => eventually(() => fs.readdirSync(project.stored('pool')).length === 20).then(() => 'Done.') }, { settings: { maxSubagents: 20, maxConcurrent: 20 } });
    await team.run();
    expect(fs.readdirSync(project.stored('pool'))).toHaveLength(16);
    const chat = await newTeam(project, { lead: ['Hello.'] });
    for (let count = 0; count < 62; count++) await (await chat.do({ type: 'newRun' })).say('Hello.');
    const runs = await chat.session.runs();
    expect(runs.length).toBeLessThanOrEqual(61);
    expect([runs.at(-1).run, await held.patch('a')]).toEqual([held.state.run, expect.stringContaining('+held')]);
  });
});

it('supplies what was installed after an earlier dispatch of the same turn', async () => {
  const project = newProject({ '.gitignore': 'node_modules\n' });
  const install = () => (project.write({ 'node_modules/dep/index.js': 'installed' }), task(['second']));
  const team = await newTeam(project, { lead: [task(['first']), install, 'Done.'], '*': [bash('cat node_modules/dep/index.js'), 'Done.'] });
  await team.run();
  expect(team.model.of('first').at(-1).last).toContain('No such file');
  expect(team.model.of('second').at(-1).last).toContain('installed');
});
