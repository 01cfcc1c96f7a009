import { randomBytes } from 'node:crypto';
import { closeSync, ftruncateSync, openSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { clip, joinEnds } from './bounds';

/** Keeps the two ends of a stream of any length in bounded memory. */
export class Capture {
  private head = Buffer.alloc(0);
  private readonly tail: Buffer[] = [];
  private tailBytes = 0;
  private dropped = 0;

  /** `limit` is the most that `text` returns, in bytes. */
  constructor(private readonly limit: number) {}

  add(chunk: Buffer): void {
    this.tail.push(chunk);
    this.tailBytes += chunk.length;
    if (this.tailBytes < 4 * this.limit) return;
    const held = Buffer.concat(this.tail.splice(0));
    const start = this.head.length === 0 ? this.limit : 0;
    if (start > 0) this.head = Buffer.from(held.subarray(0, start));
    this.tail.push(Buffer.from(held.subarray(-this.limit)));
    this.tailBytes = this.limit;
    this.dropped += held.length - start - this.limit;
  }

  /** Without terminal escapes. */
  text(): string {
    const plain = (bytes: Buffer): string => stripVTControlCharacters(bytes.toString());
    const tail = plain(Buffer.concat(this.tail));
    if (this.dropped === 0) return clip(tail, this.limit);
    const [first, last] = [Buffer.from(plain(this.head)), Buffer.from(tail)];
    return joinEnds(first, last, first.length + this.dropped + last.length, this.limit);
  }
}

/** The most bytes that a background command's log holds while it runs. */
export const LOG_LIMIT = 1_000_000;

/** A background command's log file. When it fills, its middle is cut, so the latest output is always there. */
export class Log {
  readonly path: string;
  private readonly file: number;
  private readonly capture = new Capture(LOG_LIMIT / 10);
  private readonly decoder = new TextDecoder();
  private size = 0;

  constructor(folder: string) {
    this.path = join(folder, `background-${randomBytes(4).toString('hex')}.log`);
    // Commands can write in this folder: an exclusive open follows no link planted there.
    this.file = openSync(this.path, 'ax');
  }

  add(chunk: Buffer): void {
    this.capture.add(chunk);
    const text = stripVTControlCharacters(this.decoder.decode(chunk, { stream: true }));
    if (this.size + Buffer.byteLength(text) <= LOG_LIMIT) this.write(text, false);
    else this.write(this.capture.text(), true);
  }

  /** The two ends of the output so far. */
  excerpt(): string {
    return this.capture.text();
  }

  close(lastLines: string): void {
    this.write(`\n${lastLines}\n`, false);
    closeSync(this.file);
  }

  private write(text: string, afresh: boolean): void {
    try {
      if (afresh) ftruncateSync(this.file);
      this.size = (afresh ? 0 : this.size) + Buffer.byteLength(text);
      writeFileSync(this.file, text);
    } catch {
      // No call is waiting on a background command, so a full disk costs some of the log and nothing else.
    }
  }
}
