import fs from 'node:fs';
import { expect, it } from 'vitest';
import { tryLock } from '../../../extension/store/lock';
import { task, write } from '../../support/scripted-model';
import { fanOut, newProject, newTeam } from '../../support/team';

const scripts = (content) => ({ lead: [task(['a']), 'Done.'], a: [write('a.txt', content), 'Done.'] });

it.each([['locks/landing', 'merging'], ['shadow.git/index-lock', 'running']])('stops although another process keeps %s, and lands after resuming', async (lock, status) => {
  const project = newProject();
  await fanOut(project, scripts('first\n'));
  const release = tryLock(project.stored(lock));
  const team = await newTeam(project, scripts('second\n'));
  await team.start();
  await team.reaches('a', status);
  await team.do({ type: 'stop' });
  expect([team.statuses(), project.read('a.txt')]).toEqual([{ a: 'stopped' }, 'first\n']);
  release();
  await team.do({ type: 'resume' });
  expect([team.statuses(), project.read('a.txt')]).toEqual([{ a: 'landed' }, 'second\n']);
});

it('refuses a journal past its limit without reading it', async () => {
  const project = newProject();
  const { state } = await fanOut(project, scripts('first\n'));
  fs.truncateSync(project.stored('runs', state.run, 'journal.jsonl'), 2e9 + 1);
  await expect((await newTeam(project, {})).do({ type: 'open' })).rejects.toThrow(/journal .* is over 2 GB/);
});

it('takes no new message for a run whose journal is full, and still undoes it', async () => {
  const project = newProject();
  const { state } = await fanOut(project, scripts('first\n'));
  for (let count = 0; count < 8; count++) fs.appendFileSync(project.stored('runs', state.run, 'journal.jsonl'), `${' '.repeat(32e6)}\n`);
  const team = await (await newTeam(project, {})).do({ type: 'open' });
  await expect(team.say('More.')).rejects.toThrow('over 256 MB');
  await team.do({ type: 'undo' });
  expect(project.has('a.txt')).toBe(false);
});
