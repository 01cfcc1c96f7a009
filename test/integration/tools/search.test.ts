import { expect, test } from 'vitest';
import { RESULT_LIMIT } from '../../../extension/tools/tool';
import { put, workbench } from './workbench';

const FILES = { 'b.ts': 'needle', 'src/deep/a.ts': 'x\r\nneedle\r\n', '.hidden/c.ts': 'needle', 'ignored/d.ts': 'needle', 'e.log': 'needle', '-dash/f.md': '--files' };

test.each([true, false])('searches show hidden files, but neither ignored ones nor .git (lead: %s)', async (lead) => {
  const { root, call } = workbench({ lead });
  put(root, FILES);
  expect(await call('glob', { pattern: '*.ts' })).toBe('.hidden/c.ts\nb.ts\nsrc/deep/a.ts');
  expect(await call('glob', { pattern: '*.log' })).toBe('No files match.');
  expect(await call('glob', { pattern: '**' })).not.toMatch(/^\.git(\/|$)/m);
  expect(await call('grep', { pattern: 'needle$' })).toBe('.hidden/c.ts:1:needle\nb.ts:1:needle\nsrc/deep/a.ts:2:needle');
});

test('a glob may start from the folder, the root or the checkout', async () => {
  const { root, checkout, call } = workbench();
  put(root, FILES);
  for (const input of [{ pattern: 'deep/*.ts', path: 'src' }, { pattern: 'src/**/*.{ts,js}', path: 'src' }, { pattern: './src/**' }, { pattern: `${checkout}/src/**/*.ts` }, { pattern: 'a.ts', path: 'src/deep/a.ts' }]) {
    expect(await call('glob', input)).toBe('src/deep/a.ts');
  }
});

test('an ignored folder is searched when it is named', async () => {
  const { root, call } = workbench();
  put(root, FILES);
  expect(await call('grep', { pattern: 'needle', path: 'ignored' })).toBe('ignored/d.ts:1:needle');
});

test('patterns and paths are never taken for flags', async () => {
  const { root, call } = workbench();
  put(root, FILES);
  expect(await call('grep', { pattern: '--files', path: '-dash' })).toBe('-dash/f.md:1:--files');
});

test('a bad pattern or path is an error, and no match is not', async () => {
  const { call } = workbench();
  await expect(call('grep', { pattern: 'f(' })).rejects.toThrow('unclosed group');
  await expect(call('grep', { pattern: 'a', path: 'src/*.ts' })).rejects.toThrow('not a pattern');
  await expect(call('glob', { pattern: '*', path: 'none' })).rejects.toThrow('does not exist');
  await expect(call('glob', { pattern: '*a'.repeat(10) })).rejects.toThrow('at most 5 wildcards');
  expect(await call('grep', { pattern: 'absent' })).toBe('No matches.');
});

test('a flood of matches is cut, with a note', async () => {
  const { root, call } = workbench();
  put(root, { big: `${'needle '.repeat(200)}\n`.repeat(5000) });
  const result = await call('grep', { pattern: 'needle' });
  expect(Buffer.byteLength(result)).toBeLessThanOrEqual(RESULT_LIMIT);
  expect(result).toMatch(/^big:1:[^]*\[Cut after \d+ results/);
});

test("a stopped search rejects with the signal's reason", async () => {
  const { call, context } = workbench();
  context.signal = AbortSignal.abort(new Error('stopped'));
  await expect(call('grep', { pattern: 'one' })).rejects.toThrow('stopped');
});

test.each([40, 700])('results come in the order of their paths, whether or not they are cut (%i files)', async (count) => {
  const { root, call } = workbench();
  const names = Array.from({ length: count }, (_, index) => `${['a', 'a-b', 'a.b'][Math.floor((index * 3) / count)]}/${String(index).padStart(3, '0')}.pin`);
  put(root, Object.fromEntries(names.toReversed().map((name) => [name, 'pin\npin\n'])));
  expect((await call('glob', { pattern: '*.pin' })).split('\n').slice(0, 500)).toEqual(names.slice(0, 500));
  expect((await call('grep', { pattern: '^pin$' })).split('\n').slice(0, 500)).toEqual(names.flatMap((name) => [`${name}:1:pin`, `${name}:2:pin`]).slice(0, 500));
});
