import { isOpen } from './card-state';
import type { Card } from './cards';
import type { RunEvent } from './events';
import type { JobStatus } from './jobs';
import { callsOf } from './speech';
import { type Agent, type Job, LEAD, type RunState } from './state';

/** A stretch of an agent's time. The last one has no `to` while it lasts. */
export interface Span {
  is: 'thinking' | 'tools' | 'waiting' | 'merging';
  from: number;
  to?: number;
  /** The milliseconds of thinking and tools before it, so that no total needs a pass over them all. */
  worked: number;
  /** For a team member: the cards that were completed or failed before its next span began. */
  cards?: { id: number; end: number }[];
}

/** Tools whose time is someone else's work. */
const WAITS = new Set(['task', 'collect', 'ask_user', 'submit_plan', 'propose_change']);

const outsideLoop: Partial<Record<JobStatus['is'], Span['is']>> = { planned: 'waiting', blocked: 'waiting', queued: 'waiting', merging: 'merging' };

/** Keeps each agent's spans up to date, from stored events alone. `event` has been applied already. */
export function trackTimeline(state: RunState, event: RunEvent): void {
  const update = (id: string) => enter(state.agents[id], doing(state, id), event.at);
  switch (event.type) {
    case 'run.opened':
      return closeAbandoned(state);
    case 'turn.resumed':
      closeAbandoned(state);
      return update(LEAD);
    case 'turn.started':
    case 'turn.nudged':
    case 'turn.ended':
      return update(LEAD);
    case 'message':
    case 'mail.delivered':
    case 'call.began':
      return update(event.agent);
    case 'question.asked':
      // The answer does not name the agent, so its next step ends the wait.
      return enter(state.agents[event.question.agent], doing(state, event.question.agent) && 'waiting', event.at);
    case 'dispatch.planned':
      return event.jobs.forEach(({ id }) => update(id));
    case 'job.moved':
    case 'job.returned':
    case 'job.retried':
    case 'member.freed':
      return update(event.job);
    case 'write.started':
    case 'landed':
      for (const { agent } of event.landings) if (agent !== LEAD) enter(state.agents[agent], undefined, event.at);
      return;
    case 'cards.changed':
      for (const card of event.cards) if (card.status === 'completed' || card.status === 'failed') noteEnd(state, card, event.at);
      return;
    default:
      return;
  }
}

function noteEnd(state: RunState, { id, owner }: Card, end: number): void {
  const job = Object.values(state.jobs).findLast(({ member, spec }) => member && spec.label === owner);
  const span = job && state.agents[job.id]?.spans.at(-1);
  if (span) span.cards = [...(span.cards ?? []), { id, end }];
}

function doing(state: RunState, id: string): Span['is'] | undefined {
  const status = id === LEAD ? state.turn?.status.is : state.jobs[id]?.status.is;
  if (status !== 'running') return outsideLoop[status as JobStatus['is']];
  const messages = state.agents[id]?.messages ?? [];
  const answered = new Set<string>();
  let index = messages.length - 1;
  for (let message = messages[index]; message?.role === 'tool'; message = messages[--index]) answered.add(message.call);
  const reply = messages[index];
  // After its answer, a lead whose turn goes on is waiting for children in the background.
  if (reply?.role === 'assistant' && !callsOf(reply).length && id === LEAD) return 'waiting';
  const pending = reply?.role === 'assistant' ? callsOf(reply).filter((call) => !answered.has(call.id)) : [];
  return !pending.length ? 'thinking' : pending.some(({ name }) => WAITS.has(name)) ? 'waiting' : 'tools';
}

function enter(agent: Agent | undefined, is: Span['is'] | undefined, at: number): void {
  const last = agent?.spans.at(-1);
  if (last && last.to === undefined) {
    if (last.is === is) return;
    last.to = Math.max(at, last.from);
  }
  if (is) agent?.spans.push({ is, from: at, worked: last ? workedBy(last, at) : 0 });
}

/** A crash leaves spans open. They end at the last sign of life, not when the run is taken up again. */
function closeAbandoned(state: RunState): void {
  const spans = Object.values(state.agents).flatMap((agent) => agent.spans.slice(-1));
  const end = spans.reduce((latest, { from, to = from }) => Math.max(latest, to), 0);
  for (const span of spans) span.to ??= end;
}

const workedBy = ({ is, from, to = Infinity, worked }: Span, time: number): number =>
  worked + (is === 'thinking' || is === 'tools' ? Math.max(0, Math.min(to, time) - from) : 0);

/** The last span that began at or before `time`. */
export function spanAt(spans: Span[], time: number): Span | undefined {
  let [low, high] = [0, spans.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((spans[middle] as Span).from <= time) low = middle + 1;
    else high = middle;
  }
  return spans[low - 1];
}

/** The milliseconds that an agent spent thinking or in tools between two times. */
export function workedMs({ spans }: Agent, from: number, to: number): number {
  const until = (time: number) => {
    const span = spanAt(spans, time);
    return span ? workedBy(span, time) : 0;
  };
  return until(to) - until(from);
}

/** A job, or a team member's work on one card. */
export interface Stage { id: string; card?: number }

interface Link extends Stage { dispatch: number; end: number }

const latest = (links: Link[]): Link | undefined => links.reduce<Link | undefined>((found, link) => (!found || link.end > found.end ? link : found), undefined);

/** A member counts once for each card that it worked on, because it ends only when its team does. */
function linksOf(state: RunState, { id, dispatch, member, endedAt = Infinity }: Job): Link[] {
  if (!member) return [{ id, dispatch, end: endedAt }];
  const ends = new Map<number, number>();
  for (const span of state.agents[id]?.spans ?? []) for (const card of span.cards ?? []) if (!ends.has(card.id)) ends.set(card.id, card.end);
  const current = state.cards[member.told.at(-1) ?? -1];
  if (current && isOpen(current)) ends.set(current.id, endedAt);
  if (!ends.size && !Object.values(state.cards).some(({ run }) => run === state.run)) return [{ id, dispatch, end: endedAt }];
  return [...ends].map(([card, end]) => ({ id, card, dispatch, end }));
}

/**
 * The work that decided when everything ended, first to last, of what ended after `from`. Each stage waited for the one before it:
 * a dependency, or a job that had ended before its parent planned it. A card waits for its blockers, for an earlier attempt at it
 * and for its member's last card. A job is followed by the path through its own children.
 */
export function criticalPath(state: RunState, jobs: Job[], from = -Infinity): Stage[] {
  const families = new Map<string, Link[]>();
  for (const job of jobs) {
    const links = job.startedAt === undefined ? [] : linksOf(state, job).filter(({ end }) => end > from);
    if (!families.get(job.parent)?.push(...links)) families.set(job.parent, links);
  }
  const below = (parent: string): Stage[] => {
    const path: Stage[] = [];
    let rest = families.get(parent) ?? [];
    for (let last = latest(rest); last; ) {
      const { id, card, dispatch, end }: Link = last;
      const after = new Set(state.jobs[id]?.after);
      const cards = new Set<number | undefined>(card === undefined ? [] : [card, ...(state.cards[card]?.blockedBy ?? [])]);
      const planned = state.agents[id]?.spans[0]?.from ?? 0;
      path.unshift({ id, card }, ...below(id));
      rest = rest.filter((other) => (other.id !== id || other.card !== card) && other.dispatch <= dispatch);
      last = latest(rest.filter((other) =>
        after.has(other.id) || (other.dispatch < dispatch && other.end <= planned) || ((other.id === id || cards.has(other.card)) && other.end <= end)));
    }
    return path;
  };
  return below(LEAD);
}
