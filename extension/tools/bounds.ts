const continues = (byte: number | undefined): boolean => byte !== undefined && (byte & 0xc0) === 0x80;

/** At most the first `bytes` of some UTF-8, ending on a whole character. */
function head(data: Buffer, bytes: number): Buffer {
  let end = Math.max(0, bytes);
  while (end > 0 && continues(data[end])) end--;
  return data.subarray(0, end);
}

/** At most the last `bytes` of some UTF-8, starting on a whole character. */
function tail(data: Buffer, bytes: number): Buffer {
  let start = Math.max(0, data.length - bytes);
  while (continues(data[start])) start++;
  return data.subarray(start);
}

const cutNote = (bytes: number): string => `\n[… ${bytes} bytes cut …]\n`;

/** Fits the two ends of a text of `total` bytes into `bytes`, with a note between them. */
export function joinEnds(first: Buffer, last: Buffer, total: number, bytes: number): string {
  const room = Math.floor(bytes) - Buffer.byteLength(cutNote(total));
  if (room < 0) return head(first, Math.floor(bytes)).toString();
  const start = head(first, Math.floor(room / 2));
  const end = tail(last, room - start.length);
  return start.toString() + cutNote(total - start.length - end.length) + end.toString();
}

/** Fits text into `bytes` of UTF-8 by cutting its middle, and says how much was cut where there is room to. */
export function clip(text: string, bytes: number): string {
  if (Buffer.byteLength(text) <= bytes) return text;
  const data = Buffer.from(text);
  return joinEnds(data, data, data.length, bytes);
}

/** Cuts the end off a line of more than `length` characters. */
export function clipLine(line: string, length: number): string {
  if (line.length <= length) return line;
  const kept = line.slice(0, length).replace(/[\ud800-\udbff]$/, '');
  return `${kept}[… ${line.length - kept.length} characters cut]`;
}
