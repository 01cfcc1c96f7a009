import fs from 'node:fs';
import { expect, it } from 'vitest';
import { requireRoom } from '../../../extension/store/journal';
import { fanout, modelOptions } from '../../support/cli';
import { bash, read, task, write } from '../../support/scripted-model';
import { fanOut, newModel, newProject, newTeam } from '../../support/team';

/** A file of this size that takes no room. */
function hollow(project, file, size) {
  project.write({ [file]: '' });
  fs.truncateSync(project.path(file), size);
}

it('refuses a brief past its limit before any request', async () => {
  const team = await newTeam(newProject(), {});
  await expect(team.say('x'.repeat(200_001))).rejects.toThrow('the limit is 200000');
  expect(team.model.requests).toEqual([]);
});

it("refuses a file past its limit, and cuts a command's output, saying so", async () => {
  const project = newProject({ '.gitignore': 'big' });
  hollow(project, 'big', 3e9);
  const { model } = await (await newTeam(project, { lead: [read('big'), bash('seq 2000000'), 'Done.'] })).say('Go.');
  const [file, output] = model.requests.at(-1).results;
  expect([file, output]).toEqual([expect.stringContaining('over the limit of 10 MB'), expect.stringMatching(/^1\n[^]*bytes cut[^]*\n2000000/)]);
  expect(Buffer.byteLength(output)).toBeLessThanOrEqual(30_000);
});

it('refuses untracked files past their total, naming the largest folder, and works once that is ignored', async () => {
  const project = newProject({ tracked: '' });
  for (let part = 0; part < 51; part++) hollow(project, `data/${part}`, 20e6);
  const model = await newModel({ lead: [task(['a']), 'Done.'], a: [write('a', 'a'), 'Done.'] });
  const run = () => fanout(project, ['run', ...modelOptions(model), 'go']);
  expect(await run()).toMatchObject({ code: 1, stderr: expect.stringMatching(/Untracked files come to 1\.02 GB.*data\//) });
  // With its index emptied, the next snapshot would read every file.
  expect(project.git('--git-dir', project.stored('shadow.git'), 'ls-files')).toBe(project.git('ls-files'));
  project.write({ '.gitignore': 'data\n' });
  expect([(await run()).code, project.read('a')]).toEqual([0, 'a']);
});

it.each([
  ['is cut', `FIRST ${'x'.repeat(40_000)} LAST`, /its middle is cut/, true],
  ['is too large', `FIRST ${'x'.repeat(256_000)} LAST`, /the limit is 256000\. Agents are not given it/, false],
  ['is not UTF-8', Buffer.from('\ufeffFIRST LAST', 'utf16le'), /Save it as UTF-8/, false],
])('says so when AGENTS.md %s', async (_, content, warning, given) => {
  const team = await fanOut(newProject({ 'AGENTS.md': content }), { lead: ['Done.'] });
  expect([team.notices(), /FIRST[^]*LAST/.test(team.model.requests[0].system)]).toEqual([expect.stringMatching(warning), given]);
});

it('refuses settings and beads past their limits without reading them', async () => {
  const project = newProject();
  hollow(project, 'beads.jsonl', 3e9);
  expect(await fanout(project, ['board', '--import', 'beads.jsonl'])).toMatchObject({ code: 2, stderr: expect.stringContaining('larger than 20.0 MB') });
  hollow(project, '.fanout/config.json', 3e9);
  expect(await fanout(project, ['team'])).toMatchObject({ code: 2, stderr: expect.stringContaining('the limit is 256000') });
});

it('refuses a new message for a long journal, and to open one that is longer still', async () => {
  expect(() => requireRoom(256e6 + 1)).toThrow('Start a new run');
  const project = newProject();
  const { state } = await fanOut(project, { lead: ['Done.'] });
  fs.truncateSync(project.stored('runs', state.run, 'journal.jsonl'), 3e9);
  expect(await fanout(project, ['resume'])).toMatchObject({ code: 1, stderr: expect.stringContaining('is over 2 GB') });
});
