// The part of the fold that concerns a standing team and the shared board.
import { isSettled } from './card-state';
import type { Card } from './cards';
import type { RunEvent } from './events';
import { agentOf, hasSucceeded, type Job, jobOf, newAgent, type RunState } from './state';

type TeamEvent = Extract<RunEvent, { type: `team.${string}` | `member.${string}` | `cards.${string}` }>;

export function applyToTeam(state: RunState, event: TeamEvent): void {
  switch (event.type) {
    case 'team.created':
      state.team = { name: event.name, members: [...(state.dispatches[event.dispatch - 1]?.jobs ?? [])], concurrent: event.concurrent, keep: false };
      return;
    case 'team.kept':
      if (state.team) state.team.keep = event.keep;
      return;
    case 'team.closed':
      state.team = undefined;
      return;
    case 'member.changed':
      jobOf(state, event.job).member = event.member;
      return;
    case 'member.freed':
      return free(state, event);
    case 'cards.changed':
      return event.cards.forEach((card) => changeCard(state, card));
    case 'cards.seen':
      for (const card of event.cards) state.cards[card.id] = card;
      return;
  }
}

function free(state: RunState, { job: id, message, aside, at }: Extract<RunEvent, { type: 'member.freed' }>): void {
  const job = jobOf(state, id);
  if (aside) {
    const { spec, status, cards } = aside;
    state.jobs[aside.id] = { ...job, id: aside.id, spec, status, member: undefined, delivery: { member: id, cards }, overlaps: [], attemptFrom: 0, collectedBy: 'board', endedAt: at };
    state.agents[aside.id] = newAgent(aside.id);
    supersede(state, jobOf(state, aside.id));
    for (const landing of state.landings) if (landing.agent === id) landing.agent = aside.id;
  }
  agentOf(state, id).inbox.push(message);
  const member = { delivers: [], told: job.member?.told ?? [], shutdown: job.member?.shutdown };
  Object.assign(job, { status: { is: 'idle' }, start: undefined, work: undefined, repairs: 0, overlaps: [], member, endedAt: at });
}

function changeCard(state: RunState, card: Card): void {
  const before = state.cards[card.id];
  state.cards[card.id] = card;
  const offeredAfresh = before && (before.owner !== card.owner || (card.status === 'pending' && before.status !== 'pending'));
  for (const job of offeredAfresh || isSettled(card) ? Object.values(state.jobs) : []) {
    if (offeredAfresh && job.member && job.status.is !== 'failed') job.member = { ...job.member, told: job.member.told.filter((id) => id !== card.id) };
    supersede(state, job);
  }
}

/** An attempt that did not land is replaced by whatever settled its cards. */
function supersede(state: RunState, job: Job): void {
  if (job.delivery?.cards.every((id) => isSettled(state.cards[id])) && !hasSucceeded(job)) job.replacedBy ??= job.delivery.member;
}
