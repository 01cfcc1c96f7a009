// Git objects on their way to a worker. Only trees are ever named, so no commit and no history is among them.
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { deflateSync } from 'node:zlib';
import { toText } from '../git/git';
import type { Shadow } from '../git/shadow';
import { Problem } from '../protocol/problem';
import { bytesText, listText } from '../protocol/wording';
import { newId, OBJECTS_LIMIT } from './wire';

/** As git's `transfer.unpackLimit`: a pack for each small change would slow every later look-up. */
const MOST_LOOSE = 100;

const MOST_BY_HAND = 32;

const revisions = (trees: string[], known: string[]) => [...trees, ...known.map((tree) => `^${tree}`), ''].join('\n');

const PACK = ['pack-objects', '--quiet', '--stdout', '--window=0', '--compression=1'];

/** A pack of a few small loose objects, as gitformat-pack(5) describes it. It spares most results a process. */
function packLoose(shadow: Shadow, ids: string[]): Buffer | undefined {
  if (ids.length > MOST_BY_HAND) return undefined;
  const header = Buffer.from('PACK\0\0\0\x02\0\0\0\0', 'latin1');
  header.writeUInt32BE(ids.length, 8);
  const parts: Buffer[] = [header];
  for (const id of ids) {
    const object = shadow.loose(id);
    if (!object) return undefined;
    const lead = [((object.type === 'tree' ? 2 : 3) << 4) | (object.body.length & 15)];
    for (let rest = object.body.length >> 4; rest; rest >>= 7) lead.push(rest & 127);
    parts.push(Buffer.from(lead.map((byte, index) => (index < lead.length - 1 ? byte | 128 : byte))), deflateSync(object.body, { level: 1 }));
  }
  const bytes = Buffer.concat(parts);
  return Buffer.concat([bytes, createHash(shadow.checkout.objectFormat).update(bytes).digest()]);
}

/** The project's files cannot go to a worker until the user takes the `advice`. */
export class Withheld extends Problem {
  constructor(reason: string, readonly advice: string) {
    super('refused', reason);
  }
}

const tooLarge = (limit: number) => new Withheld(`the files to send are over ${bytesText(limit)}, compressed`, 'Have git ignore large files that commands do not need.');

/** It goes by what would be sent, since a tree may be older than the user's ignore rules. */
async function withholdDotenv(shadow: Shadow, input: string, isDotenv: (file: string) => boolean): Promise<void> {
  const lines = (await shadow.git.text(['rev-list', '--objects', '--filter=object:type=blob', '--stdin'], { input })).split('\n');
  const files = lines.map((line) => line.slice(line.indexOf(' ') + 1)).filter(isDotenv);
  if (!files.length) return;
  const tracked = (await shadow.checkout.git.paths(['ls-files', '-z', '--recurse-submodules', '--', ...files.map((file) => `:(literal)${file}`)])).map(toText);
  const untracked = files.filter((file) => !tracked.includes(file));
  if (untracked.length) throw new Withheld(`${listText(untracked, 3)} may hold secrets, and would be sent`, 'Have git ignore a dotenv file, or track one that holds no secret.');
}

/** What `trees` hold and those that the worker `has` do not. */
export async function packMissing(shadow: Shadow, trees: string[], has: string[], isDotenv: (file: string) => boolean, limit = OBJECTS_LIMIT): Promise<Buffer> {
  const found = has.length ? await shadow.git.text(['cat-file', '--batch-check'], { input: revisions(has, []) }) : '';
  const known = has.filter((id) => found.includes(`${id} tree `));
  // A whole tree is measured before it is held in memory.
  if (!known.length && Number(await shadow.git.text(['rev-list', '--objects', '--disk-usage', ...trees])) > limit) throw tooLarge(limit);
  const input = revisions(trees, known);
  const [bytes] = await Promise.all([shadow.git.run([...PACK, '--revs'], { input }), withholdDotenv(shadow, input, isDotenv)]);
  if (bytes.length > limit) throw tooLarge(limit);
  return bytes;
}

/** Git refuses malformed objects, and a tree that names an object which is neither in the pack nor here. */
export async function unpack(shadow: Shadow, bytes: Buffer): Promise<void> {
  fs.mkdirSync(path.join(shadow.folder, 'objects', 'pack'), { recursive: true });
  await shadow.git.run(bytes.readUInt32BE(8) < MOST_LOOSE ? ['unpack-objects', '-q', '--strict'] : ['index-pack', '--stdin', '--strict'], { input: bytes });
}

/** Rejects unless these objects pass git's strict checks. */
export async function fsck(shadow: Shadow, objects: string[]): Promise<void> {
  const input = packLoose(shadow, objects) ?? (await shadow.git.run(PACK, { input: revisions(objects, []) }));
  const file = path.join(shadow.folder, `fsck-${newId()}`);
  try {
    await shadow.git.run(['index-pack', '--stdin', '--strict', '--no-rev-index', `${file}.pack`], { input });
  } finally {
    for (const ending of ['pack', 'idx']) fs.rmSync(`${file}.${ending}`, { force: true });
  }
}
