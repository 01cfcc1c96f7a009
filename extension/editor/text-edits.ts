import { diffLines } from 'diff';

/** Replaces the characters from `start` up to `end` of the original text. */
export interface TextChange { start: number; end: number; text: string }

/** Past this many changed lines a diff takes long enough to stall the editor, and one edit spans them all. */
const MOST_LINES = 2000;

/** Edits that turn `before` into `after` and touch little else, so that cursors, selections and folds stay where they are. */
export function textChanges(before: string, after: string): TextChange[] {
  const parts = diffLines(before, after, { maxEditLength: MOST_LINES });
  if (!parts) return [trimmed(before, { start: 0, end: before.length, text: after })];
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
  return changes.map((change) => trimmed(before, change));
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
