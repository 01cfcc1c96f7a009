import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { Consents } from '../../../extension/store/consents';
import { Memory } from '../../../extension/store/memory';

it.each(['\n', '\r\n', '\r'])('reads notes and consents that a person saved with lines ending in %j', (end) => {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'fanout-test-'));
  onTestFinished(() => fs.rmSync(folder, { recursive: true }));
  fs.writeFileSync(path.join(folder, 'memory.md'), ['\ufeff-   One ', '', '*\u00a0Two', '-', 'Three'].join(end));
  fs.writeFileSync(path.join(folder, 'allowed.txt'), ['\ufeffcommand: npm test ', '', 'command: make'].join(end));
  expect(new Memory(folder).notes()).toEqual(['One', 'Two', 'Three']);
  expect(['npm test', 'make', 'npm'].map((prefix) => new Consents(folder).has('command', prefix))).toEqual([true, true, false]);
});

it.each([['UTF-16', Buffer.from('\ufeff- Use pnpm\r\n', 'utf16le')], ['Windows-1252', Buffer.from('- The café tests are slow\r\n', 'latin1')]])('refuses notes saved as %s, and leaves them as they are', (_, bytes) => {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'fanout-test-'));
  onTestFinished(() => fs.rmSync(folder, { recursive: true }));
  const memory = new Memory(folder);
  fs.writeFileSync(memory.file, bytes);
  const refusal = `${memory.file}: this is not UTF-8 text. Save it as UTF-8.`;
  expect(() => memory.add('Another')).toThrow(refusal);
  expect(() => memory.notes()).toThrow(refusal);
  expect(fs.readFileSync(memory.file)).toEqual(bytes);
});
