// Team specs, as people, models and oh-my-opencode write them. Fields that mean nothing here are ignored.
import path from 'node:path';
import type { Seats } from '../agent/seats';
import { isRecord, type Jsonc, type Keys, parseJsonc } from '../protocol/jsonc';
import { messageOf, Problem } from '../protocol/problem';
import { oneLine } from '../protocol/wording';
import { entriesOf, entryNamed, faultOf, type Folders, readDefinition } from '../system/definitions';
import { slug } from './specs';

export const MOST_MEMBERS = 8;
const OMO_BUILDERS = ['sisyphus', 'sisyphus-junior', 'atlas', 'hephaestus'];
const EXAMPLE = '{"name": "docs", "members": [{"name": "api", "category": "writing", "prompt": "Document the API."}]}';

export interface TeamMember {
  name: string;
  seat: string;
  category?: string;
  /** Empty if it has none. */
  prompt: string;
  description: string;
}

export interface TeamSpec {
  name: string;
  description: string;
  /** The seat that leads when the user starts the team. */
  lead?: string;
  /** What the spec tells its lead, where it writes the lead as a member. */
  leadPrompt?: string;
  concurrent?: number;
  members: TeamMember[];
  source: string;
}

/** One object of a spec. Keys match in any letter case, with or without `_` and `-`, and null counts as absent. */
class Fields {
  constructor(private readonly values: Record<string, unknown>, private readonly keys: Keys, private readonly locate: Jsonc['locate']) {}

  private keyOf(names: string[]): string | undefined {
    const present = Object.keys(this.values).filter((key) => (this.values[key] ?? '') !== '');
    return names.flatMap((name) => present.filter((key) => key.toLowerCase().replace(/[\s_-]/g, '') === name))[0];
  }

  /** The value under the first of these names that has one. */
  value(...names: string[]): unknown {
    const key = this.keyOf(names);
    return key === undefined ? undefined : this.values[key];
  }

  /** A list of strings is joined by lines. */
  text(...names: string[]): string {
    const parts = [this.value(...names) ?? []].flat();
    if (!parts.every((part) => typeof part === 'string' || typeof part === 'number')) throw this.fault(`${this.keyOf(names)} must be text.`, ...names);
    return parts.join('\n').trim();
  }

  /** The object under a name, or at an index of the list there. A bare string names a seat. */
  member(value: unknown, name: string, index?: number): Fields {
    const keys = [...this.keys, this.keyOf([name]) ?? name, ...(index === undefined ? [] : [index])];
    const fields = new Fields(isRecord(value) ? value : { seat: value, name: value }, keys, this.locate);
    if (!isRecord(value) && typeof value !== 'string') throw fields.fault(`a member must be an object, as in ${EXAMPLE}.`);
    return fields;
  }

  fault(cause: string, ...names: string[]): Problem {
    const key = this.keyOf(names);
    const index = this.keys.at(-1);
    return new Problem('usage', `${this.locate(key ? [...this.keys, key] : this.keys)}: ${typeof index === 'number' ? `member ${index + 1}: ` : ''}${cause}`);
  }
}

/** Takes an object or its JSON. Throws a `Problem` that says what to change. */
export function parseTeamSpec(value: unknown, seats: Seats, source: string): TeamSpec {
  return specOf(typeof value === 'string' ? parseJsonc(value, source, 'usage') : { value, locate: () => source }, seats, source);
}

