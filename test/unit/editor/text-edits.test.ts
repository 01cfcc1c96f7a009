import fc from 'fast-check';
import { expect, it } from 'vitest';
import { textChanges, withCleanChanges } from '../../../extension/editor/text-edits';

const patched = (before: string, after: string) =>
  textChanges(before, after).reduceRight((text, change) => text.slice(0, change.start) + change.text + text.slice(change.end), before);

it('turns any text into any other, never cutting a character or a CRLF in two', () => {
  const text = fc.array(fc.constantFrom('a', 'b', '\r\n', '😀', '😁', '🈀'), { maxLength: 16 }).map((pieces) => pieces.join(''));
  fc.assert(fc.property(text, text, (before, after) => {
    expect(patched(before, after)).toBe(after);
    for (const { start, end } of textChanges(before, after)) for (const cut of [start, end]) expect(before.slice(0, cut)).not.toMatch(/[\r\ud800-\udbff]$/);
  }), { numRuns: 2000 });
});

it('touches only the characters that differ', () => {
  expect(textChanges('let a = 1;\nkeep\nlet b = 2;\n', 'let a = 10;\nkeep\nlet c = 2;\n')).toEqual([{ start: 9, end: 9, text: '0' }, { start: 20, end: 21, text: 'c' }]);
});

it('makes one edit of a rewrite that is too large to diff', () => {
  const lines = (word: string) => `head\n${Array.from({ length: 3000 }, (_, index) => `${word}${index}${word}\n`).join('')}tail\n`;
  expect(textChanges(lines('a'), lines('b'))).toMatchObject([{ start: 5 }]);
  expect(patched(lines('a'), lines('b'))).toBe(lines('b'));
});

it('takes their changes only where they touch none of mine', () => {
  expect(withCleanChanges('a\nb\nc\nd\ne\n', 'mine\nmore\nb\nc\nd\ne\n', 'theirs\nb\nC\nd\n')).toBe('mine\nmore\nb\nC\nd\n');
  expect(withCleanChanges('', 'mine\n', 'theirs\n')).toBe('mine\n');
});
