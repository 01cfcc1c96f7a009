import fs from 'node:fs';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { liveLines } from '../../../extension/cli/live';
import { Repository } from '../../../extension/git/repository';
import { diff, filesOf } from '../../../extension/git/trees';
import { numbered, Project } from '../../support/project';
import { bash, edit, task, write } from '../../support/scripted-model';
import { seeded } from '../../support/seeds';
import { eventually, newProject, newTeam } from '../../support/team';

const rows = (files) => files?.map(({ path, change, added, removed }) => `${path} ${change} +${added} -${removed}`).join('; ');

it.each([['alone', []], ['beside another writer', ['b']]])("counts a running child's changed lines as saving does, %s", async (_, others) => {
  const project = newProject({ '.gitignore': '*.log\n', f: numbered(5), gone: 'one\ntwo\n', same: 'same\n' });
  let [last, line, ended] = [undefined, '', false];
  /** Goes on with `step` once the card shows this. */
  const shows = (expected, step) => async () => {
    await eventually(() => rows((last = team.job('a').tally)) === expected);
    line = liveLines(team.state, Date.now(), { columns: 200, rows: 20 })[1];
    ended = step === 'Done.';
    return step;
  };
  const team = await newTeam(project, {
    lead: [task(['a', ...others]), 'Done.'],
    a: [
      write('new é', 'a\nb\n'), edit('same', 'same', 'other'),
      shows('new é added +2 -0; same modified +1 -1', edit('same', 'other', 'same')),
      shows('new é added +2 -0', bash("echo more >> f; rm gone; echo x > x.log; printf '\\0\\n' > binary; : > empty")),
      shows('binary added +0 -0; empty added +0 -0; f modified +1 -0; gone deleted +0 -2; new é added +2 -0', 'Done.'),
    ],
    b: [() => eventually(() => ended).then(() => 'Done.')],
  });
  await team.run();
  expect([team.job('a').status.is, team.job('a').tally, team.job('a').work.files]).toEqual(['landed', undefined, last]);
  expect(line).toContain('5 files +3 −2, ');
});

it("leaves a repository that the child is making as it is, and counts nothing that was supplied", async () => {
  const project = newProject({ '.gitignore': 'node_modules\n' });
  project.write({ 'node_modules/p/index.js': 'x\n' });
  const team = await newTeam(project, {
    lead: [task(['a']), 'Done.'],
    a: [bash('mkdir -p sub && git -C sub init -q && echo x > sub/x && : > .gitignore'), () => eventually(() => team.job('a').tally).then(() => bash('ls -A sub')), 'Done.'],
  });
  await team.run();
  expect([rows(team.events.find(({ type }) => type === 'job.tallied').files), team.model.of('a')[2].results.at(-1).trim()]).toEqual(['.gitignore modified +0 -1', '.git\nx']);
});

it('neither counting nor showing the diff disturbs a script that has committed, where there is no sandbox', async () => {
  const project = newProject({ f: 'old\n', gone: 'x\n' });
  const go = project.beside('go');
  project.write({ 'go.sh': `rm gone; git -c user.name=a -c user.email=a@example.invalid commit -qam mine; until [ -e '${go}' ]; do sleep 0.05; done; git reset -q --hard` });
  const team = await newTeam(project, { lead: [task(['a']), 'Done.'], a: [write('f', 'new\n'), bash('sh go.sh'), 'Done.'] }, { settings: { sandbox: 'off' } });
  await team.start();
  await eventually(() => team.job('a')?.tally);
  await eventually(() => new Project(team.session.worktreeOf('j1')).git('log', '-1', '--format=%s').trim() === 'mine');
  expect(rows(await team.session.differences('j1'))).toBe('f modified +1 -1; gone deleted +0 -1');
  fs.writeFileSync(go, '');
  await team.session.idle();
  expect([project.read('f'), project.has('gone')]).toEqual(['new\n', false]);
});

const NAMES = ['a', 'a/x', 'b', 'd/e', 'd'];
const step = fc.tuple(fc.constantFrom(...NAMES), fc.constantFrom(undefined, '', '1\n', '1\n2\n', '3\n'));

it('counts what saving does, also in a later attempt that starts from saved work', async () => {
  const project = newProject({ a: '1\n', b: '1\n2\n', 'd/e': '3\n' });
  const { snapshots, pool, shadow } = await Repository.open(project.root, project.home);
  const { tree: base } = await snapshots.take();
  let tree = base;
  for (const steps of fc.sample(fc.array(step, { maxLength: 3 }), seeded(40))) {
    const worktree = await pool.lease({ base, tree });
    const inside = new Project(worktree.root);
    for (const [name, content] of steps) {
      fs.rmSync(inside.path(name.split('/')[0]), { recursive: true, force: true });
      if (content !== undefined) inside.write({ [name]: content });
    }
    const counted = await worktree.count({ paths: [], complete: false }, new AbortController().signal);
    ({ tree } = await worktree.save());
    expect(counted, JSON.stringify(steps)).toEqual(filesOf(await diff(shadow, base, tree)));
    pool.release(worktree);
  }
});

it('gives no count for more than 1,000 files', async () => {
  const project = newProject();
  const { snapshots, pool } = await Repository.open(project.root, project.home);
  const { tree } = await snapshots.take();
  const worktree = await pool.lease({ base: tree, tree });
  const countWith = (names) => (new Project(worktree.root).write(Object.fromEntries(names.map((name) => [name, '']))), worktree.count({ paths: [], complete: false }, new AbortController().signal));
  expect(await countWith(Array.from({ length: 1000 }, (_, index) => `f${index}`))).toHaveLength(1000);
  expect(await countWith(['more'])).toBeUndefined();
});
