import { expect, it } from 'vitest';
import { liveLines } from '../../../extension/cli/live';
import { numbered } from '../../support/project';
import { bash, edit, task, write } from '../../support/scripted-model';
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
