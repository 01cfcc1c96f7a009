import { chmodSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { profileArguments } from '../../../extension/tools/profile';
import type { Confinement } from '../../../extension/tools/sandbox';
import { probeSeatbelt } from '../../../extension/tools/seatbelt';

const place = { root: '/u/state/tree', checkout: '/u/code', home: '/u/state', temp: '/u/state/temp', cache: '/u/state/cache', gitFolders: ['/u/state/shadow'], prepare: async () => {} };
const build = (confinement: Partial<Confinement> = {}) => profileArguments({ place, writable: true, network: false, ...confinement }, ['/u/.ssh']);

/** Reads the profile's path rules as the system does: the last that matches decides. */
function allows(args: string[], operation: string, path: string): boolean {
  const paths = new Map(args.flatMap((arg, index) => (args[index - 1] === '-D' ? [arg.split(/=(.*)/s, 2) as [string, string]] : [])));
  const rule = args[1]!.split('\n').findLast((line) => {
    const names = line.match(/file-[a-z-]+\*?/g) ?? [];
    if (!names.some((name) => (name.endsWith('*') ? operation.startsWith(name.slice(0, -1)) : name === operation))) return false;
    const filters = [...line.matchAll(/\((subpath|literal) \(param "(\w+)"/g)];
    return !line.includes(' (') || filters.some(([, kind, name]) => path === paths.get(name!) || (kind === 'subpath' && path.startsWith(`${paths.get(name!)}/`)));
  });
  return rule?.startsWith('(allow') ?? false;
}
const access = (args: string[], path: string) => (allows(args, 'file-read-data', path) ? 'r' : '') + (allows(args, 'file-write-data', path) ? 'w' : '');

test.each([
  ['/u/state/tree/a', 'rw'], ['/u/state/temp/a', 'rw'], ['/u/state/cache/a', 'rw'],
  ['/u/state/tree/.git', 'r'], ['/u/state/shadow/HEAD', 'r'], ['/u/code/a', 'r'], ['/usr/bin/git', 'r'],
  ['/u/state/journal', ''], ['/u/state/tree2/a', ''], ['/u/.ssh/id', ''],
])('a child has on %s the access %j', (path, expected) => expect(access(build(), path)).toBe(expected));

test('a read-only agent cannot write its tree, and the lead writes the checkout but not its git folder', () => {
  expect(access(build({ writable: false }), '/u/state/tree/a')).toBe('r');
  const lead = build({ place: { ...place, root: '/u/code' } });
  expect(['/u/code/a', '/u/code/.git/config'].map((path) => access(lead, path))).toEqual(['rw', 'r']);
});

test('the way to the tree can be walked, and the tree cannot be moved', () => {
  expect(allows(build(), 'file-read-metadata', '/u/state')).toBe(true);
  expect(['/u/state/tree', '/u/state/tree/a'].map((path) => allows(build(), 'file-write-unlink', path))).toEqual([false, true]);
});

test('only an approved command may connect beyond loopback', () => {
  expect(build()[1]!.match(/\(remote ip [^)]*\)/g)).toEqual(['(remote ip "localhost:*")']);
  expect(build({ network: true })[1]).toContain('(remote ip "*:*")');
});

test('a path is only ever a parameter', () => {
  const root = '/u/my "app" (old)\n\\';
  const args = build({ place: { ...place, root } });
  expect(args[1]).not.toContain('/u/');
  expect(access(args, `${root}/a`)).toBe('rw');
});

test.skipIf(process.platform === 'win32').each([
  ['confines nothing', 'while [ "$1" != -- ]; do shift; done; shift; exec "$@"', false],
  ['rejects the profile', 'exit 65', false],
  ['lets a forbidden write through', 'echo > allowed; echo > .git/stray; echo confined', false],
  ['allows just the write in the tree', 'echo > allowed; echo confined', true],
])('the probe judges a sandbox that %s', async (_, script, trusted) => {
  const folder = mkdtempSync(join(tmpdir(), 'fanout-seatbelt-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const program = join(folder, 'sandbox-exec');
  writeFileSync(program, `#!/bin/sh\n${script}\n`);
  chmodSync(program, 0o755);
  expect((await probeSeatbelt(program)) !== undefined).toBe(trusted);
});
