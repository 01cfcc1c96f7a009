// Reads the files that people write for Fanout: settings, seats, skills and the like. Given a `boundary`, a link that leads out of it is refused.
import fs from 'node:fs';
import path from 'node:path';
import { errorCode, messageOf, Problem } from '../protocol/problem';
import { within } from './paths';

/** Bytes in one file. */
export const DEFINITION_LIMIT = 256_000;

export interface Folders {
  root: string;
  userHome: string;
}

export function confined(file: string, boundary?: string): string {
  if (!boundary) return file;
  const real = fs.realpathSync.native(file);
  if (within(fs.realpathSync.native(boundary), real)) return real;
  throw new Problem('settings', `${file}: a link leads out of ${boundary}, so it is not followed.`);
}

/** Sorted names, without hidden ones. A missing folder is empty. */
export function entriesOf(folder: string, boundary: string | undefined, problems: string[]): string[] {
  if (!fs.existsSync(folder)) return [];
  try {
    return fs.readdirSync(confined(folder, boundary)).filter((name) => !name.startsWith('.')).sort();
  } catch (error) {
    if (errorCode(error) !== 'ENOTDIR') problems.push(faultOf(folder, error));
    return [];
  }
}

/** The path of the entry with this lower-case name, in any letter case. */
export function entryNamed(folder: string, name: string, boundary: string | undefined, problems: string[]): string | undefined {
  const found = entriesOf(folder, boundary, problems).find((entry) => entry.toLowerCase() === name);
  return found && path.join(folder, found);
}

/** UTF-8 text without its byte order mark. */
export function readDefinition(file: string, boundary?: string, limit = DEFINITION_LIMIT): string {
  try {
    const real = confined(file, boundary);
    const stats = fs.statSync(real);
    if (!stats.isFile()) throw new Problem('settings', `${file}: this is not a file.`);
    if (stats.size > limit) throw new Problem('settings', `${file}: it has ${stats.size} bytes, and the limit is ${limit}.`);
    return new TextDecoder('utf-8', { fatal: true }).decode(fs.readFileSync(real));
  } catch (error) {
    throw new Problem('settings', errorCode(error) === 'ERR_ENCODING_INVALID_ENCODED_DATA' ? `${file}: this is not UTF-8 text. Save it as UTF-8.` : faultOf(file, error));
  }
}

/** A `Problem` names its file already. */
export const faultOf = (file: string, error: unknown): string => (error instanceof Problem ? error.message : `${file}: it cannot be read (${messageOf(error)}).`);
