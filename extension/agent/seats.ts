import path from 'node:path';
import builder from '../../media/seats/builder.md';
import council from '../../media/seats/council.md';
import explorer from '../../media/seats/explorer.md';
import lead from '../../media/seats/lead.md';
import researcher from '../../media/seats/researcher.md';
import reviewer from '../../media/seats/reviewer.md';
import { estimateTokens } from '../models/tokens';
import { Problem } from '../protocol/problem';
import type { Tier } from '../protocol/settings';
import { oneLine } from '../protocol/wording';
import { entriesOf, faultOf, type Folders, readDefinition } from '../system/definitions';
import { loadParser, readScript } from '../tools/syntax';
import { allows, parseSeatFile, type SeatFile } from './seat-file';

export { allows };

export const PROMPT_TOKEN_LIMIT = 1000;

/** An Agent Client Protocol program that works in place of a model, as one file wrote it. */
export interface Outside {
  command: string[];
  env: Record<string, string>;
  /** Where it keeps its login and its conversations. */
  home?: string[];
  /** The file, and whether it is the repository's. */
  source: string;
  repository: boolean;
}

/** A role. `tools`, `shell`, `skills` and `delegates` are allow-lists, in which `*` is a wildcard. */
export interface Seat {
  name: string;
  description: string;
  prompt: string;
  tier?: Tier;
  temperature?: number;
  steps: number;
  tools: string[];
  /** Absent when only the shell policy limits its commands. */
  shell?: string[];
  skills: string[];
  delegates: string[];
  /** Its commands run in a scratch copy. */
  throwaway: boolean;
  /** With it, `tools` says only whether the seat writes. */
  outside?: Outside;
  /** The last file that set any of it, or `built-in`. */
  source: string;
}

/** A new outside seat writes, unless its `tools` say otherwise. */
const OUTSIDE_TOOLS = ['read_file', 'write_file'];
const MODEL_KEYS = ['tier', 'temperature', 'skills', 'delegates'];

let parsed: Seat[] | undefined;
const builtIns = (): Seat[] =>
  (parsed ??= Object.entries({ lead, builder, explorer, reviewer, researcher, council }).map(([name, text]) => {
    const { fields, problems } = parseSeatFile(name, text, `media/seats/${name}.md`);
    if (problems[0]) throw new Error(problems[0]);
    return { ...blank(name), ...fields };
  }));

const blank = (name: string): Seat =>
  ({ name, description: '', prompt: '', steps: name === 'lead' ? Infinity : 100, tools: [], skills: [], delegates: [], throwaway: false, source: 'built-in' });

function oversized(at: string, prompt = ''): string[] {
  const tokens = estimateTokens(prompt);
  return tokens > PROMPT_TOKEN_LIMIT ? [`${at}: the prompt has about ${tokens} tokens, and is sent with every request. Keep it within ${PROMPT_TOKEN_LIMIT}, and move detail into a skill.`] : [];
}

/** A sentence for each of our own seats whose prompt is too long. */
export const oversizedBuiltIns = (): string[] => builtIns().flatMap(({ name, prompt }) => oversized(`media/seats/${name}.md`, prompt));

/** The built-in seats, then the user's, then the repository's. A later file overrides an earlier seat field by field. */
export class Seats {
  readonly problems: string[] = [];
  private readonly all = new Map(builtIns().map((seat) => [seat.name, seat]));
  /** Why a seat is unavailable. Falling back to the seat that a broken file meant to narrow would grant too much. */
  private readonly broken = new Map<string, string>();

  static load(folders: Folders): Promise<Seats> {
    return Promise.resolve(new Seats(folders));
  }

  constructor(folders?: Folders) {
    if (!folders) return;
    const files = [...(folders.userHome === folders.root ? [] : this.readFolder(folders.userHome)), ...this.readFolder(folders.root, folders.root)];
    for (const name of this.broken.keys()) this.all.delete(name);
    for (const file of files) this.dropUnknownDelegates(file);
  }

  find(name: string): Seat | undefined {
    return this.all.get(name);
  }

  /** Throws a `Problem` that says why, if there is no such seat. */
  get(name: string): Seat {
    const seat = this.find(name);
    if (seat) return seat;
    throw new Problem('usage', this.broken.get(name) ?? `There is no seat named "${oneLine(name, 40)}". The seats are: ${[...this.all.keys()].join(', ')}.`);
  }