function specOf({ value, locate }: Jsonc, seats: Seats, source: string): TeamSpec {
  if (!isRecord(value)) throw new Problem('usage', `${locate([])}: a team must be an object, such as ${EXAMPLE}.`);
  const spec = new Fields(value, [], locate);
  const written = spec.value('members');
  const list = typeof written === 'string' && /^\s*\[/.test(written) ? parseJsonc(written, `${source} (members)`, 'usage').value : written;
  if (!Array.isArray(list) || !list.length) throw spec.fault(`a team needs a list of 1 to ${MOST_MEMBERS} members, as in ${EXAMPLE}.`, 'members');
  const listed = list.map((member, index) => spec.member(member, 'members', index));
  const { entry, ...lead } = leadOf(spec, listed, seats);
  // A lead with nobody to lead is the team's only worker.
  const workers = listed.length > 1 ? listed.filter((member) => member !== entry) : listed;
  if (workers.length > MOST_MEMBERS) throw spec.fault(`there are ${workers.length} members, and a team may have ${MOST_MEMBERS}. Merge some roles.`, 'members');

  const atOnce = spec.text('concurrent', 'maxconcurrent');
  const concurrent = Number(atOnce);
  if (atOnce && !(Number.isInteger(concurrent) && concurrent >= 1 && concurrent <= MOST_MEMBERS)) {
    throw spec.fault(`concurrent must be a whole number from 1 to ${MOST_MEMBERS}.`, 'concurrent', 'maxconcurrent');
  }
  return {
    name: slug(spec.text('name', 'teamname')) || 'team',
    description: oneLine(spec.text('description'), 300),
    ...lead,
    ...(atOnce && { concurrent }),
    members: withUniqueNames(workers.map((member) => memberOf(member, seats))),
    source,
  };
}

/** The lead is a seat's name or a member: under `lead`, named by `leadAgentId`, or marked `isLead`. */
function leadOf(spec: Fields, listed: Fields[], seats: Seats): Pick<TeamSpec, 'lead' | 'leadPrompt'> & { entry?: Fields } {
  const written = spec.value('lead');
  const named = (name: string) => listed.find((member) => name && slug(member.text('name')) === slug(name));
  const own = isRecord(written) ? spec.member(written, 'lead') : undefined;
  const name = own ? own.text('name') || 'lead' : spec.text('lead');
  const id = spec.text('leadagentid');
  const seatNamed = own ? undefined : seats.find(name.toLowerCase());
  const entry = named(id) ?? (seatNamed && seatNamed.name !== 'lead' ? undefined : named(name)) ?? listed.find((member) => member.value('islead') === true);
  if (id && !entry && !own && slug(id) !== 'lead') throw spec.fault(`leadAgentId is "${oneLine(id, 40)}", which is no member's name.`, 'leadagentid');

  const fields = own ?? entry;
  const wanted = seatNamed?.name ?? (fields ? fields.text('subagenttype', 'seat') : name);
  const lead = wanted && seatOf(wanted, seats, (cause) => (fields ?? spec).fault(cause, 'lead', 'subagenttype', 'seat'));
  const leadPrompt = fields?.text('prompt', 'systemprompt');
  // oh-my-opencode's builders also lead, which here is the lead seat's job.
  return { entry, ...(lead && (seatNamed || lead !== 'builder') && { lead }), ...(leadPrompt && { leadPrompt }) };
}

function seatOf(written: string, seats: Seats, fault: (cause: string) => Problem): string {
  const name = written.toLowerCase();
  try {
    return (seats.find(name) ?? seats.get(OMO_BUILDERS.includes(slug(name)) ? 'builder' : name)).name;
  } catch (error) {
    throw fault(`${messageOf(error)} Use one that is available or a category, or hand that work to \`task\` instead.`);
  }
}

function memberOf(member: Fields, seats: Seats): TeamMember {
  if (member.value('members') !== undefined) throw member.fault('teams cannot be nested. List every member in the one team.', 'members');
  const kind = slug(member.text('kind')).replace('_', '-');
  const bySeat = ['subagent-type', 'subagenttype', 'seat'].includes(kind);
  const named = member.text('subagenttype', 'seat');
  if (bySeat && !named) throw member.fault('its kind is subagent_type, so it needs a subagent_type that names a seat.', 'kind');
  const category = slug(member.text('category')) || (bySeat || named || kind === 'category' ? '' : kind);
  const [role, about] = [member.text('role'), member.text('description')];
  const duties = ['capabilities', 'responsibilities'].map((key) => member.text(key).replaceAll('\n', ', '));
  const prompt = member.text('prompt', 'systemprompt') || [role && `Your role: ${role}`, about, ...duties].filter(Boolean).join('\n');
  if (!named && !category && !prompt) throw member.fault('it needs a subagent_type (a seat), a category, or a prompt or role that says what it does.');

  const seat = seatOf(named || 'builder', seats, (cause) => member.fault(cause, 'subagenttype', 'seat'));
  if (seat === 'lead') throw member.fault('a member cannot take the lead seat. Use builder.', 'subagenttype', 'seat');
  const written = member.text('name');
  if (written === '*' || slug(written) === 'lead') throw member.fault(`a member cannot be named "${oneLine(written, 40)}", as mail uses that address. Choose another name.`, 'name');
  const name = [written, role, category, named].map(slug).find((each) => each && each !== 'lead') ?? 'worker';
  return { name, seat, ...(category && { category }), prompt, description: oneLine(about || role || prompt || seats.get(seat).description, 60) };
}

function withUniqueNames(members: TeamMember[]): TeamMember[] {
  const taken = new Set(members.map(({ name }) => name));
  return members.map((member, index) => {
    if (members.findIndex(({ name }) => name === member.name) === index) return member;
    let name = member.name;
    // Short enough that slugging it again, as mail does with an address, keeps the number.
    for (let n = 2; taken.has(name); n++) name = slug(`${member.name.slice(0, 36)}-${n}`);
    taken.add(name);
    return { ...member, name };
  });
}

/**
 * The declared teams, each named by its file. The repository's replace the user's, and those replace oh-my-opencode's.
 * A broken file hides the teams that it would replace; `broken` says why, by name.
 */
export function loadTeams({ root, userHome }: Folders, seats: Seats): { teams: TeamSpec[]; problems: string[]; broken: Map<string, string> } {
  const problems: string[] = [];
  const files = new Map<string, { file: string; boundary?: string }>();
  const omo = path.join(userHome, '.omo', 'teams');
  for (const entry of entriesOf(omo, undefined, problems)) {
    const file = entryNamed(path.join(omo, entry), 'config.json', undefined, problems);
    if (file) files.set(slug(entry) || 'team', { file });
  }
  for (const [base, boundary] of [[userHome], [root, root]] as [string, string?][]) {
    const folder = path.join(base, '.fanout', 'teams');
    for (const entry of entriesOf(folder, boundary, problems)) {
      const name = /^(.*)\.jsonc?$/i.exec(entry)?.[1];
      if (name) files.set(slug(name) || 'team', { file: path.join(folder, entry), boundary });
    }
  }
  const teams: TeamSpec[] = [];
  const broken = new Map<string, string>();
  for (const [name, { file, boundary }] of files) {
    try {
      teams.push({ ...parseTeamSpec(readDefinition(file, boundary), seats, file), name });
    } catch (error) {
      broken.set(name, faultOf(file, error));
    }
  }
  return { teams: teams.sort((a, b) => a.name.localeCompare(b.name)), problems: [...problems, ...broken.values()], broken };
}
