import fc from 'fast-check';
import * as unbash from 'unbash';
import { expect, test } from 'vitest';
import { sandboxHint } from '../../../extension/tools/hints';
import type { Place } from '../../../extension/tools/place';
import { analyse, decide, isReadOnlyCommand, type Circumstances } from '../../../extension/tools/policy';
import { aimAtOwnTree } from '../../../extension/tools/rewrite';

const look = (command: string) => analyse(unbash, command, '/repo');
const verdict = (command: string, circumstances: Partial<Circumstances> = {}) =>
  decide(look(command), { command, sandboxed: false, worktree: false, readOnly: false, network: false, outside: false, ...circumstances });

const READS = [
  'ls -la', 'cat a b | head -n 3', 'grep -rn "a|b" src 2>/dev/null', 'rg --pre-glob x foo src/*.ts', "find . -name '*.ts' -type f", "sed -n '1,20p;30p' a",
  "sed -n '/start/,/end/p' a", 'git status --short', 'git --no-pager diff HEAD~1..HEAD -- src', 'git -C src log --oneline', 'git branch -a', 'git stash list',
  'cd src && ls', 'wc -l *.ts', 'sort < a | uniq -c', '[ -f a ] && echo yes', 'ls 2>&1', 'grep -rn /api/users src', 'cut -d/ -f1 a', 'ls /repo/src', 'ls; echo $?',
];

const WRITES = [
  'rm a', 'echo a > b', 'echo a >> b', 'ls >& out', 'cat <> a', 'ls &> out', 'cat &>/dev/null rm a', 'A=1 ls', 'PATH=.', './ls', '$cmd', 'l? a', 'ls & ls',
  'find . -delete', 'find . -exec rm {} +', 'find . -fprint out', 'find *', 'find . -{delete,print}', 'find . "-del"ete', 'find . -del\\ete', "find . $'-delete'", 'find . $(echo -delete)',
  'sed -i s/a/b/ a', "sed -n 'w out' a", "sed -n '1p;e id' a", 'sed -n 1p a -i', 'sed -n -f script a', 'sed -n /*/p a', 'rg --pre=./x a', 'rg a *', 'sort -ro a b', 'sort --out=a b', 'uniq a b',
  'git -c core.pager=x log', 'git diff --output=a', 'git log --ext-diff', 'git grep -Ox a', 'git branch new', 'git branch -D old', 'git tag v1', 'git stash', 'git config a b', 'git add .',
  'printf -v PATH .', 'printf %n PATH', "test -v 'a[$(rm b)]'", 'echo ${a:=b}', 'echo ${a@P}', 'echo $((a))', '[[ a -eq b ]]', 'ls() { rm a; }', 'for PATH in .; do ls; done', 'ls {fd}>/dev/null',
];

test.each(READS)('with no sandbox, `%s` runs unasked', async (command) => {
  expect(await isReadOnlyCommand(command)).toBe(true);
  expect(verdict(command, { readOnly: true })).toEqual({ is: 'run' });
});

test.each([...WRITES, 'ls "unclosed', 'ls $(if)', 'ls )', 'cat <<E\n$(rm a)\nE'])('`%s` is not proven read-only', async (command) => {
  expect(await isReadOnlyCommand(command)).toBe(false);
  expect(verdict(command).is).toBe('ask');
  expect(verdict(command, { readOnly: true }).is).toBe('refuse');
  expect(verdict(command, { sandboxed: true }).is).toBe('run');
});

test('a command is proven exactly when all of its parts are, however they nest', () => {
  const joins: ((a: string, b: string) => string)[] = [
    (a, b) => `${a}; ${b}`, (a, b) => `${a}\n${b}`, (a, b) => `${a} && ${b}`, (a, b) => `${a} | ${b}`, (a, b) => `( ${a} ) || { ${b}; }`,
    (a, b) => `echo "$( ${a} )" $( ${b} )`, (a, b) => `cat <( ${a} ) <<< "$( ${b} )"`, (a, b) => `if ${a}; then ${b}; fi`, (a, b) => `for f in $( ${a} ); do ${b}; done`,
  ];
  const leaf = fc.oneof(
    { weight: 4, arbitrary: fc.constantFrom(...READS).map((text) => ({ text, reads: true })) },
    { weight: 1, arbitrary: fc.constantFrom(...WRITES).map((text) => ({ text, reads: false })) },
  );
  const pair = (part: typeof leaf) => fc.tuple(part, part, fc.constantFrom(...joins)).map(([a, b, join]) => ({ text: join(a.text, b.text), reads: a.reads && b.reads }));
  fc.assert(fc.property(pair(fc.oneof(leaf, pair(leaf))), ({ text, reads }) => look(text).readOnly === reads), { seed: 5, numRuns: 1000 });
});

