import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import { JOURNAL_VERSION, type RunEvent, StoredEvent } from '../protocol/events';
import { messageOf, Problem } from '../protocol/problem';
import { pause } from '../system/pace';
import { ifPresent, removeTree } from './files';
import { isLocked, type Release, tryLock } from './lock';

/** Bytes in a journal. Past the first limit its run takes no new message, which leaves the last turn room to end and be resumed. */
const TURN_LIMIT = 256e6;
const READ_LIMIT = 2e9;

export function requireRoom(length: number): void {
  if (length > TURN_LIMIT) throw new Problem('refused', `This run's journal is over ${TURN_LIMIT / 1e6} MB, so it takes no more messages. Start a new run; this one can still be resumed, diffed and undone.`);
}

const Stamp = z.object({ at: z.number() });
const Header = z.object({ type: z.literal('run.started'), version: z.int() });

/** The runs of one checkout: a folder each, with its journal and its owner's lock. */
export class Runs {
  private readonly folder: string;

  constructor(stateFolder: string) {
    this.folder = path.join(stateFolder, 'runs');
  }

  /** Sorts by time. */
  newId(): string {
    return `${new Date().toISOString().replace(/\D/g, '').replace(/^(\d{8})(\d{6})(\d{3})$/, '$1-$2-$3')}${randomBytes(1).toString('hex')}`;
  }

  /** When a run began, in epoch milliseconds. */
  startOf(id: string): number {
    return Date.parse(id.replace(/^(\d{4})(\d\d)(\d\d)-(\d\d)(\d\d)(\d\d)-(\d{3}).*/, '$1-$2-$3T$4:$5:$6.$7Z'));
  }

  /** Newest first. */
  ids(): string[] {
    return (ifPresent(() => fs.readdirSync(this.folder)) ?? []).filter((id) => ifPresent(() => fs.statSync(this.file(id)).size)).sort().reverse();
  }

  /** Another window or process, or this one, has it open for writing. */
  isOwned(id: string): boolean {
    return isLocked(this.lock(id));
  }

  /** Reads every whole line. A last line that a crash tore is left out. An event that `visit` throws on is damage. Returns the length of what was read. */
  async read(id: string, visit: (event: RunEvent) => void): Promise<number> {
    const file = this.file(id);
    if (fs.statSync(file).size > READ_LIMIT) throw new Problem('failed', `The journal ${file} is over ${READ_LIMIT / 1e9} GB. The run cannot be opened; its saved work is untouched.`);
    const bytes = await fs.promises.readFile(file);
    let start = 0;
    for (let line = 1, events = 0, end; (end = bytes.indexOf(10, start)) >= 0; start = end + 1, line++) {
      const text = bytes.toString('utf8', start, end).trim();
      const event = text && parseLine(text, file, line, !events++);
      try {
        if (event) visit(event);
      } catch (error) {
        throw damage(file, line, `it does not follow from the lines before it: ${messageOf(error).replace(/\.$/, '')}`);
      }
      await pause();
    }
    if (bytes.length && !start) throw damage(file, 1, 'it never ends');
    return start;
  }

  /** Takes the run's lock. `length` is what `read` returned. Undefined when another process has added to the journal since. */
  own(id: string, length: number): Journal | undefined {
    const file = this.file(id);
    const release = tryLock(this.lock(id));
    if (!release) throw new Problem('refused', `Run ${id} is in use in another window or terminal. Finish or stop it there, or start a new run.`);
    let journal;
    try {
      const size = ifPresent(() => fs.statSync(file).size) ?? 0;
      if (size < length) throw new Problem('refused', `Run ${id} has been cleaned up. Start a new run.`);
      if (size === length || !fs.readFileSync(file).includes(10, length)) journal = new Journal(file, length, release);
      return journal;
    } finally {
      if (!journal) release();
    }
  }

  remove(id: string): Promise<void> {
    return removeTree(this.path(id));
  }

  path(id: string): string {
    return path.join(this.folder, id);
  }

  private file(id: string): string {
    return path.join(this.folder, id, 'journal.jsonl');
  }

  private lock(id: string): string {
    return path.join(this.folder, id, 'lock');
  }
}

const damage = (file: string, line: number, cause: string) =>
  new Problem('failed', `Line ${line} of the journal ${file} is damaged (${cause}). The run cannot be opened; its saved work is untouched.`);

function parseLine(text: string, file: string, line: number, first: boolean): RunEvent {
  const damaged = (cause: string) => damage(file, line, cause);
  let json: unknown;
  try {
    json = JSON.parse(text);
  } catch {
    throw damaged('not JSON');
  }
  if (first) {
    const version = Header.safeParse(json).data?.version;
    if (version === undefined) throw damaged('not the start of a run');
    if (version > JOURNAL_VERSION) {
      throw new Problem('refused', `The journal ${file} has format version ${version}, and this Fanout reads up to version ${JOURNAL_VERSION}. Update Fanout to open it.`);
    }
  }
  const event = StoredEvent.safeParse(json);
  const stamp = Stamp.safeParse(json);
  if (!event.success || !stamp.success) throw damaged('not a known event');
  return Object.assign(event.data, stamp.data);
}

/** Appends synchronously, so that an event is with the system before its effects begin. */
export class Journal {
  private readonly descriptor: number;
  private unwritten = Buffer.alloc(0);

  constructor(file: string, public length: number, private readonly release: Release) {
    this.descriptor = fs.openSync(file, fs.constants.O_WRONLY | fs.constants.O_CREAT, 0o600);
    fs.ftruncateSync(this.descriptor, length);
  }

  /** When the disk is full this throws, and keeps the line to write before the next. */
  append(event: RunEvent): void {
    this.unwritten = Buffer.concat([this.unwritten, Buffer.from(`${JSON.stringify(event)}\n`)]);
    this.flush();
  }

  flush(): void {
    while (this.unwritten.length) {
      const written = fs.writeSync(this.descriptor, this.unwritten, 0, this.unwritten.length, this.length);
      this.length += written;
      this.unwritten = this.unwritten.subarray(written);
    }
  }

  close(): void {
    fs.closeSync(this.descriptor);
    this.release();
  }
}
