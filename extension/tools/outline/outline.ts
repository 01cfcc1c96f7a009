import { extname } from 'node:path';
import * as z from 'zod';
import { Problem } from '../../protocol/problem';
import { clip } from '../bounds';
import { openDocument } from '../documents';
import { decode } from '../encoding';
import { locateReadable } from '../paths';
import { defineTool, RESULT_LIMIT } from '../tool';
import languages from './languages.json';
import type { SourceSymbol } from './symbols';

/** Bytes of source. Parsing blocks the host, and a larger file is generated anyway. */
const SOURCE_LIMIT = 1_000_000;
const ROOM = RESULT_LIMIT - 200;

const lineOf = ({ depth, firstLine, lastLine, heading }: SourceSymbol): string =>
  `${'  '.repeat(depth)}${firstLine}${lastLine > firstLine ? `-${lastLine}` : ''} ${heading}`;

/** Leaves out the innermost levels before it cuts anything else. */
function fit(symbols: SourceSymbol[]): string {
  let text = symbols.map(lineOf).join('\n');
  let note = '';
  for (let depth = 3; depth >= 0 && Buffer.byteLength(text) > ROOM; depth--) {
    const outer = symbols.filter((symbol) => symbol.depth <= depth);
    text = outer.map(lineOf).join('\n');
    if (outer.length < symbols.length) note = `\n[${symbols.length - outer.length} nested symbols are left out.]`;
  }
  return clip(text, ROOM) + note;
}

export const outline = defineTool({
  name: 'outline',
  description: "List a source file's classes, functions and other symbols with their lines. Cheaper than reading it.",
  input: z.object({ path: z.string() }),
  concurrent: () => true,
  async run({ path }, context) {
    const file = await locateReadable(await context.place(), path);
    const bytes = await (await openDocument(file, context.buffers)).read();
    const language = languages.find(({ extensions }) => extensions.includes(extname(file.name).toLowerCase()));
    if (!language) throw new Problem('usage', `outline reads only ${languages.map(({ title }) => title).join(', ')}. Use grep or read_file for ${file.name}.`);
    if (bytes.length > SOURCE_LIMIT) throw new Problem('refused', `${file.name} has ${bytes.length} bytes, over outline's limit of ${SOURCE_LIMIT / 1e6} MB. Use grep.`);
    const text = decode(bytes);
    if (!text) throw new Problem('refused', `${file.name} is a binary file.`);
    const { symbolsIn } = await import('./symbols');
    const { symbols, faulty } = await symbolsIn(text.content, language.grammar);
    return (fit(symbols) || `${file.name} declares no symbols.`) + (faulty ? '\n[Part of the file did not parse, so symbols may be missing.]' : '');
  },
});
