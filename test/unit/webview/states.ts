import type { JobStatus } from '../../../extension/protocol/jobs';
import { apply } from '../../../extension/protocol/reducer';
import { emptyState, LEAD, type RunState } from '../../../extension/protocol/state';

/** Adds a dispatch whose jobs have the given statuses. A job's id is its label and the dispatch's number. */
export function withJobs(statuses: Record<string, JobStatus>, state = emptyState(), parent = LEAD): RunState {
  const id = state.dispatches.length + 1;
  const jobs = Object.keys(statuses).map((label) => ({
    id: `${label}${id}`, after: [], spec: { label, description: '', prompt: '', seat: 'builder', readOnly: false, files: [], dependsOn: [] },
  }));
  apply(state, { type: 'dispatch.planned', dispatch: { id, parent, call: `call${id}`, context: '', notes: [], kind: 'task' }, jobs, at: 0 });
  for (const [label, status] of Object.entries(statuses)) apply(state, { type: 'job.moved', job: `${label}${id}`, status, at: 0 });
  return state;
}
