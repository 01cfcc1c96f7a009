// A command's resulting tree on its way home. It travels as the files that differ, from which home builds the tree
// itself and compares ids: no tree object of a worker's is ever read. A few edits go to a worker in the same way.
import fs from 'node:fs';
import * as z from 'zod';
import { isWithin, onDisk, type RawPath, toText } from '../git/git';
import { type Edit, overlay } from '../git/overlay';
import type { Shadow } from '../git/shadow';
import type { Change, Entry } from '../git/trees';
import { CheckoutWriter } from '../git/write';
import { messageOf, Problem } from '../protocol/problem';
import { bytesText, oneLine } from '../protocol/wording';
import { pause } from '../system/pace';
import { namesGit } from '../tools/paths';
import { compare } from './compare';
import { fsck } from './packs';
import { decode, RESULT_BYTES_LIMIT } from './wire';

const MOST_FILES = 20_000;
const MOST_FOLDERS = 100;

/** A line of JSON, which the bodies follow in its order. An entry with no `file` is a deletion. */
const Manifest = z.array(z.object({
  path: z.string().max(4096),
  file: z.object({ mode: z.enum(['100644', '100755', '120000']), bytes: z.int().min(0) }).optional(),
})).max(MOST_FILES);

const refusal = (why: string) => new Problem('refused', why);
const shown = (raw: RawPath) => JSON.stringify(oneLine(toText(raw), 100));
const tooLarge = () => refusal(`it changed more than ${bytesText(RESULT_BYTES_LIMIT)} or ${MOST_FILES} files`);

/** Whether the path stays inside a tree and out of git's folders, on every file system. */
function isPlain(raw: RawPath): boolean {
  if (raw.split('/').length > MOST_FOLDERS || /[^\x01-\xff]/.test(raw) || (process.platform === 'win32' && /[\\:]/.test(raw))) return false; // eslint-disable-line no-control-regex -- one character a byte, and no NUL
  return raw.split('/').every((part) => part && !part.split('\\').some((piece) => /^\.\.? *$/.test(piece))) && !namesGit(toText(raw));
}

/** In trees that were built here, all that is left for git to object to is a file of its own, such as `.gitmodules`, in any spelling. */
const concernsFsck = ({ raw, after }: Change): boolean => !!after && /\.git|[^\w ./-]/i.test(raw);

/** `root` holds `after`. Past `limit` bytes it rejects. */
export async function encodeResult(shadow: Shadow, root: string, before: string, after: string, limit = RESULT_BYTES_LIMIT): Promise<Buffer> {
  const { changes } = await compare(shadow, before, after);
  const written = changes.filter((change) => change.after);
  if (changes.length > MOST_FILES || written.reduce((sum, { raw }) => sum + fs.lstatSync(onDisk(root, raw)).size, 0) > limit) throw tooLarge();
  const blobs = await shadow.read(written.map((change) => (change.after as Entry).id));
  const bodyOf = ({ id }: Entry) => blobs.get(id) as Buffer;
  const manifest = changes.map(({ raw, after: entry }) => ({ path: raw, file: entry && { mode: entry.mode, bytes: bodyOf(entry).length } }));
  const bytes = Buffer.concat([Buffer.from(`${JSON.stringify(manifest)}\n`), ...written.map((change) => bodyOf(change.after as Entry))]);
  if (bytes.length > limit) throw tooLarge();
  return bytes;
}

/** The changes from `before` to the `claimed` tree, if the bytes lead there and it is fit to write. Nothing may lie in or replace `supplies`. */
export async function validateResult(shadow: Shadow, bytes: Buffer, before: string, claimed: string, supplies: string[]): Promise<Change[]> {
  if (bytes.length > RESULT_BYTES_LIMIT) throw tooLarge();
  let position = bytes.indexOf(10) + 1;
  const manifest = decode(Manifest, bytes.toString('utf8', 0, position));
  if (!manifest) throw refusal('it lists something other than files and links');
  if (manifest.reduce((sum, { file }) => sum + (file?.bytes ?? 0), position) !== bytes.length) throw refusal('its files are not the size that it lists');
  const guarded = supplies.map((supply) => supply.toLowerCase());
  for (const { path } of manifest) {
    const name = toText(path).toLowerCase();
    if (!isPlain(path)) throw refusal(`it names the path ${shown(path)}`);
    if (guarded.some((supply) => isWithin(name, supply) || isWithin(supply, name))) throw refusal(`it would replace ${shown(path)}, which git ignores`);
  }

  const edits: Edit[] = [];
  for (const { path, file } of manifest) {
    edits.push({ raw: path, after: file && { mode: file.mode, id: await shadow.storeFile(bytes.subarray(position, (position += file.bytes))) } });
    await pause();
  }
  if ((await overlay(shadow, before, edits)) !== claimed) throw refusal('its files do not make the tree that it names');
  const { changes, objects } = await compare(shadow, before, claimed);
  if (changes.some(concernsFsck)) await fsck(shadow, objects).catch((error: unknown) => Promise.reject(refusal(oneLine(messageOf(error), 200))));
  return changes;
}

/** All or nothing. It never writes through a link, or over a file that the tree before the changes does not hold. */
export async function writeChanges(shadow: Shadow, root: string, changes: Change[]): Promise<void> {
  const odd = changes.find(({ raw }) => !isPlain(raw));
  if (odd) throw refusal(`it names the path ${shown(odd.raw)}`);
  const blocked = changes.length ? await new CheckoutWriter(shadow, changes, undefined, root).write() : undefined;
  if (blocked !== undefined) throw refusal(`a link, an ignored file or a later edit is in the way of ${shown(blocked)}`);
}
