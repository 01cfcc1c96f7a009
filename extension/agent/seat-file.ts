import * as z from 'zod';
import { Problem } from '../protocol/problem';
import { Tier } from '../protocol/settings';
import { oneLine } from '../protocol/wording';
import { parseFrontMatter } from './front-matter';

const TOOLS = ['read_file', 'write_file', 'edit_file', 'glob', 'grep', 'bash', 'outline', 'web_fetch', 'ask_user', 'remember'];
/** An agent has these by its place in the team, whatever its seat lists. */
const BY_ROLE = /^(task|collect|stop|skill|propose_change|answer_proposal|submit_plan|team_.*)$/;

/** Whether a name matches one of the patterns, in which `*` stands for any run of characters. */
export function allows(patterns: string[], name: string): boolean {
  return patterns.some((pattern) => {
    const [first = '', ...rest] = pattern.split('*');
    const last = rest.pop();
    if (last === undefined) return name === first;
    if (!name.startsWith(first)) return false;
    let from = first.length;
    for (const part of rest) {
      const found = name.indexOf(part, from);
      if (found < 0) return false;
      from = found + part.length;
    }
    return name.length - last.length >= from && name.endsWith(last);
  });
}

const list = (separator: RegExp, tidy: (item: string) => string) =>
  z.preprocess((value) => (typeof value === 'string' ? value.split(separator) : (value ?? [])), z.array(z.string()))
    .transform((items) => [...new Set(items.map((item) => tidy(item.trim())).filter(Boolean))]);
const names = list(/[,\s]/, (name) => name.toLowerCase());
const number = (schema: z.ZodNumber) => z.preprocess((value) => (typeof value === 'string' && value.trim() ? Number(value) : value), schema);

const word = z.union([z.string(), z.int(), z.boolean()], 'Write it as text, in quotes').transform(String).refine((text) => !text.includes('\0'), 'It holds a NUL character');

/** Quotes hold words together. A backslash is an ordinary character, as in a Windows path. */
function wordsOf(line: string, context: z.RefinementCtx): string[] {
  const QUOTED = /"[^"]*"|'[^']*'/g;
  const bare = line.replace(QUOTED, '');
  if (/["']/.test(bare)) context.addIssue('A quote is never closed');
  if (/[|&;<>`“”‘’]|\$(?!\{)|^\s*\w+=/.test(bare)) context.addIssue('No shell runs it: give a program and its arguments, with straight quotes, and put variables under env');
  return (line.match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? []).map((each) => each.replace(QUOTED, (quoted) => quoted.slice(1, -1)));
}

/** A list of names passes those variables on. */
function variablesOf(value: unknown): unknown {
  const items: unknown = typeof value === 'string' ? value.split(/[,\s]/).filter(Boolean) : (value ?? []);
  return Array.isArray(items) ? Object.fromEntries(items.map((name) => [String(name), `\${env:${String(name)}}`])) : items;
}

const Fields = z.object({
  description: z.string().transform((text) => oneLine(text, 300)),
  tier: z.string().trim().toLowerCase().pipe(Tier),
  temperature: number(z.number().min(0).max(2)),
  steps: number(z.int().min(1)),
  // An MCP server chooses the letter case of its own tools.
  tools: list(/[,\s]/, (name) => (/^mcp__/i.test(name) ? `mcp__${name.slice(5)}` : name.toLowerCase())),
  shell: list(/,\s|\n/, (pattern) => pattern.replace(/\s+/g, ' ')),
  skills: names,
  delegates: names,
  throwaway: z.union([z.boolean(), z.stringbool()]),
  command: z.preprocess(
    (value, context) => (typeof value === 'string' ? wordsOf(value, context) : value),
    z.array(word, 'Give a program and its arguments').refine(([program]) => !!program, 'Give a program and its arguments'),
  ),
  env: z.preprocess(variablesOf, z.record(z.string(), word).refine((table) => Object.keys(table).every((name) => /^[a-z_]\w*$/i.test(name)), 'Give a list of names, or lines of NAME: value')),
  home: list(/,\s|\n/, (folder) => folder).refine((folders) => folders.every((folder) => /^(~[\\/]|\/|[a-z]:[\\/])[^\0]*$/i.test(folder)), 'Each path must be absolute, or begin with ~/'),
});
const KEYS = Fields.keyof().options;
/** They mean nothing without `command`. */
const OUTSIDE_KEYS = ['env', 'home'];
const STRAY_FIELD = new RegExp(`^[^\\S\\n]*(${KEYS.filter((key) => !OUTSIDE_KEYS.includes(key)).join('|')})\\s*:`, 'im');

export interface SeatFile {
  /** Only what the file sets. */
  fields: Partial<z.infer<typeof Fields>> & { prompt?: string };
  /** The file and line of a field. */
  locate: (key: string) => string;
  /** Tool names that were dropped. */
  problems: string[];
}

const namesTool = (pattern: string): boolean =>
  pattern.startsWith('mcp__') || TOOLS.some((tool) => allows([pattern], tool)) || (pattern.includes('*') && 'mcp__'.startsWith(pattern.slice(0, pattern.indexOf('*'))));

/** Throws a `Problem` for anything that could leave the seat with more than its author meant, such as a misspelt key. */
export function parseSeatFile(name: string, text: string, file: string): SeatFile {
  const head = parseFrontMatter(text, file);
  const stray = head.fields.size ? undefined : STRAY_FIELD.exec(head.body)?.[1];
  if (stray) {
    const line = text.split(/\r\n?|\n/).findIndex((each) => STRAY_FIELD.test(each)) + 1;
    throw new Problem('settings', `${file}, line ${line}: ${stray} is outside the front matter, which must open the file between two lines of ---.`);
  }
  const fields: SeatFile['fields'] = head.body ? { prompt: head.body } : {};
  for (const [written, { value, at }] of head.fields) {
    const fault = (cause: string) => new Problem('settings', `${at}: ${cause}`);
    const key = KEYS.find((known) => known === written);
    if (key) {
      const parsed = Fields.shape[key].safeParse(value);
      if (!parsed.success) throw fault(`${key} cannot be ${typeof value === 'object' && value ? 'that' : oneLine(JSON.stringify(value), 60)}. ${parsed.error.issues[0]?.message}.`);
      Object.assign(fields, { [key]: parsed.data });
    } else if (written !== 'name') throw fault(`there is no key named "${oneLine(written, 40)}". The keys are: ${KEYS.join(', ')}.`);
    else if (String(value).trim().toLowerCase() !== name) throw fault(`a seat is named by its file, so this one is "${name}". Rename the file or remove this line.`);
  }
  const locate = (key: string) => head.fields.get(key)?.at ?? head.bodyAt;
  const orphan = fields.command ? undefined : OUTSIDE_KEYS.find((key) => key in fields);
  if (orphan) throw new Problem('settings', `${locate(orphan)}: ${orphan} is for an outside agent, and this file gives no command.`);
  const listed = fields.tools?.filter((tool) => !BY_ROLE.test(tool));
  if (listed) fields.tools = listed.filter(namesTool);
  const problems = (listed ?? []).filter((tool) => !namesTool(tool))
    .map((tool) => `${locate('tools')}: there is no tool named "${oneLine(tool, 40)}", so it is left out. The tools are: ${TOOLS.join(', ')} and mcp__<server>__<tool>.`);
  return { fields, locate, problems };
}
