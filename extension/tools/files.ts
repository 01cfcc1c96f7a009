import * as z from 'zod';
import { Problem } from '../protocol/problem';
import { clipLine } from './bounds';
import { FILE_LIMIT, openDocument } from './documents';
import { decode, encode, encodeLike } from './encoding';
import { IMAGE_LIMIT, imageType } from './images';
import { applyEdit, type Edit } from './matcher';
import { locateReadable, locateWritable } from './paths';
import { defineTool, RESULT_LIMIT } from './tool';

const LONGEST_LINE = 2000;
/** Bytes kept free for the line that says how to go on. */
const NOTE_ROOM = 100;

function page(content: string, offset: number, limit: number): string {
  const lines = content.split(/\r?\n/);
  if (lines.at(-1) === '') lines.pop();
  const first = Math.max(0, offset < 0 ? lines.length + offset : offset - 1);
  if (first >= lines.length) throw new Problem('usage', `Offset ${offset} is past the last line, which is ${lines.length}.`);
  const shown: string[] = [];
  let room = RESULT_LIMIT - NOTE_ROOM;
  for (const line of lines.slice(first, first + limit)) {
    const numbered = `${first + shown.length + 1}\t${clipLine(line, LONGEST_LINE)}`;
    room -= Buffer.byteLength(numbered) + 1;
    if (room < 0) break;
    shown.push(numbered);
  }
  const last = first + shown.length;
  if (last < lines.length) shown.push(`[Lines ${first + 1}-${last} of ${lines.length}. Go on with offset ${last + 1}.]`);
  return shown.join('\n');
}

export const readFile = defineTool({
  name: 'read_file',
  description: 'Read a file as numbered lines: `limit` lines from line `offset`. Shows images. All paths are relative to the repository root.',
  input: z.object({ path: z.string(), offset: z.number().optional(), limit: z.number().optional() }),
  concurrent: () => true,
  async run({ path, offset = 1, limit = 0 }, context) {
    const file = await locateReadable(await context.place(), path);
    const bytes = await (await openDocument(file, context.buffers)).read();
    const mediaType = imageType(bytes);
    if (mediaType) {
      if (bytes.length > IMAGE_LIMIT) throw new Problem('refused', `${file.name} is an image of ${bytes.length} bytes, over the limit of ${IMAGE_LIMIT / 1e6} MB. Read a smaller copy.`);
      return { text: `${file.name} is an image (${mediaType}, ${bytes.length} bytes).`, image: { mediaType, base64: bytes.toString('base64') } };
    }
    const text = decode(bytes);
    if (!text) return `${file.name} is a binary file of ${bytes.length} bytes.`;
    if (text.content === '') return `${file.name} is empty.`;
    return page(text.content, Math.trunc(offset), limit >= 1 ? Math.trunc(limit) : Infinity);
  },
});

export const writeFile = defineTool({
  name: 'write_file',
  description: 'Create or overwrite a file, making its folders.',
  input: z.object({ path: z.string(), content: z.string() }),
  writes: true,
  concurrent: () => false,
  async run({ path, content }, context) {
    if (path.endsWith('/')) throw new Problem('usage', `${path} names a folder. Give the path of a file; its folders are made for you.`);
    const file = await locateWritable(await context.place(), path);
    return context.change(file.name, async () => {
      const document = await openDocument(file, context.buffers);
      const previous = document.size && document.size <= FILE_LIMIT ? decode(await document.read()) : undefined;
      await document.write(previous ? encodeLike(previous, content) : Buffer.from(content));
      return `${document.size === undefined ? 'Created' : 'Overwrote'} ${file.name}.`;
    });
  },
});

function whyNot(edit: Exclude<Edit, { is: 'edited' }>, name: string): string {
  if (edit.is === 'absent') {
    const nearest = edit.nearest ? ` The nearest is line ${edit.nearest.line}:\n${clipLine(edit.nearest.text, 300)}` : '';
    return `\`old\` is not in ${name}. Copy it from the file, without line numbers.${nearest}`;
  }
  const lines = [...new Set(edit.lines)];
  const where = `${lines.length > 1 ? 'lines' : 'line'} ${lines.slice(0, 10).join(', ')}${lines.length > 10 ? ', …' : ''}`;
  const remedy = edit.reindented ? 'copy the indentation exactly' : 'set `all`';
  return `\`old\` matches ${edit.lines.length} times in ${name}, at ${where}. Include more of the lines around it, or ${remedy}.`;
}

export const editFile = defineTool({
  name: 'edit_file',
  description: 'Replace the exact text `old` (no line numbers) with `new`. It must match once, unless `all` is set.',
  input: z.object({ path: z.string(), old: z.string(), new: z.string(), all: z.boolean().optional() }),
  writes: true,
  concurrent: () => false,
  async run(input, context) {
    if (input.old === '') throw new Problem('usage', '`old` is empty. Quote the text to replace, or use write_file.');
    if (input.old === input.new) throw new Problem('usage', '`old` and `new` are the same, so there is nothing to change.');
    const file = await locateWritable(await context.place(), input.path);
    return context.change(file.name, async () => {
      const document = await openDocument(file, context.buffers);
      const text = decode(await document.read());
      if (!text) throw new Problem('refused', `${file.name} is a binary file and cannot be edited.`);
      const edit = applyEdit(text.content, input.old, input.new, input.all);
      if (edit.is !== 'edited') throw new Problem('failed', whyNot(edit, file.name));
      const bytes = encode({ ...text, content: edit.content });
      context.begin();
      await document.write(bytes);
      const where = edit.count > 1 ? `in ${edit.count} places` : `at line ${edit.line}`;
      return `Edited ${file.name} ${where}${edit.reindented ? ", keeping the file's indentation" : ''}.`;
    });
  },
});
