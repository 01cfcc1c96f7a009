import { envelope, prompt } from '../agent/prompts';
import { isOpen, isReady } from '../protocol/card-state';
import type { Card } from '../protocol/cards';
import type { RunEvent } from '../protocol/events';
import type { JobStatus, Member } from '../protocol/jobs';
import type { UserMessage } from '../protocol/messages';
import { Problem } from '../protocol/problem';
import { fromHost } from '../protocol/speech';
import { agentOf, hasSucceeded, isAddressed, isLive, type Job, jobOf, LEAD, nameOf, nextJobId } from '../protocol/state';
import { oneLine, statusText } from '../protocol/wording';
import { Slots } from '../system/slots';
import { type Actor, type CardChange, cardOf, createCard, updateCard } from './card-rules';
import { askForFindings, digest, findings } from './member-news';
import type { Team } from './team';

/** The events after which a member may have to be woken, freed or ended. */
const STIRRING = /^(job\.moved|mail\.sent|cards\.changed|member\.|landed|write\.ended|turn\.resumed)/;

/** How often one card wakes one member, so that members cannot pass it round for ever. */
const OFFERS = 2;

const memberOf = (job: Job) => job.member as Member;
const isPresent = (job: Job) => (isLive(job) || job.status.is === 'idle') && job.member?.shutdown !== 'approved';
const cardText = ({ subject, description }: Card) => envelope('job', { subject }, description);

/**
 * Keeps a standing team moving. A member is a job like any other, which goes idle where a one-shot child would
 * end. Everything here follows from the state, so after a crash it simply happens again.
 */
export class Crew {
  private stirring = false;
  /** Whom each card has woken since the lead or the user last changed it. */
  private readonly offers = new Map<number, string[]>();
  private limited?: { dispatch?: number; slots: Slots };

  constructor(private readonly team: Team) {}

  get members(): Job[] {
    const { state } = this.team;
    return (state.team?.members ?? []).map((id) => jobOf(state, id));
  }

  /** The open cards that this run has made or worked on. */
  get openCards(): Card[] {
    return this.ownCards().filter(isOpen);
  }

  slotsFor(member: Job): Slots {
    if (this.limited?.dispatch !== member.dispatch) this.limited = { dispatch: member.dispatch, slots: new Slots(this.team.state.team?.concurrent ?? 1) };
    return this.limited.slots;
  }

  /** `origin` names the call, which then makes one card however often it is run. */
  addCard(agent: string, change: CardChange, origin: string): Card {
    return this.team.cards.change((cards) => [
      Object.values(cards).find((card) => card.origin === origin) ?? { ...createCard(cards, this.actor(agent), change), origin },
    ])[0] as Card;
  }

  changeCard(agent: string, id: number, change: CardChange): Card {
    const { state, cards: board } = this.team;
    const actor = this.actor(agent);
    return this.withoutStirring(() => {
      let before: Card | undefined;
      const loser = () => this.members.find(({ spec }) => spec.label === before?.owner && before.run === state.run);
      let hadBegun = false;
      const card = board.change((cards) => {
        before = cardOf(cards, id);
        hadBegun = isOpen(before) && (before.status !== 'pending' || loser()?.member?.told.at(-1) === id);
        return [updateCard(cards, actor, id, change)];
      })[0] as Card;
      const [self, previous] = [state.jobs[agent], loser()];
      if (self?.member) this.change(self, { told: [...self.member.told.filter((other) => other !== id), id], delivers: [...new Set([...self.member.delivers, ...(card.status === 'landing' ? [id] : [])])] });
      const lost = previous && hadBegun && (card.owner !== previous.spec.label || !isOpen(card));
      if (lost) this.change(previous, { abandons: id });
      if (actor.leads) this.offers.delete(id);
      if (card.status === 'failed' && before?.status !== 'failed' && !actor.leads) this.reportFailure(card, `${actor.name} gave up on it`);
      return card;
    });
  }

  change(job: Job, change: Partial<Member>): void {
    this.team.ledger.emit({ type: 'member.changed', job: job.id, member: { ...memberOf(job), ...change } });
  }

