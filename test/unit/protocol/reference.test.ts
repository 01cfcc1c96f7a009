import fs from 'node:fs';
import { expect, it } from 'vitest';
import { Settings } from '../../../extension/protocol/settings';

it('the manual lists every setting with its default', () => {
  const rows = [...fs.readFileSync('docs/reference.md', 'utf8').matchAll(/^\| `([\w.]+)` \| `(.+?)` \| (?:yes|no|lower) \|/gm)];
  expect(Object.fromEntries(rows.map(([, name, value]) => [name, JSON.parse(value)]))).toEqual(Settings.parse({}));
});
