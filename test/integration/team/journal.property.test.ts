import fs from 'node:fs';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { Problem } from '../../../extension/protocol/problem';
import { dependenciesOf, runSucceeded } from '../../../extension/protocol/state';
import { statusText } from '../../../extension/protocol/wording';
import { Runs } from '../../../extension/store/journal';
import { Ledger } from '../../../extension/team/ledger';
import { fanout } from '../../support/cli';
import { call, httpError, task, write } from '../../support/scripted-model';
import { seeded } from '../../support/seeds';
import { fanOut, newProject } from '../../support/team';

/** A run with a dependency, a grandchild, a failed job that is replaced, and a team. */
async function storedRun() {
  const project = newProject();
  const lead = [
    task(['a', { label: 'b', dependsOn: ['a'] }, { label: 'c', script: 'doomed' }]),
    task(['c']),
    call('team_create', { inline_spec: { members: [{ name: 'member', prompt: 'Follow [[member]].' }] } }),
    call('team_task_create', { subject: 'One' }),
  ];
  const { state } = await fanOut(project, {
    lead: ({ step }) => lead[step] ?? 'Done.',
    a: [task(['helper']), write('a', 'a'), 'Done.'],
    doomed: [httpError(400)],
    member: ({ last }) => (last.includes('on the board is') ? [write('m', 'm'), call('team_task_update', { id: 1, status: 'completed' })] : 'Idle.'),
    '*': ['Done.'],
  });
  const file = project.stored('runs', state.run, 'journal.jsonl');
  return { project, run: state.run, file, lines: fs.readFileSync(file, 'utf8').split(/(?<=\n)/) };
}

const nth = (text, pattern, n, replacement) => {
  const found = [...text.matchAll(pattern)];
  const match = found[n % found.length];
  return match ? text.slice(0, match.index) + replacement + text.slice(match.index + match[0].length) : text;
};
const HARMS = {
  tear: (lines, at, n) => lines.with(at, lines[at].slice(0, n % lines[at].length)),
  flip: (lines, at, n) => lines.with(at, nth(lines[at], /./g, n, String.fromCharCode(32 + (n % 95)))),
  renumber: (lines, at, n) => lines.with(at, nth(lines[at], /(?<=[j:[])\d\b/g, n >> 3, String(n % 8))),
  rename: (lines, at, n) => lines.with(at, nth(lines[at], /"(lead|j\d)"/g, n >> 3, `"j${n % 8}"`)),
  move: (lines, at, n) => lines.toSpliced(at, 1).toSpliced(n % lines.length, 0, lines[at]),
  repeat: (lines, at, n) => lines.toSpliced(n % lines.length, 0, lines[at]),
  drop: (lines, at) => lines.toSpliced(at, 1),
};

it('a harmed journal gives a state that can be shown, or names the damaged line', async () => {
  const { project, run, file, lines } = await storedRun();
  const runs = new Runs(project.stored());
  const harm = fc.noBias(fc.record({ how: fc.constantFrom(...Object.keys(HARMS)), type: fc.nat(999), which: fc.nat(999), n: fc.nat(9999) }));
  const typeOf = (line) => /"type":"(.*?)"/.exec(line)?.[1];
  const types = [...new Set(lines.map(typeOf))].sort();
  await fc.assert(fc.asyncProperty(fc.array(harm, { minLength: 1, maxLength: 3 }), async (harms) => {
    const harmed = harms.reduce((text, { how, type, which, n }) => {
      const places = [...text.keys()].filter((at) => typeOf(text[at]) === types[type % types.length]);
      return places.length ? HARMS[how](text, places[which % places.length], n) : text;
    }, lines);
    fs.rmSync(file);
    fs.writeFileSync(file, harmed.join(''));
    const loaded = await Ledger.load(runs, run).catch((error) => error);
    if (loaded instanceof Error) {
      expect([loaded instanceof Problem, loaded.message]).toEqual([true, expect.stringMatching(/^Line \d+ of the journal|format version/)]);
      expect(loaded.message).not.toMatch(/Cannot (read|set)|is not (a function|iterable)/);
      return;
    }
    const { state } = loaded;
    expect(runSucceeded(state)).toBeTypeOf('boolean');
    for (const job of Object.values(state.jobs)) expect([statusText(job), dependenciesOf(state, job).length]).toEqual([expect.any(String), job.after.length]);
    expect(state.dispatches.map(({ id }) => id)).toEqual(state.dispatches.map((_, index) => index + 1));
  }), seeded(400));
}, 3_600_000);

it('a journal without one whole line is not taken for a run that has ended', async () => {
  const project = newProject();
  const { state } = await fanOut(project, { lead: ['Done.'] });
  fs.truncateSync(project.stored('runs', state.run, 'journal.jsonl'), 20);
  await expect(Ledger.load(new Runs(project.stored()), state.run)).rejects.toThrow('Line 1 of the journal');
});

it('a damaged journal keeps no other run from being listed or started, even if it was landing', async () => {
  const { project, run, file, lines } = await storedRun();
  fs.writeFileSync(file, lines.filter((line) => !line.includes('dispatch.planned')).join(''));
  fs.writeFileSync(project.stored('writer'), run);
  const team = await fanOut(project, { lead: [task(['x']), 'Done.'], x: [write('x', 'x'), 'Done.'] });
  expect([project.read('x'), team.notices()]).toEqual(['x', expect.stringMatching(/cut short.*is damaged/)]);
  expect((await fanout(project, ['runs'])).stdout).toMatch(/answered.*\n.*failed.*Line \d+ of the journal/);
});