  /** Idle members land what they have, unless it belongs to an unfinished card. With `force`, working ones are stopped, and their work saved. */
  async close(force: boolean, signal: AbortSignal): Promise<void> {
    const { ledger, board } = this.team;
    const { members } = this;
    const working = members.filter(isLive);
    if (working.length && !force) throw new Problem('refused', `${working.map(({ spec }) => spec.label).join(', ')} still working. Wait, or pass force: true to stop them with their work saved.`);
    // All are marked at once, or the card of one that ends would wake the next.
    this.withoutStirring(() => members.filter((job) => job.status.is === 'idle' || isLive(job)).forEach((job) => this.change(job, { shutdown: 'approved' })));
    await Promise.all(working.map((job) => board.dismiss(job, { is: 'stopped', withRun: false })));
    await ledger.until(() => members.every((job) => !isLive(job) && job.status.is !== 'idle'), signal);
    ledger.emit({ type: 'team.closed' });
  }

  /** Called after each stored event. */
  react({ type }: RunEvent): void {
    if (STIRRING.test(type)) this.withoutStirring(() => undefined);
  }

  /** Stirs once after `action`, instead of after each of its events. */
  private withoutStirring<T>(action: () => T): T {
    if (this.stirring) return action();
    this.stirring = true;
    try {
      const result = action();
      const { signal, state } = this.team;
      if (!signal.aborted && state.turn?.status.is !== 'interrupted') this.stir();
      return result;
    } finally {
      this.stirring = false;
    }
  }

  private stir(): void {
    const { state } = this.team;
    for (const job of Object.values(state.jobs)) {
      const failed = hasSucceeded(job) ? job.delivery?.cards.filter((id) => state.cards[id]?.status === 'failed') : undefined;
      if (failed?.length) this.setCards(failed, { status: 'completed' });
    }
    const { members } = this;
    for (const job of members) this.settle(job);
    for (const job of members) if (job.status.is === 'idle') this.rouse(job);
  }

  /** Deals with the cards and the changes of a member that has stopped working. */
  private settle(job: Job): void {
    const { state, ledger } = this.team;
    const { status } = job;
    const { delivers, abandons } = memberOf(job);
    if (isLive(job) || (status.is === 'stopped' && status.withRun)) return;
    const question = askForFindings(state, job);
    if (question) {
      ledger.emit({ type: 'message', agent: job.id, message: question });
      return this.wake(job);
    }
    if (!job.collectedBy) this.tellLead(job, findings(state, job));
    if (delivers.length && (hasSucceeded(job) || status.is === 'held')) {
      const landed = hasSucceeded(job);
      for (const card of this.setCards(delivers, { status: landed ? 'completed' : 'failed' })) if (!landed) this.reportFailure(card, `its changes were ${statusText(job)}`);
      if (landed) this.adoptDependents(delivers);
      this.free(job, delivers, status, prompt(landed ? 'card-landed' : 'card-lost', { ids: delivers.join(', ') }));
    } else if (status.is === 'idle') {
      if (abandons === undefined) return;
      // Its changes cannot be told apart by card, so whatever else it had begun is to be done again.
      if (delivers.length) this.setCards(delivers, { status: 'in_progress' });
      this.free(job, [abandons], { is: 'stopped', withRun: false }, prompt('card-lost', { ids: String(abandons) }));
    } else {
      for (const { id, status: was } of this.cardsOf(job)) this.setCards([id], was !== 'pending' && status.is === 'failed' ? { status: 'failed' } : { status: 'pending', owner: undefined });
    }
  }

  private free(job: Job, cards: number[], status: JobStatus, text: string): void {
    const { state, ledger, repository, run } = this.team;
    const { work, spec } = job;
    const done = cards.flatMap((id) => state.cards[id] ?? []);
    const taken = new Set(Object.values(state.jobs).map((other) => other.spec.label));
    let label = `${spec.label}-${cards[0]}`;
    for (let n = 2; taken.has(label); n++) label = `${spec.label}-${cards[0]}-${n}`;
    const described = { ...spec, label, description: oneLine(done[0]?.subject ?? '', 60), prompt: done.map(cardText).join('\n') };
    const aside = work?.files.length ? { id: nextJobId(state), spec: described, status, cards } : undefined;
    if (aside && work) repository.shadow.keep(run, aside.id, work.base, work.tree);
    ledger.emit({ type: 'member.freed', job: job.id, message: fromHost(text, aside && !hasSucceeded(job) && this.hasBegun(job) ? 'wake' : undefined), aside });
  }

