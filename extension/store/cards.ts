import path from 'node:path';
import * as z from 'zod';
import { Card, type Cards } from '../protocol/cards';
import { Problem } from '../protocol/problem';
import { readText, replaceFile } from './files';
import { withBriefLock } from './lock';

const VERSION = 1;
const Stored = z.object({ version: z.int(), cards: z.unknown() });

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
    try {
      const { version, cards } = Stored.parse(JSON.parse(text));
      if (version > VERSION) throw new Problem('refused', `The board ${this.file} has format version ${version}, and this Fanout reads up to version ${VERSION}. Update Fanout.`);
      return Object.fromEntries(z.array(Card).parse(cards).map((card) => [card.id, card]));
    } catch (error) {
      throw error instanceof Problem ? error : new Problem('failed', `The board ${this.file} is damaged. Mend it, or remove it to start with an empty one.`);
    }
  }
}
