import { reindent } from './indentation';

export type Edit =
  /** `line` is where the first replacement starts, from 1. */
  | { is: 'edited'; content: string; count: number; line: number; reindented: boolean }
  | { is: 'ambiguous'; lines: number[]; reindented: boolean }
  | { is: 'absent'; nearest?: { line: number; text: string } };

interface Splice {
  start: number;
  end: number;
  text: string;
}

const toLf = (text: string): string => text.replaceAll('\r\n', '\n');
const linesOf = (text: string): string[] => text.split(/\r?\n/);

/** Where `needle` starts. If it must be `unique`, a second match counts even when it overlaps the first. */
function occurrences(text: string, needle: string, unique: boolean): number[] {
  const found: number[] = [];
  for (let at = text.indexOf(needle); at >= 0; at = text.indexOf(needle, at + (unique && found.length === 1 ? 1 : needle.length))) found.push(at);
  return found;
}

/** The line, from 1, of each of some ascending offsets. */
function lineNumbers(text: string, offsets: number[]): number[] {
  let line = 1;
  let next = text.indexOf('\n');
  return offsets.map((offset) => {
    for (; next >= 0 && next < offset; next = text.indexOf('\n', next + 1)) line++;
    return line;
  });
}

/** Gives each replacement the line ends of the text that it replaces, or else that of the line it is on. */
function fitLineEnds(content: string, splices: Splice[]): Splice[] {
  const last = content.lastIndexOf('\n');
  let newline = -1;
  return splices.map(({ start, end, text }) => {
    if (!text.includes('\n')) return { start, end, text };
    const replaced = content.slice(start, end).match(/\r?\n/g) ?? [];
    // The splices ascend, so a long line is searched for its end only once.
    if (newline < end) newline = end > last ? last : content.indexOf('\n', end);
    const usual = replaced.at(-1) ?? (content[newline - 1] === '\r' ? '\r\n' : '\n');
    let index = 0;
    return { start, end, text: text.replace(/\r?\n/g, () => replaced[index++] ?? usual) };
  });
}

function matchExactly(content: string, old: string, text: string, unique: boolean): Splice[] {
  return occurrences(content, old, unique).map((at) => {
    const splitsLineEnd = old.startsWith('\n') && content[at - 1] === '\r';
    return { start: splitsLineEnd ? at - 1 : at, end: at + old.length, text };
  });
}

function matchAnyLineEnds(content: string, old: string, text: string, unique: boolean): Splice[] {
  const needle = toLf(old);
  const starts = occurrences(toLf(content), needle, unique);
  const restore = (offsets: number[]): number[] => {
    let removed = 0;
    let next = content.indexOf('\r\n');
    return offsets.map((offset) => {
      for (; next >= 0 && next < offset + removed; next = content.indexOf('\r\n', next + 2)) removed++;
      return offset + removed;
    });
  };
  const ends = restore(starts.map((start) => start + needle.length));
  return restore(starts).map((start, index) => ({ start, end: ends[index] ?? start, text }));
}

/** Matches whole lines, whatever white space surrounds each. */
function matchAnyIndentation(content: string, old: string, text: string): { lines: number[]; splice?: Splice } {
  const [opening, closing] = [/^\r?\n/, /\r?\n[ \t]*$/];
  const wanted = linesOf(old.replace(opening, '').replace(closing, ''));
  if (old.trim() === '') return { lines: [] };
  const file = linesOf(content);
  const outline = (lines: string[]): string => `\n${lines.map((line) => line.trim()).join('\n')}\n`;
  const haystack = outline(file);
  const lines = lineNumbers(haystack, occurrences(haystack, outline(wanted), true));
  if (lines[0] === undefined || lines.length > 1) return { lines };

  const first = lines[0] - 1;
  const found = file.slice(first, first + wanted.length);
  const raw = content.split('\n');
  const offsetOf = (line: number): number => raw.slice(0, line).reduce((sum, { length }) => sum + length + 1, 0);
  let start = offsetOf(first);
  let end = offsetOf(first + found.length - 1) + (found.at(-1)?.length ?? 0);

  // A line end that `old` has at an edge stays if the replacement has it too, and otherwise goes.
  let inner = text;
  if (opening.test(old)) {
    if (opening.test(inner)) inner = inner.replace(opening, '');
    else if (start > 0) start -= content[start - 2] === '\r' ? 2 : 1;
  }
  if (closing.test(old)) {
    if (closing.test(inner)) inner = inner.replace(closing, '');
    else if (end < content.length) end += content[end] === '\r' ? 2 : 1;
  }
  return { lines, splice: { start, end, text: reindent(wanted, found, linesOf(inner), file).join('\n') } };
}

function pairsOf(line: string): Set<string> {
  const text = line.trim().slice(0, 200);
  return new Set(Array.from({ length: text.length - 1 }, (_, index) => text.slice(index, index + 2)));
}

/** The line most like the first line of `old` that the file lacks. */
function nearestLine(content: string, old: string): { line: number; text: string } | undefined {
  const file = linesOf(content);
  const present = new Set(file.map((line) => line.trim()));
  const lines = linesOf(old).map((line) => line.trim()).filter(Boolean);
  const wanted = pairsOf(lines.find((line) => !present.has(line)) ?? lines[0] ?? '');
  let nearest;
  let best = 0.4;
  for (const [index, text] of file.entries()) {
    const pairs = pairsOf(text);
    const likeness = (2 * [...pairs].filter((pair) => wanted.has(pair)).length) / (pairs.size + wanted.size);
    if (likeness > best) [best, nearest] = [likeness, { line: index + 1, text }];
  }
  return nearest;
}

function edited(content: string, splices: Splice[], reindented: boolean): Edit {
  const pieces = splices.map(({ start, text }, index) => content.slice(splices[index - 1]?.end ?? 0, start) + text);
  const [line = 1] = lineNumbers(content, [splices[0]?.start ?? 0]);
  return { is: 'edited', content: pieces.join('') + content.slice(splices.at(-1)?.end), count: splices.length, line, reindented };
}

/**
 * Replaces `old` and changes nothing outside it. Tries an exact match, then one with any line ends, then a unique one
 * with any indentation. An `old` that matches with carriage returns spelt out has its replacement taken literally.
 */
export function applyEdit(content: string, old: string, replacement: string, all = false): Edit {
  if (old === '') return { is: 'absent' };
  const exact = matchExactly(content, old, replacement, !all);
  const literal = exact.length > 0 && old.includes('\r');
  const splices = literal || (exact.length > 0 && !all) ? exact : matchAnyLineEnds(content, old, replacement, !all);
  if (splices.length > 1 && !all) return { is: 'ambiguous', lines: lineNumbers(content, splices.map(({ start }) => start)), reindented: false };
  if (splices.length > 0) return edited(content, literal ? splices : fitLineEnds(content, splices), false);

  const { lines, splice } = matchAnyIndentation(content, old, replacement);
  if (splice) return edited(content, fitLineEnds(content, [splice]), true);
  return lines.length > 0 ? { is: 'ambiguous', lines, reindented: true } : { is: 'absent', nearest: nearestLine(content, old) };
}
