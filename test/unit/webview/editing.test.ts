import { expect, it } from 'vitest';
import { completableAt } from '../../../webview/composer/completion';
import { blankSpec, splitList, withoutSpec } from '../../../webview/plan/edits';
import { draw } from '../../../webview/plan/layout';
import { renderMarkdown } from '../../../webview/transcript/markdown';

it.each([
  ['', undefined],
  ['/t', ['/team']],
  ['see /t', undefined],
  ['/team o', ['on', 'off']],
  ['/team off', undefined],
  ['/team -n 3 --read-only -', ['--parts']],
  ['/team -n ', undefined],
  ['/team fix -', undefined],
  ['fix @src/c', 'src/c'],
  ['me@example.com', undefined],
])('completes "%s" with %j', (typed, offered) => {
  const found = completableAt(typed, typed.length);
  expect(found?.is === 'words' ? found.suggestions.map(({ text }) => text) : found?.query).toEqual(offered);
});

it('keeps the order of a plan when a child in the middle is dropped', () => {
  const specs = Object.entries({ a: [], b: ['a'], c: ['b'] }).map(([label, dependsOn]) => ({ ...blankSpec(), label, dependsOn }));
  expect(withoutSpec(specs, specs[1]!).map(({ label, dependsOn }) => [label, dependsOn])).toEqual([['a', []], ['c', ['a']]]);
});

it('does not split a glob at the commas in its braces', () => {
  expect(splitList(' src/*.{js,ts}, README.md,')).toEqual(['src/*.{js,ts}', 'README.md']);
});

it('draws a child to the right of what it waits for, whatever its label', () => {
  const { nodes: [first, second], edges, width } = draw([['constructor', 'docs']]);
  expect(second!.x).toBeGreaterThan(first!.x);
  expect(width).toBeGreaterThan(second!.x);
  expect(edges).toEqual([expect.stringMatching(/^M[\d. ]+(L[\d. ]+)+$/)]);
});

it.each([
  ['`src/a.js:12`', 'src/a.js:12'],
  ['`README.md`', 'README.md'],
  ['[it](<docs/my notes.md#L3>)', 'docs/my notes.md#L3'],
  ['[it](a"onclick="b.js)', 'a&quot;onclick=&quot;b.js'],
  ['`items.length`', undefined],
  ['`npm test a.js`', undefined],
  ['[`a.js`](https://example.com/)', undefined],
])('in %s, the file to open is %s', (text, file) => {
  expect(/data-file="([^"]*)"/.exec(renderMarkdown(text))?.[1]).toBe(file);
});
