import os from 'node:os';
import { expect, it } from 'vitest';
import { readsFiles, reasonToDoubt, reasonToStay } from '../../../extension/remote/routing';

const root = `${os.homedir()}/state/tree`;
const facts = { root, network: false, supplies: ['node_modules', '.env'], installed: ['node_modules'], ignored: [], usedTemp: false };

it.each([
  ['npm test', {}, undefined],
  [`cd ${root}/src && node node_modules/x/cli.js -e process.env.A .env.example`, {}, undefined],
  ['npm test > /tmp/log; git diff --stat', {}, undefined],
  ['. ./.env && npm test', {}, 'workers lack .env'],
  ['npm install x', { network: true }, 'workers lack .env'],
  ['npm install x', { network: true, supplies: ['node_modules'] }, undefined],
  ['npm install x', { network: true, installed: undefined }, 'workers may lack node_modules'],
  ['git log -3 > notes', {}, "it reads git's history"],
  ['git show HEAD~2:a > a', {}, "it reads git's history"],
  ['python ~/tool.py', {}, 'it names a file in your home folder'],
  ['sh /tmp/x.sh', { usedTemp: true }, 'it uses temp files that are here'],
  ['npm test', { ignored: ['dist/'] }, 'its worktree holds ignored files: dist/'],
])('%s, with %j, stays at home because: %s', (command, more, reason) => {
  expect(reasonToStay({ ...facts, command, ...more })).toBe(reason);
});

it.each([
  [{ code: 1 }, undefined],
  [{ code: 1, proven: true, isCheck: true }, "workers may lack this machine's environment"],
  [{ code: undefined, isCheck: true }, "workers may lack this machine's environment"],
  [{ code: 0, isCheck: true }, undefined],
  [{ code: 127 }, 'workers may lack a program'],
  [{ code: 0, lacked: ['.env'] }, undefined],
  [{ code: 1, lacked: ['.env'] }, 'workers lack .env'],
  [{ code: 1, lacked: ['.env'], proven: true }, undefined],
  [{ code: 1, lacked: ['.env'], proven: true, isCheck: true }, 'workers lack .env'],
  [{ code: undefined, lacked: ['.env'] }, undefined],
  [{ code: undefined, lacked: ['.env'], isCheck: true }, 'workers lack .env'],
  [{ code: 0, lacked: ['.env'], command: 'cat .env | sh' }, 'workers lack .env'],
])('a result of %j is doubted because: %s', (trial, reason) => {
  expect(reasonToDoubt({ command: 'npm test', isCheck: false, lacked: [], proven: false, ...trial })).toBe(reason);
});

it('tells reading files from asking about the machine', () => {
  expect(['grep -rn x src | head', 'ls', 'which python', 'uname -a | head -1', 'echo $PATH'].map(readsFiles)).toEqual([true, true, false, false, false]);
});
