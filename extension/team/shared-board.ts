import { envelope } from '../agent/prompts';
import type { Repository } from '../git/repository';
import { blockersOf, isOpen, isReady } from '../protocol/card-state';
import type { Card, Cards } from '../protocol/cards';
import { Problem } from '../protocol/problem';
import { oneLine } from '../protocol/wording';
import type { Ledger } from './ledger';

const SHOWN = 6;

export const cardLine = (card: Card, cards: Cards): string => {
  const blockers = isOpen(card) ? blockersOf(card, cards) : [];
  return `#${card.id} ${oneLine(card.subject, 80)} (${[card.status.replace('_', ' '), card.owner, blockers.length && `blocked by ${blockers.join(', ')}`].filter(Boolean).join(', ')})`;
};

/** The board in a few lines: what is in progress, the first of what is ready, blocked or failed, and the memories. */
export function boardText(cards: Cards, notes: string[], most = SHOWN): string {
  const all = Object.values(cards);
  const section = (title: string, lines: string[], limit = most) =>
    lines.length ? [`${title}:`, ...lines.slice(0, limit).map((line) => `- ${line}`), ...(lines.length > limit ? [`- and ${lines.length - limit} more`] : [])] : [];
  const linesOf = (wanted: (card: Card) => boolean) => all.filter(wanted).map((card) => cardLine(card, cards));
  return [
    ...section('In progress', linesOf((card) => isOpen(card) && card.status !== 'pending'), Math.max(most, 16)),
    ...section('Ready', linesOf((card) => isReady(card, cards))),
    ...section('Blocked', linesOf((card) => card.status === 'pending' && !isReady(card, cards))),
    ...section('Failed', linesOf(({ status }) => status === 'failed')),
    ...section('Memories', notes.map((note) => oneLine(note, 300)), Math.max(most, 40)),
  ].join('\n');
}

/** The repository's board as one run sees it. The file is the truth; the run's state mirrors it. */
export class SharedBoard {
  private seen?: Cards;

  constructor(private readonly repository: Repository, private readonly ledger: Ledger) {}

  /** Brings `state.cards` up to date with what other runs, or a crash, left in the file. */
  sync(): Cards {
    const stored = this.repository.cards.read();
    if (stored !== this.seen) this.mirror(Object.values(this.view(stored)));
    this.seen = stored;
    return this.ledger.state.cards;
  }

  /** Atomic across processes. The cards that `decide` returns become this run's. */
  change(decide: (cards: Cards) => Card[]): Card[] {
    const { run } = this.ledger.state;
    const changed = this.repository.cards.change((stored) => decide(this.view(stored)).map((card) => {
      const known = stored[card.id];
      if (known?.owner && isOpen(known) && this.isElsewhere(known)) throw new Problem('refused', `Job ${card.id} is being worked on in another window or terminal.`);
      return { ...card, run };
    }));
    this.mirror(changed);
    return changed;
  }

  /** For the end of the lead's request. */
  snapshot(): string {
    const text = boardText(this.sync(), this.repository.memory.notes());
    return text && envelope('board', {}, text);
  }

  /** A card that a run which is no longer going left unfinished is anybody's again. */
  private view(stored: Cards): Cards {
    const isOrphan = (card: Card) => card.owner && isOpen(card) && card.run !== this.ledger.state.run && !this.isElsewhere(card);
    return Object.fromEntries(Object.values(stored).map((card): [number, Card] => [card.id, isOrphan(card) ? { ...card, status: 'pending', owner: undefined } : card]));
  }

  private isElsewhere({ run }: Card): boolean {
    return !!run && run !== this.ledger.state.run && this.repository.runs.isOwned(run);
  }

  private mirror(cards: Card[]): void {
    const { state, emit } = this.ledger;
    const essence = (card?: Card) => card && JSON.stringify([card.subject, card.description, card.status, card.owner, card.blockedBy, card.run]);
    const fresh = cards.filter((card) => (isOpen(card) || card.status === 'failed' || state.cards[card.id] || (card.run && card.run === state.run)) && essence(card) !== essence(state.cards[card.id]));
    const [own, others] = [true, false].map((wanted) => fresh.filter(({ run }) => (!!run && run === state.run) === wanted).map((card) => ({ ...card, bead: undefined })));
    if (others?.length) emit({ type: 'cards.seen', cards: others });
    if (own?.length) emit({ type: 'cards.changed', cards: own });
  }
}
