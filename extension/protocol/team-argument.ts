import type { Forced } from './events';
import { Problem } from './problem';
import { plural } from './wording';

export const DEFAULT_CHILDREN = 4;

/** Characters in a brief or a message to the lead. */
export const MESSAGE_LIMIT = 200_000;

export interface TeamFlags {
  count?: number;
  parts?: string[];
  readOnly: boolean;
}

export type TeamArgument = { is: 'status' | 'on' | 'off' } | ({ is: 'brief'; brief: string } & TeamFlags);

const USAGE = 'Write: [-n <count> | --parts <a,b,c>] [--read-only] <brief>.';
const invalid = (message: string) => new Problem('usage', `${message} ${USAGE}`);

/** The grammar of the Force Fan-out box, `/team` and `fanout run`. Throws a `Problem` that names the offending word. */
export function parseTeamArgument(argument: string): TeamArgument {
  let rest = argument.trim();
  const keyword = rest.toLowerCase() || 'status';
  if (keyword === 'status' || keyword === 'on' || keyword === 'off') return { is: keyword };

  let last = rest;
  const take = (pattern = /^\S*/): string => {
    const word = pattern.exec(rest)?.[0] ?? '';
    rest = rest.slice(word.length).trimStart();
    last = word || last;
    return word;
  };
  const flags: TeamFlags = { readOnly: false };
  // A dash followed by a space opens a list item, not a flag.
  while (/^-\S/.test(rest)) {
    if (/^-n(=|\s|$)/.test(rest)) {
      take(/^-n=?/);
      flags.count = parseCount(take());
    } else if (/^--parts(=|\s|$)/.test(rest)) {
      take(/^--parts=?/);
      flags.parts = parseParts(take(/^("[^"]*"|[^\s,]+(,\s*[^\s,]*)*|\S*)/));
    } else if (take() === '--') break;
    else if (last === '--read-only') flags.readOnly = true;
    else throw invalid(`Unknown flag "${last}". If the brief starts with a dash, put -- before it.`);
  }
  if (flags.count && flags.parts) throw invalid('"-n" cannot be used with "--parts", which already gives the count.');
  const brief = (/^"([^"]*)"$/.exec(rest)?.[1] ?? rest).trim();
  if (!brief) throw invalid(`There is no brief after "${last}".`);
  return { is: 'brief', brief, ...flags };
}

function parseCount(word: string): number {
  if (!/^\d+$/.test(word) || Number(word) < 1) throw invalid(`"-n" needs a whole number from 1 up${word ? `, not "${word}"` : ''}.`);
  return Number(word);
}

function parseParts(word: string): string[] {
  const parts = [...new Set(word.replaceAll('"', '').split(',').map((part) => part.trim()).filter(Boolean))];
  if (!parts.length || word.startsWith('-')) throw invalid(`"--parts" needs names separated by commas${word ? `, not "${word}"` : ''}.`);
  return parts;
}

/** What the flags come to under the cap, with a sentence for the user when they had to be narrowed. */
export function narrow({ count, parts = [], readOnly }: TeamFlags, maxSubagents: number): { forced: Forced; narrowed?: string } {
  const typed = count ?? parts.length;
  const forced = { count: Math.min(typed || DEFAULT_CHILDREN, maxSubagents), parts: parts.slice(0, maxSubagents), readOnly };
  if (typed <= maxSubagents) return { forced };
  const leftOut = parts.length ? ` Left out: ${parts.slice(maxSubagents).join(', ')}.` : '';
  return { forced, narrowed: `You asked for ${plural(typed, 'child', 'children')}; the maxSubagents setting allows ${maxSubagents}.${leftOut}` };
}
