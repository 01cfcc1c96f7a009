import { isUtf8 } from 'node:buffer';
import { Problem } from '../protocol/problem';

/** Encoding it again gives back the very bytes that it was decoded from. */
export interface Text {
  /** Without the byte order mark. */
  content: string;
  /** `latin1` stands for any unknown encoding: it maps each byte to one character and back. */
  encoding: 'utf8' | 'utf16le' | 'utf16be' | 'latin1';
  bom: boolean;
}

const BOM = '\ufeff';

function encodingOf(bytes: Buffer): Text['encoding'] {
  const mark = bytes.length % 2 === 0 ? bytes.toString('hex', 0, 2) : '';
  if (mark === 'fffe') return 'utf16le';
  if (mark === 'feff') return 'utf16be';
  return isUtf8(bytes) ? 'utf8' : 'latin1';
}

/** Undefined for binary data. */
export function decode(bytes: Buffer): Text | undefined {
  const encoding = encodingOf(bytes);
  const whole = encoding === 'utf16be' ? Buffer.from(bytes).swap16().toString('utf16le') : bytes.toString(encoding);
  if (whole.includes('\0')) return undefined;
  const bom = whole.startsWith(BOM);
  return { content: bom ? whole.slice(1) : whole, encoding, bom };
}

export function encode({ content, encoding, bom }: Text): Buffer {
  const foreign = encoding === 'latin1' ? /[\u0100-\u{10ffff}]/u.exec(content) : null;
  if (foreign) throw new Problem('refused', `The file is not UTF-8, and its encoding may have no "${foreign[0]}". Use ASCII or an escape sequence.`);
  const whole = bom && !content.startsWith(BOM) ? BOM + content : content;
  return encoding === 'utf16be' ? Buffer.from(whole, 'utf16le').swap16() : Buffer.from(whole, encoding);
}

/** Gives new content the encoding, byte order mark and prevailing line end of the text that it replaces. */
export function encodeLike(previous: Text, content: string): Buffer {
  const crlf = previous.content.split('\r\n').length - 1;
  const all = previous.content.split('\n').length - 1;
  const convert = crlf * 2 > all && !content.includes('\r\n');
  return encode({ ...previous, content: convert ? content.replaceAll('\n', '\r\n') : content });
}
