import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { pathInside } from '../../../extension/editor/inside';
import { rankPaths } from '../../../extension/editor/path-ranking';

it('finds a path only if it stays inside its root, links followed', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'fanout-inside-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const root = join(folder, 'root');
  mkdirSync(root);
  for (const file of ['root/a.txt', 'root/..b.txt', 'root-secret.txt']) writeFileSync(join(folder, file), '');
  symlinkSync(join(folder, 'root-secret.txt'), join(root, 'link.txt'));
  const found = (paths: string[]) => Promise.all(paths.map((path) => pathInside(root, path)));
  expect(await found(['./a.txt', join(root, 'a.txt'), '..b.txt'])).toEqual(['a.txt', 'a.txt', '..b.txt']);
  expect(new Set(await found(['../root-secret.txt', `${root}-secret.txt`, 'link.txt', 'missing.txt', 'a\0']))).toEqual(new Set([undefined]));
});

it('offers names before paths, and paths before scattered letters', () => {
  expect(rankPaths(['c/a/r/t.js', 'cart/index.js', 'tax.js', 'src/deep/Cart.js'], 'cart', 5)).toEqual(['src/deep/Cart.js', 'cart/index.js', 'c/a/r/t.js']);
});
