import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import fc from 'fast-check';
import * as unbash from 'unbash';
import { expect, onTestFinished, test } from 'vitest';
import { analyse } from '../../../extension/tools/policy';
import { gitEnvironment, Project } from '../../support/project';
import { seeded } from '../../support/seeds';

// No word leads out of the folder, so a command that is wrongly let through harms only that.
const PROGRAMS = ['cat', 'echo', 'ls', 'sort', 'uniq', 'sed', 'sed -n', 'find .', 'printf', 'test', 'diff', 'grep', 'wc', 'head', 'git diff', 'git log', 'git branch', 'git tag', 'git stash', 'git grep', 'git', 'tee', 'touch', 'rm'];
const WORDS = [
  'a', 'b', 'out', '*', './*', '?', '-', '--', '-o', '-oout', '-ro', '--out=out', '--output', '-i', '-ni', '--in', '-l', '--list', '-d', '-D', '-v', '-delete', '-fprint', '-fls', '-c', '-n', '-e',
  'p', '1p', '"1w out"', "'p;w out'", "'/a/w out'", "'s/a/b/w out'", 'list', 'show', '{-o,out}', '-{o,r}', '""-o', '\\-o', "$'-o'", '$"-o"', '-\\\no', '$x', '${x:=a}', '$((1))', '#', '\\', '"a b"', '[-]o',
];
const REDIRECTS = ['>out', '>>out', '2>out', '>&out', '&>out', '<>out', '>|out', '<a', '2>&1', '>&2', '>&-', '<<<a', '{x}>out', '<<E\n$(touch out)\nE\n', "<<'E'\n$(touch out)\nE\n", '<<E\nE\ntouch out\nE\n'];
const SCRAPS = ['"', "'", '`', '\\', '\n', '\\\n', '#', ' #', '(', ')', '$(', '${', '}', '{ ', ';', '<', '>', '$', '!', ' ', '\t', '\u00a0', ';touch out;', '`touch out`'];

const { command } = fc.letrec((tie) => ({
  word: fc.oneof(
    { weight: 12, arbitrary: fc.constantFrom(...WORDS) },
    { weight: 2, arbitrary: fc.constantFrom(...REDIRECTS) },
    { weight: 1, arbitrary: fc.tuple(fc.constantFrom('$(…)', '"$(…)"', '`…`', '"`…`"', '<(…)', "'$(…)'", '${x:-$(…)}', '\\`…\\`', '{a,$(…)}', '[$(…)]'), tie('command')).map(([around, inner]) => around.replace('…', () => inner)) },
  ),
  simple: fc.tuple(fc.constantFrom(...PROGRAMS), fc.array(tie('word'), { maxLength: 4 })).map((words) => words.flat().join(' ')),
  command: fc.oneof(
    { maxDepth: 2 },
    { weight: 3, arbitrary: tie('simple') },
    { weight: 1, arbitrary: fc.tuple(fc.constantFrom('…; …', '… | …', '… && …', '…\n…', '(…) || { …; }', 'if …; then …; fi', 'for x in -o; do …; done; …'), tie('command'), tie('command')).map(([around, ...parts]) => around.replace(/…/g, () => parts.shift())) },
  ),
}));
const scrap = fc.tuple(fc.nat(), fc.constantFrom(...SCRAPS));
const mangled = fc.noBias(fc.tuple(command, fc.array(scrap, { maxLength: 2 }))).map(([text, scraps]) => scraps.reduce((sum, [at, more]) => sum.slice(0, at % (sum.length + 1)) + more + sum.slice(at % (sum.length + 1)), text));

test.skipIf(process.platform === 'win32')('a command that is called read-only changes nothing when it is run', () => {
  const project = Project.create({ a: 'b\na\n', b: 'b\n', '-o': '', '-delete': '', '-i': '' });
  onTestFinished(project.remove);
  project.write({ a: 'c\na\n' });
  const contents = () => [project.files(), fs.readdirSync(project.path('.git/refs'), { recursive: true })];
  const before = contents();
  const readOnly = mangled.filter((text) => {
    const analysis = analyse(unbash, text, project.root);
    return analysis.readOnly && !analysis.folders.length;
  });
  fc.assert(fc.property(readOnly, (text) => {
    spawnSync('bash', ['--norc', '-c', text], { cwd: project.root, env: { PATH: process.env.PATH, ...gitEnvironment }, stdio: 'ignore', timeout: 10_000 });
    expect(contents()).toEqual(before);
  }), seeded(300, { endOnFailure: true }));
}, 3_600_000);

test('any text gets an analysis, and what moves a ref is never read-only', () => {
  const soup = fc.array(fc.oneof(fc.constantFrom(...PROGRAMS, ...WORDS, ...REDIRECTS, ...SCRAPS, 'eval ', 'sh -c ', 'env '), fc.string({ unit: 'binary', maxLength: 3 })), { size: 'medium' }).map((parts) => parts.join(''));
  fc.assert(fc.property(fc.oneof(mangled, soup), (text) => {
    const { readOnly, movesRefs } = analyse(unbash, text, '/repo');
    expect(readOnly && movesRefs).toBe(false);
  }), seeded(1000));
}, 3_600_000);

test('scripts within scripts are parsed once each, however deep', () => {
  let parses = 0;
  const parser = { ...unbash, parse: (text) => (parses++, unbash.parse(text)) };
  const nested = (inner) => `${'eval $('.repeat(12)}${inner}${')'.repeat(12)}`;
  expect([analyse(parser, nested('ls'), '/repo').movesRefs, parses, analyse(parser, nested('git push'), '/repo').movesRefs]).toEqual([false, 13, true]);
});
