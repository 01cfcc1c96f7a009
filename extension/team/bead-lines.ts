// The JSON Lines that `bd export` writes: one issue a line.
import fs from 'node:fs';
import * as z from 'zod';
import { isRecord, parseJsonc } from '../protocol/jsonc';
import { Problem } from '../protocol/problem';
import { bytesText } from '../protocol/wording';
import { ifPresent, readText } from '../store/files';

export const BEADS_LIMIT = 20_000_000;
export const MOST_BEADS = 10_000;

const Dependency = z.looseObject({ issue_id: z.string().nullish(), depends_on_id: z.string().min(1), type: z.string().nullish() });
export type Dependency = z.infer<typeof Dependency>;

const Bead = z.looseObject({
  id: z.string().regex(/\S/, 'It is blank'),
  title: z.string(),
  description: z.string().nullish(),
  status: z.string().nullish(),
  dependencies: z.array(Dependency).nullish(),
});
export type Bead = z.infer<typeof Bead>;

const keyword = (text?: string | null) => text?.normalize('NFKC').toLowerCase().match(/[\p{L}\p{N}]+/gu)?.join('_');

export const statusOf = ({ status }: Bead): string => keyword(status) ?? 'open';

/** Whether this dependency keeps the bead from being ready. */
export const gates = ({ issue_id, type }: Dependency, { id }: Bead): boolean => (issue_id || id) === id && (keyword(type) ?? 'blocks') === 'blocks';

/** The keys that `shape` knows are put in lower case, as bd reads them in any. */
function tidy(value: unknown, shape: object): unknown {
  if (!isRecord(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [Object.hasOwn(shape, key.trim().toLowerCase()) ? key.trim().toLowerCase() : key, item]));
}

const tooLarge = (source: string) => new Problem('usage', `${source}: it is larger than ${bytesText(BEADS_LIMIT)}. Export fewer issues.`);

/** A file that is too large is refused unread. A pipe has no size, and is left to `readBeads`. */
export function readBeadsFile(file: string): string {
  const stats = ifPresent(() => fs.statSync(file));
  if (!stats || stats.isDirectory()) throw new Problem('usage', `There is no file ${file}.`);
  if (stats.size > BEADS_LIMIT) throw tooLarge(file);
  return readText(file) ?? '';
}

/** Each issue whole, with its source and line, and a count of the records that are not issues. Throws a `Problem` at the first bad line. */
export function readBeads(text: string, source: string): { lines: { bead: Bead; at: string }[]; others: number } {
  if (Buffer.byteLength(text) > BEADS_LIMIT) throw tooLarge(source);
  const found = new Map<string, { bead: Bead; at: string }>();
  let others = 0;
  for (const [index, line] of text.split(/\r\n?|\n/).entries()) {
    const at = `${source}, line ${index + 1}`;
    const fault = (cause: string) => new Problem('usage', `${at}: ${cause}`);
    const json = line.trim().replace(/,$/, '');
    if (json.startsWith('#')) continue;
    if (/^(\[|\{$)/.test(json)) throw fault('beads files have one whole issue on each line, and no list around them. Use the output of `bd export`.');
    const { value } = parseJsonc(json, source, 'usage', index + 1);
    if (value === undefined) continue;
    const record = tidy(value, Bead.shape);
    if (!isRecord(record)) throw fault('each line must be an object with an id and a title.');
    if ((record._type ?? 'issue') !== 'issue') {
      others++;
      continue;
    }
    if (Array.isArray(record.dependencies)) record.dependencies = record.dependencies.map((dependency) => tidy(dependency, Dependency.shape));
    const issue = Bead.safeParse(record).error?.issues[0];
    if (issue) throw fault(`${issue.path.join('.')} is missing or wrong. ${issue.message}.`);
    // The record itself is kept, as parsing would reorder its keys.
    const bead = record as Bead;
    const earlier = found.get(bead.id);
    if (earlier) throw fault(`the id ${bead.id} is also used at ${earlier.at}. Keep one of the two.`);
    if (found.size === MOST_BEADS) throw fault(`there are more than ${MOST_BEADS} issues. Export fewer.`);
    found.set(bead.id, { bead, at });
  }
  return { lines: [...found.values()], others };
}
