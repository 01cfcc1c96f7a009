import { blockersOf } from '../../extension/protocol/card-state';
import type { Card, Cards } from '../../extension/protocol/cards';
import type { JobStatus } from '../../extension/protocol/jobs';
import { cardNeedsUser, needsUser } from '../../extension/protocol/panel';
import type { Job, RunState } from '../../extension/protocol/state';
import { type Look, working } from '../controls/look';

export const columnNames = ['Needs you', 'Planned', 'Blocked', 'Running', 'Merging', 'Done'] as const;
export type ColumnName = (typeof columnNames)[number];

/** `column` is where a job goes when it does not need the user. An idle member is in none. */
const places: Record<JobStatus['is'], { column?: ColumnName } & Look> = {
  planned: { column: 'Planned', icon: 'circle-large', tone: 'muted' },
  queued: { column: 'Planned', icon: 'history', tone: 'muted' },
  blocked: { column: 'Blocked', icon: 'lock', tone: 'muted' },
  running: { column: 'Running', ...working },
  idle: { icon: 'coffee', tone: 'muted' },
  merging: { column: 'Merging', icon: 'git-merge', tone: 'busy' },
  staged: { column: 'Done', icon: 'eye', tone: 'busy' },
  held: { column: 'Done', icon: 'warning', tone: 'warn' },
  failed: { column: 'Done', icon: 'error', tone: 'bad' },
  stopped: { column: 'Done', icon: 'stop-circle', tone: 'muted' },
  landed: { column: 'Done', icon: 'pass', tone: 'good' },
  answered: { column: 'Done', icon: 'comment', tone: 'good' },
  discarded: { column: 'Done', icon: 'circle-slash', tone: 'muted' },
  undone: { column: 'Done', icon: 'discard', tone: 'muted' },
};

const cardPlaces: Record<Card['status'], { column: ColumnName } & Look> = {
  pending: { column: 'Planned', icon: 'circle-large', tone: 'muted' },
  claimed: { column: 'Running', icon: 'account', tone: 'busy' },
  in_progress: { column: 'Running', icon: 'play-circle', tone: 'busy' },
  landing: { column: 'Merging', icon: 'git-merge', tone: 'busy' },
  completed: { column: 'Done', icon: 'pass', tone: 'good' },
  failed: { column: 'Done', icon: 'error', tone: 'bad' },
  cancelled: { column: 'Done', icon: 'circle-slash', tone: 'muted' },
};

export function placeOfCard(card: Card, cards: Cards): { column: ColumnName } & Look {
  if (card.status === 'pending' && blockersOf(card, cards).length) return { column: 'Blocked', icon: 'lock', tone: 'muted' };
  return cardNeedsUser(card) ? { ...cardPlaces[card.status], column: 'Needs you' } : cardPlaces[card.status];
}

const emptyColumns = <T>(): Record<ColumnName, T[]> => ({ 'Needs you': [], Planned: [], Blocked: [], Running: [], Merging: [], Done: [] });

/** A member need not mark its own card as in progress, so the one that it was woken for shows as such while it runs. */
export function cardColumnsOf({ cards, team, jobs }: RunState): Record<ColumnName, Card[]> {
  const running = (team?.members ?? []).flatMap((id) => (jobs[id]?.status.is === 'running' ? jobs[id] : []));
  const columns = emptyColumns<Card>();
  for (const card of Object.values(cards)) {
    const begun = card.status === 'pending' && running.some(({ spec, member }) => spec.label === card.owner && member?.told.at(-1) === card.id);
    const shown: Card = begun ? { ...card, status: 'in_progress' } : card;
    columns[placeOfCard(shown, cards).column].push(shown);
  }
  return columns;
}

const isAsking = (state: RunState, job: Job): boolean => state.questions.some(({ agent }) => agent === job.id);

export function lookOf(state: RunState, job: Job): Look {
  if (isAsking(state, job)) return { icon: 'question', tone: 'warn' };
  const { icon, tone } = places[job.status.is];
  return icon === working.icon && state.turn?.status.is === 'interrupted' ? { icon: 'debug-pause', tone: 'muted' } : { icon, tone };
}

/** Every job under its column. Done has the newest dispatch first. */
export function columnsOf(state: RunState): Record<ColumnName, Job[]> {
  const columns = emptyColumns<Job>();
  const asking = new Set(state.questions.map(({ agent }) => agent));
  for (const job of Object.values(state.jobs)) {
    const column = needsUser(job) || (asking.size && asking.has(job.id)) ? 'Needs you' : places[job.status.is].column;
    // A job that never started and was replaced is only an earlier draft of a plan.
    if (column && !(job.replacedBy && job.status.is === 'discarded' && !job.startedAt)) columns[column].push(job);
  }
  columns.Done.sort((a, b) => b.dispatch - a.dispatch);
  return columns;
}
