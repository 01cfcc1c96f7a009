// The board as beads issues. A card keeps the record that it came from, which tells what has changed on either side since.
import { createHash } from 'node:crypto';
import { blockersOf } from '../protocol/card-state';
import type { Card, Cards } from '../protocol/cards';
import { Problem } from '../protocol/problem';
import { listText, plural } from '../protocol/wording';
import { type Bead, gates, readBeads, statusOf } from './bead-lines';

export { readBeadsFile } from './bead-lines';

const EXPORTED: Record<Card['status'], string> = {
  pending: 'open', claimed: 'in_progress', in_progress: 'in_progress', landing: 'in_progress', completed: 'closed', cancelled: 'closed', failed: 'blocked',
};

const beadOf = (card?: Card) => card?.bead as Bead | undefined;
const targetsOf = (bead?: Bead): string[] => bead?.dependencies?.filter((dependency) => gates(dependency, bead)).map((dependency) => dependency.depends_on_id) ?? [];
const isUnderWay = (bead: Bead): boolean => ['in_progress', 'hooked'].includes(statusOf(bead));

/** What is set aside in beads becomes `failed`: the one status that nobody picks up and that still holds up its dependants. */
function statusFor(bead: Bead, waiting: boolean): Card['status'] {
  const status = statusOf(bead);
  if (status === 'closed') return bead.close_reason === 'cancelled' ? 'cancelled' : 'completed';
  if (status === 'tombstone') return 'cancelled';
  if (bead.pinned === true || bead.is_template === true || bead.defer_until) return 'failed';
  return status === 'open' || isUnderWay(bead) || (status === 'blocked' && waiting) ? 'pending' : 'failed';
}

/** Each card's bead id. One made here is derived from what never changes about the card, and differs between boards where it has an `origin`. */
function idsOf(cards: Cards): Map<number, string> {
  const taken = new Set(Object.values(cards).map((card) => beadOf(card)?.id));
  return new Map(Object.values(cards).map((card) => {
    let id = beadOf(card)?.id;
    for (let attempt = 0; id === undefined; attempt++) {
      const made = `fanout-${createHash('sha256').update(JSON.stringify([card.id, card.origin, attempt])).digest('hex').slice(0, 8)}`;
      if (!taken.has(made)) taken.add((id = made));
    }
    return [card.id, id];
  }));
}

/** One line for each card. `now` dates the closing of those that were not closed in beads, which requires a date. */
export function exportBeads(cards: Cards, now = new Date()): string {
  const ids = idsOf(cards);
  const known = new Set(ids.values());
  return Object.values(cards).map((card) => {
    const id = ids.get(card.id) as string;
    const before = beadOf(card);
    const bead: Bead = { ...(before ?? { id, title: '', status: 'open', priority: 2, issue_type: 'task' }), title: card.subject };
    if (card.description !== (bead.description ?? '')) bead.description = card.description;
    if (card.owner && !bead.assignee) bead.assignee = card.owner;

    if (!before || statusFor(before, blockersOf(card, cards).length > 0) !== card.status) {
      bead.status = EXPORTED[card.status];
      for (const key of ['closed_at', 'close_reason', 'deleted_at', 'defer_until']) delete bead[key];
      if (bead.status === 'closed') bead.closed_at = before?.closed_at ?? now.toISOString();
      if (card.status === 'cancelled') bead.close_reason = 'cancelled';
    }

    const blockers = card.blockedBy.flatMap((number) => ids.get(number) ?? []);
    const listed = bead.dependencies ?? [];
    const kept = listed.filter((dependency) => !gates(dependency, bead) || !known.has(dependency.depends_on_id) || blockers.includes(dependency.depends_on_id));
    const targets = new Set(targetsOf(before));
    const added = blockers.filter((blocker) => !targets.has(blocker)).map((blocker) => ({ issue_id: id, depends_on_id: blocker, type: 'blocks' }));
    if (added.length || kept.length < listed.length) bead.dependencies = [...kept, ...added];
    return `${JSON.stringify(bead)}\n`;
  }).join('');
}

/**
 * The cards that are new or changed, and what the user should know. A field that the file has not changed since the last
 * import keeps the board's value. Throws a `Problem` with the line, for a bad record or a cycle.
 */