  /** Wakes an idle member that has reason to work, ends one that is shutting down, and otherwise tells the lead. */
  private rouse(job: Job): void {
    const { state, ledger, board } = this.team;
    const agent = agentOf(state, job.id);
    const { shutdown, told } = memberOf(job);
    if (shutdown === 'approved') {
      if (job.work?.files.length && !this.cardsOf(job).length) return this.wake(job);
      board.move(job, job.work?.files.length ? { is: 'stopped', withRun: false } : { is: 'answered' });
      this.settle(job);
      return this.stir();
    }
    const midStep = agent.messages.at(-1)?.role === 'tool';
    // One that has only paused, to be given the work that its card waited for, is still busy with that card.
    const card = midStep && this.hasBegun(job) ? undefined : this.cardFor(job);
    if (card) {
      const offer = card.owner ? 'assigned' : 'ready';
      const text = prompt(job.spec.readOnly ? `card-${offer}-reader` : `card-${offer}`, { id: String(card.id), card: cardText(card) });
      ledger.emit({ type: 'mail.sent', agent: job.id, message: { role: 'user', from: 'parent', text } });
      this.change(job, { told: [...told, card.id] });
      this.offers.set(card.id, [...(this.offers.get(card.id) ?? []), job.id]);
    }
    if (isAddressed(agent) || midStep) return this.wake(job);
    if (!job.collectedBy && agent.messages.length) this.tellLead(job, digest(state, job));
  }

  private wake(job: Job): void {
    this.team.board.move(job, { is: 'queued' });
    void this.team.board.start(job);
  }

  /** A card does not say whether it needs writing, so a free one goes to a reader only when every writer has passed it over. */
  private cardFor(job: Job): Card | undefined {
    const { members } = this;
    const mayWake = (member: Job, { id }: Card) => !memberOf(member).told.includes(id) && (this.offers.get(id) ?? []).filter((woken) => woken === member.id).length < OFFERS;
    const isOnOffer = ({ id }: Card) => members.some((other) => isLive(other) && other.member?.told.at(-1) === id);
    const awaitsWriter = (card: Card) => job.spec.readOnly && members.some((other) => !other.spec.readOnly && isPresent(other) && mayWake(other, card));
    const ready = this.ownCards().filter((card) => isReady(card, this.team.state.cards) && mayWake(job, card));
    const own = ready.find(({ owner }) => owner === job.spec.label);
    return own ?? (this.hasBegun(job) ? undefined : ready.find((card) => !card.owner && !isOnOffer(card) && !awaitsWriter(card)));
  }

  private hasBegun(job: Job): boolean {
    return this.cardsOf(job).some(({ status }) => status !== 'pending');
  }

  private tellLead(job: Job, message: UserMessage | undefined): void {
    if (!message) return;
    this.team.ledger.emit({ type: 'mail.sent', agent: LEAD, message });
    this.team.ledger.emit({ type: 'job.collected', jobs: [job.id], by: 'idle' });
  }

  /** A job that an earlier run left becomes this run's when this run makes it ready. */
  private adoptDependents(done: number[]): void {
    const { cards, run } = this.team;
    cards.change((all) => Object.values(all).filter((card) => card.run !== run && !card.owner && card.blockedBy.some((id) => done.includes(id)) && isReady(card, all)));
  }

  private reportFailure({ id }: Card, cause: string): void {
    this.team.ledger.emit({ type: 'mail.sent', agent: LEAD, message: fromHost(prompt('card-failed', { id: String(id), cause }), 'wake') });
  }

  private setCards(ids: number[], change: Partial<Card>): Card[] {
    return this.team.cards.change((cards) => ids.map((id) => ({ ...cardOf(cards, id), ...change })));
  }

  private ownCards(): Card[] {
    const { cards, run } = this.team.state;
    return Object.values(cards).filter((card) => card.run === run);
  }

  cardsOf({ spec }: Job): Card[] {
    return this.openCards.filter(({ owner }) => owner === spec.label);
  }

  private actor(agent: string): Actor {
    return { name: nameOf(this.team.state, agent), leads: agent === LEAD, owners: [...this.members.filter(isPresent).map(({ spec }) => spec.label), LEAD] };
  }
}
