import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import fc from 'fast-check';
import { afterAll, expect, it } from 'vitest';
import { Secrets } from '../../../extension/team/secrets';
import { seeded } from '../../support/seeds';

const root = fs.mkdtempSync(path.join(os.tmpdir(), 'fanout-test-'));
afterAll(() => fs.rmSync(root, { recursive: true }));

async function hide(env, text) {
  fs.rmSync(path.join(root, '.env'), { force: true });
  fs.writeFileSync(path.join(root, '.env'), env);
  return (await Secrets.find({ root, commonFolder: root, untrackedNamed: async () => ['.env'] })).hide(text);
}

const valueOf = (minLength) => fc.string({ unit: fc.constantFrom(...'xyzQ01.*+?()[{|^/='), minLength, maxLength: 30 }).map((text) => `Q${text}`);
const assignment = fc.record({
  lead: fc.constantFrom('', 'export ', '  ', '# ', '#'),
  name: fc.constantFrom('API_KEY', 'db_password', 'app.SECRET'),
  equals: fc.constantFrom('=', ' = ', '   =\t', ': '),
  quote: fc.constantFrom('', '"', "'", '`'),
  value: valueOf(1),
  rest: fc.constantFrom('', '  ', ' # a remark'),
});
const saved = {
  utf8: (text) => text,
  bom: (text) => `\ufeff${text}`,
  latin1: (text) => Buffer.from(text, 'latin1'),
  utf16: (text) => Buffer.from(`\ufeff${text}`, 'utf16le'),
};

it('hides every secret of a file and nothing else, however the file is written and saved', async () => {
  await fc.assert(fc.asyncProperty(fc.array(assignment), fc.constantFrom('\n', '\r\n', '\n\n'), fc.constantFrom(...Object.keys(saved)), async (lines, end, encoding) => {
    const textOf = (shown) => ['# Café', 'PORT=3000', ...lines.map((line) => `${line.lead}${line.name}${line.equals}${line.quote}${shown(line)}${line.quote}${line.rest}`)].join(end);
    const text = textOf(({ value }) => value);
    expect((await hide(saved[encoding](text), text)).replace(/(\[hidden secret [\w.]+\])+/g, '…')).toBe(textOf(() => '…'));
  }), seeded(200));
});

it('hides distinct values wherever they stand, also when they overlap', async () => {
  await fc.assert(fc.asyncProperty(valueOf(20), valueOf(20), valueOf(1), async (first, shared, last) => {
    expect(await hide(`A_KEY=${first}${shared}\nB_KEY=${shared}${last}`, `<${first}${shared}${last}>`)).toMatch(/^<(\[hidden secret [AB]_KEY\])+>$/);
  }), seeded(100));
});

it('hides a very long value, and one in a very long file', async () => {
  const value = 'a1'.repeat(100_000);
  expect(await hide(`${'\n'.repeat(300_000)}#\nA_KEY=${value}`, `<${value}>`)).toBe('<[hidden secret A_KEY]>');
});
