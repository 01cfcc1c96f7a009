import { expect, it } from 'vitest';
import type { JobStatus } from '../../../extension/protocol/jobs';
import { jobOf, type RunState } from '../../../extension/protocol/state';
import { actionsOf } from '../../../webview/board/actions';
import { columnsOf } from '../../../webview/board/columns';
import { treeOrder } from '../../../webview/sessions/tree';
import { withJobs } from './states';

const held: JobStatus = { is: 'held', reason: 'conflict', cause: 'a conflict' };
const placed = (state: RunState) => Object.fromEntries(Object.entries(columnsOf(state)).flatMap(([column, jobs]) => jobs.map(({ id }) => [id, column])));

it('puts under Needs you what is held, staged or asking', () => {
  const state = withJobs({ a: held, b: { is: 'staged', verdict: 'passed' }, c: { is: 'running' }, d: { is: 'running' } });
  state.questions.push({ id: 1, agent: 'c1', kind: 'command', title: '', detail: '' });
  expect(placed(state)).toEqual({ a1: 'Needs you', b1: 'Needs you', c1: 'Needs you', d1: 'Running' });
});

it('no longer asks for the user once a later job has replaced a failed one', () => {
  const state = withJobs({ a: { is: 'running' } }, withJobs({ a: { is: 'failed', cause: 'empty reply' } }));
  expect(placed(state)).toEqual({ a1: 'Done', a2: 'Running' });
  expect(actionsOf(jobOf(state, 'a1')).map(({ label }) => label)).not.toContain('Retry');
});

it.each<[JobStatus, string[]]>([
  [{ is: 'running' }, ['Open Terminal in Worktree', 'Stop']],
  [held, ['Apply in Merge Editor', 'Retry', 'Discard']],
  [{ is: 'staged', verdict: 'passed' }, ['Accept', 'Reject']],
  [{ is: 'landed', verdict: 'passed' }, ['Undo']],
  [{ is: 'landed', verdict: 'passed', branch: 'fanout/1' }, []],
])('offers for %j the actions %j', (status, labels) => {
  const work = { base: '', tree: '', ignored: [], files: [{ path: 'a', change: 'added' as const, added: 1, removed: 0 }] };
  expect(actionsOf({ ...jobOf(withJobs({ a: status }), 'a1'), work }).map(({ label }) => label)).toEqual(['Open Diff', ...labels]);
});

it('lists each session before its own children', () => {
  const state = withJobs({ x: { is: 'running' } }, withJobs({ a: { is: 'running' }, b: { is: 'running' } }), 'a1');
  expect(treeOrder(state).map(({ id }) => id)).toEqual(['a1', 'x2', 'b1']);
});
