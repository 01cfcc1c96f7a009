import type { JobStatus } from '../../extension/protocol/jobs';
import { needsUser } from '../../extension/protocol/panel';
import type { Job, RunState } from '../../extension/protocol/state';
import { type Look, working } from '../controls/look';

export const columnNames = ['Needs you', 'Planned', 'Blocked', 'Running', 'Merging', 'Done'] as const;
export type ColumnName = (typeof columnNames)[number];

/** `column` is where a job goes when it does not need the user. */
const places: Record<JobStatus['is'], { column: ColumnName } & Look> = {
  planned: { column: 'Planned', icon: 'circle-large', tone: 'muted' },
  queued: { column: 'Planned', icon: 'history', tone: 'muted' },
  blocked: { column: 'Blocked', icon: 'lock', tone: 'muted' },
  running: { column: 'Running', ...working },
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

const isAsking = (state: RunState, job: Job): boolean => state.questions.some(({ agent }) => agent === job.id);

export function lookOf(state: RunState, job: Job): Look {
  if (isAsking(state, job)) return { icon: 'question', tone: 'warn' };
  const { icon, tone } = places[job.status.is];
  return icon === working.icon && state.turn?.status.is === 'interrupted' ? { icon: 'debug-pause', tone: 'muted' } : { icon, tone };
}

/** Every job under its column. Done has the newest dispatch first. */
export function columnsOf(state: RunState): Record<ColumnName, Job[]> {
  const columns: Record<ColumnName, Job[]> = { 'Needs you': [], Planned: [], Blocked: [], Running: [], Merging: [], Done: [] };
  for (const job of Object.values(state.jobs)) {
    columns[needsUser(job) || isAsking(state, job) ? 'Needs you' : places[job.status.is].column].push(job);
  }
  columns.Done.sort((a, b) => b.dispatch - a.dispatch);
  return columns;
}
