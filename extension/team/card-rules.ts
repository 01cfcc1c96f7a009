// Who may do what to a card on the shared board.
import { blockersOf, isOpen } from '../protocol/card-state';
import type { Card, Cards } from '../protocol/cards';
import { Problem } from '../protocol/problem';
import { listText } from '../protocol/wording';

const SUBJECT_LIMIT = 200;
const DESCRIPTION_LIMIT = 32_000;

export interface Actor {
  name: string;
  /** The lead or the user, who may assign and cancel anything. */
  leads: boolean;
  /** The names that may own a card. */
  owners: string[];
}

export interface CardChange {
  subject?: string;
  description?: string;
  /** Empty releases the card. */
  owner?: string;
  blockedBy?: number[];
  status?: Exclude<Card['status'], 'landing'>;
}

const refuse = (reason: string) => new Problem('refused', reason);

export function cardOf(cards: Cards, id: number): Card {
  const card = cards[id];
  if (!card) throw refuse(`There is no job ${id} on the board. The open ones are: ${listText(Object.values(cards).filter(isOpen).map((open) => String(open.id)), 30) || 'none'}.`);
  return card;
}

export function createCard(cards: Cards, actor: Actor, change: CardChange): Card {
  const id = Object.values(cards).reduce((highest, card) => Math.max(highest, card.id), 0) + 1;
  return withFields({ id, subject: '', description: '', status: 'pending', blockedBy: [] }, cards, actor, change);
}

/** A member's "completed" gives `landing`: only the host completes a member's card, once its changes have landed. */
export function updateCard(cards: Cards, actor: Actor, id: number, change: CardChange): Card {
  const card = cardOf(cards, id);
  const { status } = change;
  const mine = card.owner === actor.name;
  if (mine && status === 'completed' && (card.status === 'landing' || card.status === 'completed')) return card;
  if (!isOpen(card) && card.status !== 'failed') throw refuse(`Job ${id} is ${card.status} already.`);
  if (card.status === 'landing') throw refuse(`Job ${id} is being landed, so it cannot be changed now.`);
  if (card.owner && !mine && !actor.leads && card.status !== 'failed') throw refuse(`Job ${id} belongs to ${card.owner}. Take another, or ask the lead to reassign it.`);

  const next = withFields(card, cards, actor, change);
  if (next.owner !== card.owner || (change.owner && card.status === 'failed')) next.status = 'pending';
  if (status === 'pending') return { ...next, status, owner: change.owner === undefined ? undefined : next.owner };
  if (status === 'cancelled' && !actor.leads) throw refuse('Only the lead or the user cancels a job. Mark it failed, or set it to pending to release it.');
  if (status === 'cancelled' || (status === 'failed' && actor.leads)) return { ...next, status };
  if (!status) return next;

  const owner = (change.owner === undefined && card.status === 'failed' ? undefined : next.owner) ?? actor.name;
  if (owner !== actor.name) {
    if (actor.leads && change.owner && status !== 'completed') return next;
    throw refuse(`Only ${owner} can mark job ${id} as ${status}. To hand it over, give the owner and no status.`);
  }
  const blockers = blockersOf(next, cards);
  if (blockers.length && status !== 'failed') throw refuse(`Job ${id} is blocked by ${blockers.join(', ')}, which must be completed first.`);
  return { ...next, owner, status: status === 'completed' && !actor.leads ? 'landing' : status };
}

function withFields(card: Card, cards: Cards, { owners }: Actor, change: CardChange): Card {
  const subject = (change.subject ?? card.subject).replace(/\s+/g, ' ').trim();
  const description = change.description ?? card.description;
  if (!subject || (change.subject && subject.length > SUBJECT_LIMIT)) throw refuse(`A job needs a subject of 1 to ${SUBJECT_LIMIT} characters. Put the rest in its description.`);
  if ((change.description?.length ?? 0) > DESCRIPTION_LIMIT) throw refuse(`A description may have ${DESCRIPTION_LIMIT} characters. Put the material in a file, and name the file.`);
  if (change.owner && !owners.includes(change.owner)) throw refuse(`Nobody is named "${change.owner}". A job can go to: ${owners.join(', ')}.`);
  const blockedBy = [...new Set(change.blockedBy ?? card.blockedBy)];
  // A set visits what is added to it while it is being walked.
  const reached = new Set(change.blockedBy?.map((id) => cardOf(cards, id).id));
  for (const id of reached) {
    if (id === card.id) throw refuse(`That would make a cycle: job ${card.id} would wait for itself.`);
    for (const blocker of cards[id]?.blockedBy ?? []) reached.add(blocker);
  }
  return { ...card, subject, description, blockedBy, owner: change.owner === undefined ? card.owner : change.owner || undefined };
}
