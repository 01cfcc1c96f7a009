import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { CardFile } from '../../../extension/store/cards';

const card = { id: 1, subject: 'Café', description: '', status: 'pending', blockedBy: [] };

function board(text) {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'fanout-test-'));
  onTestFinished(() => fs.rmSync(folder, { recursive: true }));
  fs.writeFileSync(path.join(folder, 'board.json'), text);
  return { cards: new CardFile(folder), text: () => fs.readFileSync(path.join(folder, 'board.json'), 'utf8') };
}

it.each([
  [`\ufeff// mended\r\n{ "version": 1, "cards": [${JSON.stringify(card)},] }\r\n\r\n`, { 1: card }],
  ['', {}],
])('reads a board as a person saves it: %j', (text, cards) => expect(board(text).cards.read()).toEqual(cards));

it.each([
  ['{ "version": 1,\n"cards": [}', /board\.json, line 2: this is not valid JSON/],
  [`{ "version": 1, "cards": [\n${JSON.stringify({ ...card, status: 'done' })}] }`, /line 2: cards\.0\.status .*"completed"/],
  ['{ "version": 2, "cards": 0 }', /format version 2/],
])('names what is wrong with %j, and does not write over it', (written, cause) => {
  const { cards, text } = board(written);
  expect(() => cards.change(() => [card])).toThrow(cause);
  expect(text()).toBe(written);
});