test.each([
  'cat /home/me/.ssh/id', 'cat ../a', 'cat ~/.netrc', 'cat "$HOME/a"', 'cat < /home/me/a', 'cd; cat .netrc', 'cd .. && ls', 'cat .*/a', 'cat {..,a}/b', 'cat $(cat a)',
  'grep -f/home/me/a b', 'grep --file=../a b', 'grep -e a /home/me/b', 'grep /home/me/b -e a', 'git -C /home/me log', 'ls /repository', 'cat /repo/../a',
])('with no sandbox, `%s` asks because it may read outside the tree', (command) => {
  expect(verdict(command, { readOnly: true })).toEqual({ is: 'ask', question: { kind: 'command', title: expect.any(String), detail: command } });
});

test.each([
  ['npm test -- --watch=false 2>&1 | tail', ['npm test']],
  ['cd /repo/app && npm run build && node --test a.js', ['npm run build', 'node --test']],
  ['python3 -m unittest; make', ['python3 -m unittest', 'make']],
  ['npx vitest run', ['npx vitest']],
])('`%s` offers to remember %j', (command, remember) => {
  expect(verdict(command)).toMatchObject({ question: { remember } });
});

test.each([
  'bash -c ls', '/bin/sh a', 'sudo ls', 'env ls', 'ls | xargs rm', 'node -e 1', 'python3 -c 1', 'python3', 'npx -c ls', 'npm exec bash', 'rm -rf a', 'sed -i s/a/b/ a', 'git config a b',
  'npm test > out', 'npm test "', 'A=1 npm test', 'npm test; cat ~/.netrc', 'npm $verb', 'npm test && eval ls',
])('`%s` offers nothing to remember', (command) => {
  expect(verdict(command)).toEqual({ is: 'ask', question: { kind: 'command', title: expect.any(String), detail: command } });
});

test.each([
  'git commit -m a', 'git add . && git -c user.name=a -C . commit', 'git push', 'git stash', 'git checkout -b a', 'git reset --hard HEAD~1', 'git branch -f a', 'git update-ref a b',
  'env A=1 git push', 'bash -c "ls; git commit"', 'echo $(/usr/bin/git tag a)',
])('a worktree refuses `%s`, sandboxed or not', (command) => {
  for (const sandboxed of [true, false]) expect(verdict(command, { worktree: true, sandboxed }).is).toBe('refuse');
  expect(verdict(command).is).toBe('ask');
});

test.each(['git stash list', 'git branch --show-current', 'git checkout HEAD -- a', 'git log --grep commit', 'echo git commit'])('`%s` moves no ref', (command) => {
  expect(verdict(command, { worktree: true, sandboxed: true }).is).toBe('run');
});

test('leaving the sandbox is asked each time, and never for a read-only agent', () => {
  expect(verdict('npm test', { outside: true })).toEqual({ is: 'ask', question: { kind: 'outside', title: expect.any(String), detail: 'npm test' } });
  expect(verdict('ls', { outside: true, readOnly: true }).is).toBe('refuse');
});

test('consent to the network is remembered apart from consent to run', () => {
  expect(verdict('npm ci', { sandboxed: true, network: true })).toMatchObject({ question: { kind: 'network', remember: ['network: npm ci'] } });
});

const place: Place = { root: '/state/a b', checkout: '/repo', home: '/state', temp: '/state/t', cache: '/state/c', gitFolders: [], prepare: async () => {} };

test.each([
  ['cd /repo && cat /repo/a', 'cd /state/a\\ b && cat /state/a\\ b/a'],
  [`cat "/repo/a" '/repo/b' "$(ls /repo)"`, `cat "/state/a b/a" '/state/a b/b' "$(ls /state/a\\ b)"`],
  ['ls /repository /x/repo /repo.old', 'ls /repository /x/repo /repo.old'],
  ['cat > Dockerfile <<E\nWORKDIR /repo\nE', 'cat > Dockerfile <<E\nWORKDIR /repo\nE'],
  ["cat > a <<'E'\n/repo\nE", "cat > a <<'E'\n/repo\nE"],
])('in a worktree, %j becomes %j', (command, expected) => {
  expect(aimAtOwnTree(unbash, command, place)).toBe(expected);
});

test.each([
  ['cd "C:/My Code/app" && ls', 'cd "D:/state/tree" && ls'],
  ["cat 'c:\\my code\\app\\a.ts'", "cat 'D:/state/tree\\a.ts'"],
  ['cd "C:\\\\My Code\\\\app"', 'cd "D:/state/tree"'],
  ['cd /c/My\\ Code/app/src', 'cd D:/state/tree/src'],
  ['ls "C:/My Code/app2" "/d/My Code/app"', 'ls "C:/My Code/app2" "/d/My Code/app"'],
])('on Windows, %s is aimed at the own tree as %s', (command, expected) => {
  const place = { checkout: 'C:\\My Code\\app', root: 'D:\\state\\tree', temp: 'D:\\state\\tmp', cache: 'D:\\state\\cache' };
  expect(aimAtOwnTree(unbash, command, place, 'win32')).toBe(expected);
});

test('a failed lookup gets a hint only while the network is off', () => {
  const output = 'npm error code EAI_AGAIN';
  expect(sandboxHint(output, { place, writable: true, network: false })).toContain('`network`');
  expect(sandboxHint(output, { place, writable: true, network: true })).toBeUndefined();
});
