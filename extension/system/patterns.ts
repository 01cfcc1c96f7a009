import { Problem } from '../protocol/problem';

const MOST_WILDCARDS = 5;
const LONGEST_GLOB = 2000;

/** A regular expression's source that matches exactly this text. */
export const asPattern = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');

/** Each wildcard in one name multiplies the time that a failed match can take, and matching blocks the event loop. */
export function requireSimpleGlob(glob: string): void {
  if (glob.length <= LONGEST_GLOB && glob.split(/[/,|]/).every((name) => name.split(/\*+/).length <= MOST_WILDCARDS + 1)) return;
  throw new Problem('usage', `The glob ${glob.slice(0, 60)} is too involved. Use at most ${MOST_WILDCARDS} wildcards in one name, and ${LONGEST_GLOB} characters in all.`);
}
