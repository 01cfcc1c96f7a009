import path from 'node:path';
import * as z from 'zod';
import { Card, type Cards } from '../protocol/cards';
import { parseJsonc } from '../protocol/jsonc';
import { messageOf, Problem } from '../protocol/problem';
import { readText, replaceFile } from './files';
import { withBriefLock } from './lock';

const VERSION = 1;
const Header = z.object({ version: z.int() });
const Stored = Header.extend({ cards: z.array(Card) });

/** The shared board of one checkout. It outlives runs, and every window and process changes it under one lock. */
export class CardFile {
  private readonly file: string;
  private last: { text?: string; cards: Cards } = { cards: {} };

  constructor(private readonly stateFolder: string) {
    this.file = path.join(stateFolder, 'board.json');
  }

  /** The same object for as long as the board is unchanged. */
  read(): Cards {
    const text = readText(this.file);
    if (text !== this.last.text) this.last = { text, cards: text === undefined ? {} : this.parse(text) };
    return this.last.cards;
  }

  /** Stores the cards that `decide` returns, which sees the board as nobody else can change it meanwhile. */
  change(decide: (cards: Cards) => Card[]): Card[] {
    return withBriefLock(path.join(this.stateFolder, 'locks', 'board'), () => {
      const cards = { ...this.read() };
      const changed = decide(cards);
      for (const card of changed) cards[card.id] = card;
      const text = JSON.stringify({ version: VERSION, cards: Object.values(cards) });
      if (changed.length) {
        replaceFile(this.file, text);
        this.last = { text, cards };
      }
      return changed;
    });
  }

  private parse(text: string): Cards {
    const damaged = (cause: string) => new Problem('failed', `The board is damaged. ${cause} You can also remove the file, to start with an empty board.`);
    // A large board is read several times quicker as plain JSON, which it is until somebody edits it.
    const asEdited = () => {
      try {
        return parseJsonc(text, this.file, 'failed');
      } catch (error) {
        throw damaged(messageOf(error));
      }
    };
    let value: unknown;
    try {
      value = JSON.parse(text);
    } catch {
      value = asEdited().value;
    }
    if (value === undefined) return {};
    const version = Header.safeParse(value).data?.version ?? VERSION;
    if (version > VERSION) throw new Problem('refused', `The board ${this.file} has format version ${version}, and this Fanout reads up to version ${VERSION}. Update Fanout.`);
    const { data, error } = Stored.safeParse(value);
    if (data) return Object.fromEntries(data.cards.map((card) => [card.id, card]));
    const keys = (error.issues[0]?.path ?? []).filter((key) => typeof key !== 'symbol');
    throw damaged(`${asEdited().locate(keys)}: ${keys.join('.') || 'the board'} is missing or wrong. ${error.issues[0]?.message}.`);
  }
}