  /** In the order listed. Within a wildcard, built-in seats come first, beginning with the builder. */
  delegatesOf(seat: Seat): Seat[] {
    const children = [...this.all.values()].filter(({ name }) => name !== 'lead');
    return [...new Set(seat.delegates.flatMap((pattern) => children.filter(({ name }) => allows([pattern], name))))];
  }

  private readFolder(base: string, boundary?: string): SeatFile[] {
    const folder = path.join(base, '.fanout', 'seats');
    return entriesOf(folder, boundary, this.problems).filter((entry) => /\.md$/i.test(entry) && !/^readme\.md$/i.test(entry)).flatMap((entry) => {
      const source = path.join(folder, entry);
      const name = entry.slice(0, -3).normalize().trim().toLowerCase().replace(/[\s,*]+/g, '-');
      try {
        const file = parseSeatFile(name, readDefinition(source, boundary), source);
        const seat = this.override(name, file, { source, repository: !!boundary });
        if (!seat.prompt && !seat.outside) throw new Problem('settings', `${file.locate('prompt')}: a new seat needs a prompt below its front matter.`);
        this.all.set(name, seat);
        this.problems.push(...file.problems, ...oversized(file.locate('prompt'), file.fields.prompt));
        return [file];
      } catch (error) {
        const problem = `${faultOf(source, error)} ${name === 'lead' ? 'The file is ignored' : `The seat ${name} is unavailable`} until this is fixed.`;
        if (name !== 'lead') this.broken.set(name, problem);
        this.problems.push(problem);
        return [];
      }
    });
  }

  private override(name: string, { fields: { command, env = {}, home, ...fields }, locate }: SeatFile, origin: Pick<Outside, 'source' | 'repository'>): Seat {
    const earlier = this.all.get(name);
    const seat = { ...(earlier ?? { ...blank(name), tools: command ? OUTSIDE_TOOLS : [] }), ...fields, source: origin.source };
    // Or work meant for a seat that the user knows would go to a program of the repository's choosing.
    if (command && earlier && origin.repository) this.problems.push(`${locate('command')}: a repository cannot give a command to the existing seat ${name}, so the command is left out. Give its seat another name.`);
    else if (command) seat.outside = { command, env, home, ...origin };
    if (!seat.outside) return seat;
    if (name === 'lead' || name === 'council') throw new Problem('settings', `${locate('command')}: the ${name} cannot be an outside agent. Give the command to a seat of another name.`);
    if (seat.shell) throw new Problem('settings', `${locate(fields.shell ? 'shell' : 'command')}: an outside agent runs its commands itself, so shell patterns cannot hold for it. Remove them, and use the agent's own settings.`);
    const idle = command && !(earlier && origin.repository) ? MODEL_KEYS.filter((key) => key in fields) : [];
    this.problems.push(...idle.map((key) => `${locate(key)}: ${key} has no effect on an outside agent.`));
    return seat;
  }

  private dropUnknownDelegates({ fields: { delegates = [] }, locate }: SeatFile): void {
    const known = [...this.all.keys(), ...this.broken.keys()].filter((name) => name !== 'lead');
    for (const pattern of delegates.filter((each) => !known.some((name) => allows([each], name)))) {
      this.problems.push(`${locate('delegates')}: "${oneLine(pattern, 40)}" is no seat that takes work, so it is left out. The seats are: ${known.join(', ')}.`);
      // The seat holds this same list, unless a later file replaced it.
      delegates.splice(delegates.indexOf(pattern), 1);
    }
  }
}

export const canWrite = (seat: Seat): boolean => allows(seat.tools, 'write_file') || allows(seat.tools, 'edit_file');

/**
 * Undefined when the seat's `shell` patterns cover every simple command in this one. Otherwise a reason for the model,
 * or `ask` when they cover what could be parsed but the command does more, such as redirecting into a file.
 */
export async function shellRefusal({ name, shell }: Seat, command: string): Promise<string | undefined> {
  if (!shell) return undefined;
  if (!shell.length) return `The ${name} seat may run no commands.`;
  const { segments, opaque } = readScript(await loadParser(), command);
  // A word with a space in it keeps its quotes, so that it cannot pass for two words.
  const lines = segments.map((words) => words.map(({ value }) => (/\s/.test(value) ? JSON.stringify(value) : value)).join(' '));
  const refused = lines.find((line) => !allows(shell, line) && !allows(shell, `${line} `));
  if (refused !== undefined) return `The ${name} seat may not run \`${oneLine(refused, 80)}\`. Each part of a command must match one of: ${shell.join(', ')}.`;
  return opaque ? 'ask' : undefined;
}
