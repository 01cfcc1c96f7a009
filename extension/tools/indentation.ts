const indentOf = (line: string): string => /^[ \t]*/.exec(line)?.[0] ?? '';
const blank = (line: string): boolean => line.trim() === '';

/** The smallest difference between the indents of some lines, the margin included. */
function stepOf(lines: string[]): number {
  const widths = [...new Set([0, ...lines.filter((line) => !blank(line)).map((line) => indentOf(line).length)])].sort((a, b) => a - b);
  const steps = widths.slice(1).map((width, index) => width - (widths[index] ?? 0));
  // A step of one is more often alignment, as in a block comment, than nesting.
  return steps.filter((step) => step > 1).sort((a, b) => a - b)[0] ?? 1;
}

const fillerOf = (lines: string[]): string | undefined => lines.find((line) => /^(\t| {2})/.test(line) && !blank(line))?.[0];

/** Translates an indent as the model wrote it into the file's. `old` and `found` are the same lines in each one's style. */
function translator(old: string[], found: string[], replacement: string[], file: string[]): (indent: string) => string {
  const known = new Map<string, string>();
  old.forEach((line, index) => {
    if (!blank(line)) known.set(indentOf(line), known.get(indentOf(line)) ?? indentOf(found[index] ?? ''));
  });
  const levels = [...known].sort(([a], [b]) => a.length - b.length);
  const [low = ['', ''], high = low] = [levels[0], levels.at(-1)];

  const written = [...old, ...replacement];
  const theirs = fillerOf(written) ?? ' ';
  const ours = fillerOf(found) ?? fillerOf(file) ?? theirs;
  const measured = (high[1].length - low[1].length) / (high[0].length - low[0].length);
  const guessed = theirs === ours ? 1 : ours === '\t' ? 1 / stepOf(written) : stepOf(file);
  const scale = measured > 0 && Number.isFinite(measured) ? measured : guessed;

  return (indent) => {
    const seen = known.get(indent);
    if (seen !== undefined) return seen;
    const [from, to] = levels.findLast(([level]) => level.length <= indent.length) ?? low;
    const change = Math.round((indent.length - from.length) * scale);
    return change >= 0 ? to + ours.repeat(change) : to.slice(0, change);
  };
}

/** Indents `replacement` as `found` is indented relative to `old`. Lines that the edit leaves alone at either end keep their bytes. */
export function reindent(old: string[], found: string[], replacement: string[], file: string[]): string[] {
  const most = Math.min(old.length, replacement.length);
  let head = 0;
  while (head < most && old[head] === replacement[head]) head++;
  let tail = 0;
  while (head + tail < most && old.at(-1 - tail) === replacement.at(-1 - tail)) tail++;

  const translate = translator(old, found, replacement, file);
  const changed = replacement.slice(head, replacement.length - tail).map((line, offset) => {
    if (blank(line)) return '';
    const indent = indentOf(line);
    const counterpart = old[head + offset] ?? '';
    const level = !blank(counterpart) && indentOf(counterpart) === indent;
    return (level ? indentOf(found[head + offset] ?? '') : translate(indent)) + line.slice(indent.length);
  });
  return [...found.slice(0, head), ...changed, ...found.slice(found.length - tail)];
}
