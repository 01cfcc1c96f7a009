import fc from 'fast-check';
import { expect, test } from 'vitest';
import { applyEdit } from '../../../extension/tools/matcher';
import { seeded } from '../../support/seeds';

function edit(content: string, old: string, replacement: string, all = false): string {
  const result = applyEdit(content, old, replacement, all);
  return result.is === 'edited' ? result.content : result.is;
}

test.each([
  ['an exact match wins over a loose one', '\tb\n  b\n', '  b', '  c', '\tb\n  c\n'],
  ['dollar signs in the replacement are plain text', 'a', 'a', "$&$'", "$&$'"],
  ['LF text matches a CRLF file', 'a\r\nb\r\nc\r\n', 'a\nb', 'a\nx\ny', 'a\r\nx\r\ny\r\nc\r\n'],
  ['CRLF text matches an LF file', 'a\nb\n', 'a\r\nb', 'x\r\ny', 'x\ny\n'],
  ['lines added to one line take its line end', 'a\nb\r\nc\n', 'b', 'b\nx', 'a\nb\r\nx\r\nc\n'],
  ['a last line with no end borrows the one before', 'a\r\nb', 'b', 'b\nc', 'a\r\nb\r\nc'],
  ['a match that starts at a line end takes all of it', 'a\r\nb\r\nc', '\nb', '', 'a\r\nc'],
  ['mixed line ends within the match are kept', 'a\r\nb\nc\r\n', 'a\nb\nc', 'a\nB\nc', 'a\r\nB\nc\r\n'],
  ['a carriage return that is spelt out can be removed', 'a\r\nb\r\n', 'a\r\n', 'a\n', 'a\nb\r\n'],
  ['a block quoted at the margin is indented to fit', '    if a:\n        b\n', 'if a:\n    b', 'if a:\n    if c:\n        b', '    if a:\n        if c:\n            b\n'],
  ['spaces become tabs', '\tif (a) {\n\t\tb;\n\t}\n', '  if (a) {\n    b;\n  }', '  if (a) {\n    c(\n      b);\n  }', '\tif (a) {\n\t\tc(\n\t\t\tb);\n\t}\n'],
  ['tabs become spaces', 'f:\n    a\n', '\ta', '\tif x:\n\t\ta', 'f:\n    if x:\n        a\n'],
  ['a line can move out to a level that was not quoted', '\t\ta\n\t\tb\n', '    a\n    b', '    a\n  b', '\t\ta\n\tb\n'],
  ['unchanged lines keep their trailing spaces', '  a  \n  b\n', 'a\nb', 'a\nc', '  a  \n  c\n'],
  ['deleting loosely matched lines leaves no blank one', 'x\r\n\ta\r\n\tb\r\ny', 'a\nb\n', '', 'x\r\ny'],
  ['a missing final line end is not added', '\ta\n\tb', 'a\nb\n', 'a\nc\n', '\ta\n\tc'],
])('%s', (_, content, old, replacement, expected) => {
  expect(edit(content, old, replacement)).toBe(expected);
});

test('several matches are reported with their lines', () => {
  expect(applyEdit('a\nb\na\n', 'a', 'c')).toMatchObject({ is: 'ambiguous', lines: [1, 3] });
  expect(applyEdit('\ta\n\tb\n a\n b\n', 'a\nb', 'c', true)).toMatchObject({ is: 'ambiguous', lines: [1, 3] });
});

test('overlapping matches are ambiguous', () => {
  expect(edit('}\n}\n}\n', '}\n}', '}')).toBe('ambiguous');
});

test('all replaces every match, whatever its line ends', () => {
  expect(edit('a\nb a\r\nb', 'a\nb', 'x\ny', true)).toBe('x\ny x\r\ny');
});

test('a miss points at the line most like the one that differs', () => {
  expect(applyEdit('start\nconst total = 1;\nend', 'start\nconst totals = 1;', '')).toEqual({ is: 'absent', nearest: { line: 2, text: 'const total = 1;' } });
});

test('white space alone never matches loosely', () => {
  expect(edit('a\n\nb', '  ', 'x')).toBe('absent');
});

test('a long file of equal lines is searched to the end', () => {
  expect(edit(`${'\tx\r\n'.repeat(200_000)}\ty`, `${'x\n'.repeat(2000)}y`, `${'x\n'.repeat(2000)}z`)).toBe(`${'\tx\r\n'.repeat(200_000)}\tz`);
});

test('however a block is quoted, changing one word changes only that word', () => {
  const line = fc.record({ indent: fc.constantFrom('', '\t', '\t\t', '  ', '    '), end: fc.constantFrom('\n', '\r\n') });
  fc.assert(
    fc.property(fc.array(line, { minLength: 1, maxLength: 12 }), fc.nat(), fc.nat(), fc.nat(), fc.constantFrom(undefined, '', '   '), (lines, a, b, c, indent) => {
      const [from = 0, changed = 0, to = 0] = [a, b, c].map((n) => n % lines.length).sort((x, y) => x - y);
      const content = lines.map((each, index) => `${each.indent}<${index}>${each.end}`).join('');
      const old = lines.map((each, index) => `${indent ?? each.indent}<${index}>`).slice(from, to + 1).join('\n');
      const change = (text: string) => text.replace(`<${changed}>`, '<new>');
      expect(edit(content, old, change(old))).toBe(change(content));
    }),
    seeded(1000),
  );
});

test('any replacement leaves what surrounds the match alone', () => {
  const filler = fc.string({ unit: fc.constantFrom('a', ' ', '\t', '\n', '\r\n', '\r', 'é') });
  fc.assert(
    fc.property(filler, filler, filler, (before, after, replacement) => {
      const result = edit(`${before}\n\tone\r\n\ttwo\r\n${after}`, '  one\n  two', replacement);
      expect(result.startsWith(`${before}\n`) && result.endsWith(`\r\n${after}`)).toBe(true);
      expect(result).not.toMatch(/one|two/);
    }),
    seeded(500),
  );
});

test('any edit either changes nothing or keeps the words before and after what it quotes', () => {
  const text = fc.string({ unit: fc.constantFrom('a', 'b', ' ', '  ', '\t', '\n', '\r\n'), maxLength: 14 });
  const words = (each: string) => each.replace(/\s/g, '');
  fc.assert(
    fc.property(text, text, text, (content, old, replacement) => {
      const result = applyEdit(content, old, replacement);
      if (result.is !== 'edited') return;
      const [whole, quoted] = [words(content), words(old)];
      const places = Array.from({ length: whole.length + 1 }, (_, at) => at).filter((at) => whole.startsWith(quoted, at));
      expect(places.map((at) => whole.slice(0, at) + words(replacement) + whole.slice(at + quoted.length))).toContain(words(result.content));
      expect(result.content).not.toMatch(/\r(?!\n)/);
    }),
    seeded(3000),
  );
});

test('every match on one very long line is replaced', () => {
  expect(edit(`${'a'.repeat(100_000)}\r\na\n`, 'a', 'b\n', true)).toBe(`${'b\r\n'.repeat(100_000)}\r\nb\n\n`);
});