export function importBeads(text: string, source: string, existing: Cards): { cards: Card[]; notes: string[] } {
  const { lines, others } = readBeads(text, source);
  const numbers = new Map([...idsOf(existing)].map(([number, id]) => [id, number]));
  let last = Object.values(existing).reduce((most, { id }) => Math.max(most, id), 0);
  for (const { bead } of lines) if (!numbers.has(bead.id)) numbers.set(bead.id, ++last);
  const numbersOf = (bead?: Bead) => [...new Set(targetsOf(bead).flatMap((id) => numbers.get(id) ?? []))];

  const board = { ...existing };
  for (const card of Object.values(existing)) {
    const arrived = numbersOf(beadOf(card)).filter((number) => !existing[number]);
    if (arrived.length) board[card.id] = { ...card, blockedBy: [...card.blockedBy, ...arrived] };
  }
  const imported = lines.map(({ bead, at }) => {
    const id = numbers.get(bead.id) as number;
    const old = board[id];
    const before = beadOf(old);
    const [was, is] = [numbersOf(before), numbersOf(bead)];
    const card: Card = {
      ...old, id, bead,
      subject: old && before?.title === bead.title ? old.subject : bead.title,
      description: old && before && (before.description ?? '') === (bead.description ?? '') ? old.description : (bead.description ?? ''),
      status: old && keepsStatus(old, bead) ? old.status : statusFor(bead, true),
      blockedBy: [...new Set([...(old?.blockedBy ?? []).filter((number) => is.includes(number) || !was.includes(number)), ...is.filter((number) => !was.includes(number))])],
    };
    board[id] = card;
    return { card, bead, at, kept: !!old && keepsStatus(old, bead) };
  });
  // Whether a blocked bead still waits for anything is known only once every card is there.
  for (const { card, bead, kept } of imported) {
    if (!kept) card.status = statusFor(bead, blockersOf(card, board).length > 0);
    if (!kept && card.status === 'pending' && existing[card.id]?.status !== 'pending') delete card.owner;
  }

  const cycle = cycleIn(board, imported.map(({ card }) => card.id));
  if (cycle) {
    const ids = idsOf(board);
    const at = imported.findLast(({ card }) => cycle.includes(card.id))?.at ?? source;
    throw new Problem('usage', `${at}: these block each other in a cycle: ${listText(cycle.map((number) => ids.get(number) as string))}. Remove one of those dependencies.`);
  }

  const note = (what: string, test: (line: (typeof imported)[number]) => boolean): string[] => {
    const ids = imported.filter(test).map(({ bead }) => bead.id);
    return ids.length ? [`${what}: ${listText(ids)}.`] : [];
  };
  const notes = [
    ...note('Set aside in beads, so marked failed until you reopen them', ({ card, kept }) => !kept && card.status === 'failed'),
    ...note('In progress in beads, and pending here', ({ card, bead, kept }) => !kept && card.status === 'pending' && isUnderWay(bead)),
    ...note('Blocked by issues that are not on the board, which hold nothing up here', ({ card, bead }) => card.status === 'pending' && targetsOf(bead).some((id) => !numbers.has(id))),
    ...note('These keep the status that they have on the board', ({ card, bead, kept }) => kept && !agree(card, bead)),
    ...(lines.length ? [] : [`${source} has no issues in it.`]),
    ...(others ? [`Left out ${plural(others, 'record that is not an issue', 'records that are not issues')}, such as a memory.`] : []),
  ];
  const facts = (card?: Card) => card && JSON.stringify([card.subject, card.description, card.status, card.blockedBy, card.bead]);
  return { cards: Object.values(board).filter((card) => card !== existing[card.id] && facts(card) !== facts(existing[card.id])), notes };
}

const agree = (card: Card, bead: Bead): boolean =>
  statusFor(bead, false) === card.status || (EXPORTED[card.status] === statusOf(bead) && !['open', 'closed'].includes(statusOf(bead)));

/** An import never takes a card from a member who is on it, nor undoes what happened here with a file that is merely old. */
function keepsStatus(card: Card, bead: Bead): boolean {
  const before = beadOf(card);
  if (EXPORTED[card.status] === 'in_progress' || agree(card, bead)) return true;
  return before ? statusOf(before) === statusOf(bead) && statusFor(before, true) === statusFor(bead, true) : card.status !== 'pending' && statusFor(bead, false) === 'pending';
}

/** Without recursion, as a chain may be thousands long. */
function cycleIn(cards: Cards, starts: number[]): number[] | undefined {
  const state = new Map<number, 'open' | 'done'>();
  const trail: { id?: number; left: number[] }[] = [{ left: starts.toReversed() }];
  for (let top = trail.at(-1); top; top = trail.at(-1)) {
    const id = top.left.pop();
    if (id === undefined) {
      if (top.id !== undefined) state.set(top.id, 'done');
      trail.pop();
    } else if (state.get(id) === 'open') return trail.slice(trail.findIndex((step) => step.id === id)).map((step) => step.id as number);
    else if (!state.has(id)) {
      state.set(id, 'open');
      trail.push({ id, left: [...(cards[id]?.blockedBy ?? [])] });
    }
  }
  return undefined;
}
