import fs from 'node:fs';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { bash, task } from '../../support/scripted-model';
import { seeded } from '../../support/seeds';
import { newProject, newTeam } from '../../support/team';

const FILES = ['a', 'b'];
const spot = fc.record({ file: fc.constantFrom(...FILES, 'new'), line: fc.nat(11) });
const round = fc.record({
  children: fc.array(fc.record({ edit: spot, userMeanwhile: fc.array(spot, { maxLength: 2 }), repair: fc.constantFrom('resolve', 'ignore', 'botch') }), { minLength: 1, maxLength: 3 }),
  userAfter: fc.array(spot, { maxLength: 2 }),
  undo: fc.constantFrom(undefined, {}, { all: true }),
  commit: fc.boolean(),
});

/** Adds a word to the end of a line, as an editor would. Runs in the test and, as source text, in a child's shell. */
function addWord(fs, file, line, word) {
  const lines = fs.existsSync(file) ? fs.readFileSync(file, 'utf8').split('\n') : [''];
  lines[line % lines.length] += ` ${word};`;
  fs.writeFileSync(file, lines.join('\n'));
}

it("loses no word of the user's and lands no marker, however edits, landings and undos interleave", async () => {
  await fc.assert(fc.asyncProperty(fc.array(round, { minLength: 1, maxLength: 3 }), async (rounds) => {
    const project = newProject(Object.fromEntries(FILES.map((file) => [file, Array.from({ length: 12 }, (_, index) => `${file} ${index}`).join('\n')])));
    const typed = [];
    const type = ({ file, line }) => addWord(fs, project.path(file), line, typed[typed.push(`user${typed.length}`) - 1]);
    const text = () => Object.values(project.files()).join('\n');
    const holds = () => {
      for (const word of typed) expect(text()).toContain(` ${word};`);
      expect(text()).not.toMatch(/^[<|=>]{7}/m);
    };

    for (const [number, { children, userAfter, undo, commit }] of rounds.entries()) {
      const labels = children.map((_, index) => `child${number}x${index}`);
      const scripts = children.map(({ edit, userMeanwhile, repair }, index) => ({ step, last }) => {
        if (step === 0) return bash(`node -e '(${addWord.toString().replaceAll("'", '"')})(fs, "${edit.file}", ${edit.line}, "${labels[index]}")'`);
        if (step === 1) userMeanwhile.forEach(type);
        if (!/conflict/.test(last) || repair === 'ignore') return 'Done.';
        return bash(repair === 'botch' ? `echo more >> ${edit.file}` : `grep -v '^[<|=>]\\{7\\}' ${edit.file} > t; mv t ${edit.file}`);
      });
      const team = await newTeam(project, { lead: [task(labels), 'Done.'], ...Object.fromEntries(labels.map((label, index) => [label, scripts[index]])) });
      await team.run();
      holds();
      for (const label of labels) expect([label, text().includes(` ${label};`)]).toEqual([label, team.job(label).status.is === 'landed']);
      userAfter.forEach(type);
      if (commit) project.commit();
      const before = text();
      if (undo) await team.do({ type: 'undo', ...undo }).catch(({ code }) => expect([code, text()]).toEqual(['refused', before]));
      holds();
      for (const label of labels) if (team.job(label).status.is === 'undone') expect(text()).not.toContain(` ${label};`);
      await team.session.close();
    }
  }), seeded(12));
}, 3_600_000);
