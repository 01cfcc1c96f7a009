import { diffLines } from 'diff';

/** Replaces the characters from `start` up to `end` of the original text. */
export interface TextChange { start: number; end: number; text: string }

/** Past this many changed lines a diff takes long enough to stall the editor, and one edit spans them all. */
const MOST_LINES = 2000;

/** Edits that turn `before` into `after` and touch little else, so that cursors, selections and folds stay where they are. */
export const textChanges = (before: string, after: string): TextChange[] => lineChanges(before, after).map((change) => trimmed(before, change));

/** `mine` with those of their changes to `base` that touch none of mine. */
export function withCleanChanges(base: string, mine: string, theirs: string): string {
  const own = lineChanges(base, mine);
  const clean = lineChanges(base, theirs).filter(({ start, end }) => own.every((change) => change.end < start || end < change.start));
  return [...own, ...clean].sort((a, b) => b.start - a.start).reduce((text, change) => text.slice(0, change.start) + change.text + text.slice(change.end), base);
}

function lineChanges(before: string, after: string): TextChange[] {
  const parts = diffLines(before, after, { maxEditLength: MOST_LINES });
  if (!parts) return [{ start: 0, end: before.length, text: after }];
  const changes: TextChange[] = [];
  let offset = 0;
  let open: TextChange | undefined;
  for (const { added, removed, value } of parts) {
    if (!added && !removed) open = undefined;
    else if (!open) changes.push((open = { start: offset, end: offset, text: '' }));
    if (!added) offset += value.length;
    if (open && added) open.text += value;
    if (open) open.end = offset;
  }
  return changes;
}

/** The editor has no position inside a surrogate pair or a CRLF. */
const splits = (text: string, index: number): boolean => /^([\ud800-\udbff][\udc00-\udfff]|\r\n)$/.test(text.slice(Math.max(0, index - 1), index + 1));

function trimmed(before: string, { start, end, text }: TextChange): TextChange {
  const old = before.slice(start, end);
  const most = Math.min(old.length, text.length);
  let head = 0;
  while (head < most && old[head] === text[head]) head += 1;
  if (splits(old, head) || splits(text, head)) head -= 1;
  let tail = 0;
  while (tail < most - head && old.at(-1 - tail) === text.at(-1 - tail)) tail += 1;
  if (splits(old, old.length - tail) || splits(text, text.length - tail)) tail -= 1;
  return { start: start + head, end: end - tail, text: text.slice(head, text.length - tail) };
}
