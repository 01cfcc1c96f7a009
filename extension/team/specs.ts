// Turns what a model sent to `task` into specs: repairs what is safe to repair, and refuses the rest with a reason.
import picomatch from 'picomatch';
import * as z from 'zod';
import { canWrite, type Seat } from '../agent/seats';
import type { Spec } from '../protocol/jobs';
import { Problem } from '../protocol/problem';
import { oneLine } from '../protocol/wording';
import { requireSimpleGlob } from '../system/patterns';

const DESCRIPTION_LIMIT = 60;

/** Models sometimes send an array as a JSON string, or its only item without the array. */
function asArray(value: unknown): unknown {
  if (typeof value !== 'string' || !/^\s*\[\s*["{\]]/.test(value)) return value === undefined || Array.isArray(value) ? value : [value];
  try {
    return JSON.parse(value, (_, item: unknown) => item ?? undefined);
  } catch {
    return value;
  }
}

export const listOf = <T extends z.ZodType>(item: T) => z.preprocess(asArray, z.array(item));

export const Requested = z.object({
  label: z.string().describe('Short name'),
  prompt: z.string(),
  description: z.string().optional().describe('A few words for the user'),
  seat: z.string().optional(),
  readOnly: z.boolean().optional(),
  files: listOf(z.string()).optional().describe('Globs that it may change'),
  dependsOn: listOf(z.string()).optional().describe('Labels whose work it starts from'),
  verify: z.string().optional().describe('Command that must pass on its work'),
  review: z.boolean().optional().describe('Have it reviewed before it lands'),
  budgetTokens: z.number().optional(),
  fork: z.boolean().optional().describe('Give it this conversation'),
});

/** Only the user, in editing a plan, names a model. */
export type Requested = z.infer<typeof Requested> & { model?: string };

export interface Rules {
  /** Those that the parent may delegate to. */
  seats: Seat[];
  modelOf(seat: Seat, wanted?: string): string;
  maxSubagents: number;
  /** Why no child may write, if that is so. */
  noWriting?: string;
  /** The parent's earlier jobs that nothing has replaced. */
  earlier: { spec: Spec; live: boolean }[];
  /** Jobs whose child said that they were not its kind of work. */
  misfits: Spec[];
}

export const slug = (text: string): string =>
  text.normalize('NFKC').toLowerCase().replace(/[^\p{L}\p{N}_]+/gu, '-').replace(/^-+/, '').slice(0, 40).replace(/-+$/, '');

const refuse = (reason: string) => new Problem('refused', `Nothing was started. ${reason}`);

export function planSpecs(requested: Requested[], rules: Rules): { specs: Spec[]; notes: string[] } {
  if (!requested.length) throw refuse('`subagents` is empty. Give at least one {label, prompt}.');
  if (requested.length > rules.maxSubagents) {
    throw refuse(`You asked for ${requested.length} children, and maxSubagents allows ${rules.maxSubagents} in one call. Merge some, or send the rest afterwards.`);
  }
  const notes: string[] = [];
  const wanted = requested.map(({ label }) => slug(label) || 'job');
  const labels: string[] = [];
  for (const [index, name] of wanted.entries()) {
    let label = name;
    for (let n = 2; label === 'lead' || labels.includes(label) || (label !== name && wanted.includes(label)); n++) label = `${name}-${n}`;
    if (label !== requested[index]?.label) notes.push(`The label "${oneLine(requested[index]?.label ?? '', 60)}" became "${label}".`);
    labels.push(label);
  }
  const specs = requested.map((request, index) => specOf(request, labels[index] as string, rules, notes));

  const known = new Map([...rules.earlier.map(({ spec }) => spec), ...specs].map((spec) => [spec.label, spec]));
  for (const spec of specs) {
    if (rules.earlier.some((job) => job.live && job.spec.label === spec.label)) throw refuse(`"${spec.label}" is still running. Use another label.`);
    for (const label of spec.dependsOn) {
      if (wanted.indexOf(label) !== wanted.lastIndexOf(label)) throw refuse(`"${spec.label}" depends on "${label}", which names several children. Give each its own label.`);
      if (!known.has(label)) throw refuse(`"${spec.label}" depends on "${label}", which is no label. The labels are: ${[...known.keys()].join(', ')}.`);
    }
  }
  const ancestors = ancestry(specs);
  const writers = [...specs, ...rules.earlier.filter(({ live }) => live).map(({ spec }) => spec)].filter(({ readOnly }) => !readOnly);
  for (const [index, a] of writers.entries()) {
    for (const b of specs.includes(a) ? writers.slice(index + 1) : []) {
      const shared = ancestors.get(a.label)?.has(b.label) || ancestors.get(b.label)?.has(a.label) ? undefined : overlap(a.files, b.files);
      if (shared) throw refuse(`The files of "${a.label}" and "${b.label}" overlap at ${shared}. Give it to one of them, or order them with dependsOn.`);
    }
  }
  return { specs, notes };
}

function specOf(request: Requested, label: string, rules: Rules, notes: string[]): Spec {
  const { seats, noWriting } = rules;
  if (!request.prompt.trim()) throw refuse(`"${label}" has an empty prompt. A child sees nothing else, so say what it is to do.`);
  const named = (name?: string) => seats.find((seat) => seat.name === name);
  const asked = request.seat?.trim().toLowerCase();
  const seat = asked ? named(asked) : (named(request.readOnly ? 'explorer' : 'builder') ?? (request.readOnly || noWriting ? seats[0] : undefined));
  if (!seat) throw refuse(`"${label}" asks for the seat "${oneLine(asked || 'builder', 40)}". You can use: ${seats.map(({ name }) => name).join(', ')}.`);
  const same = (a: string, b: string) => a.trim().replace(/\s+/g, ' ') === b.trim().replace(/\s+/g, ' ');
  if (rules.misfits.some((misfit) => misfit.seat === seat.name && same(misfit.prompt, request.prompt))) {
    throw refuse(`REROUTE-NOT-RETRY: a ${seat.name} has said that "${label}" is not its kind of work. Give it to another seat.`);
  }
  const writes = canWrite(seat) && !request.readOnly;
  if (noWriting && writes) notes.push(`"${label}" was made read-only, as ${noWriting}.`);
  if (request.verify?.trim() && (!writes || noWriting)) notes.push(`The verify of "${label}" is not run, as it changes nothing.`);
  if (request.budgetTokens !== undefined && request.budgetTokens <= 0) throw refuse(`The budgetTokens of "${label}" must be above 0, or left out.`);
  const description = request.description?.trim() || request.prompt;
  if (description !== request.prompt && description.length > DESCRIPTION_LIMIT) notes.push(`The description of "${label}" was shortened.`);
  const files = (request.files ?? []).map((glob) => glob.trim().replace(/^(\.\/)+/, '').replace(/\/+$/, '')).filter(Boolean);
  files.forEach(requireSimpleGlob);
  const outside = files.find((glob) => /^([A-Za-z]:)?[\\/]|(^|\/)\.\.(\/|$)/.test(glob));
  if (outside) throw refuse(`The files of "${label}" must be relative to the repository's root, and ${outside} is not.`);
  return {
    label, files,
    seat: seat.name,
    model: rules.modelOf(seat, request.model),
    review: request.review,
    fork: request.fork,
    description: oneLine(description, DESCRIPTION_LIMIT),
    prompt: request.prompt,
    readOnly: !writes || !!noWriting,
    dependsOn: [...new Set((request.dependsOn ?? []).map(slug).filter(Boolean))],
    verify: request.verify?.trim() || undefined,
    budgetTokens: request.budgetTokens,
  };
}

/** Each label with everything that it depends on, directly or not. Refuses a cycle. */
function ancestry(specs: Spec[]): Map<string, Set<string>> {
  const found = new Map<string, Set<string>>();
  const visit = (label: string, trail: string[]): Set<string> => {
    if (trail.includes(label)) throw refuse(`dependsOn has a cycle: ${[...trail.slice(trail.indexOf(label)), label].join(' → ')}.`);
    const direct = specs.find((spec) => spec.label === label)?.dependsOn ?? [];
    const all = found.get(label) ?? new Set(direct.flatMap((other) => [other, ...visit(other, [...trail, label])]));
    found.set(label, all);
    return all;
  };
  for (const { label } of specs) visit(label, []);
  return found;
}

/** Whether a path is within a job's `files`. A folder stands for everything in it, and a name such as `app/[id].ts` for itself. */
export function scopeOf(globs: string[]): (path: string) => boolean {
  const wanted = globs.filter((glob) => !glob.startsWith('!'));
  const matcher = (list: string[]) => {
    const matches = picomatch(list.flatMap((glob) => [glob, `${glob}/**`]), { dot: true });
    return (path: string) => list.some((glob) => glob === '.' || path === glob || path.startsWith(`${glob.replace(/\/\*\*$/, '')}/`)) || matches(path);
  };
  const [included, excluded] = [matcher(wanted), matcher(globs.filter((glob) => glob.startsWith('!')).map((glob) => glob.slice(1)))];
  return (path) => (!wanted.length || included(path)) && !excluded(path);
}

/** A glob of one list that the other plainly covers. Two patterns that might merely meet do not count. */
function overlap(a: string[], b: string[]): string | undefined {
  const covered = (globs: string[], other: string[]) => {
    const within = scopeOf(other);
    return other.length ? globs.find((glob) => !glob.startsWith('!') && within(glob.replaceAll('**', '\u0001/\u0001').replaceAll('*', '\u0001'))) : undefined;
  };
  return a.find((glob) => !glob.startsWith('!') && b.includes(glob)) ?? covered(a, b) ?? covered(b, a);
}
