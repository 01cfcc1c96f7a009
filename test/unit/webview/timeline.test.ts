import { expect, it } from 'vitest';
import type { Card } from '../../../extension/protocol/cards';
import type { DispatchKind, StoredEvent } from '../../../extension/protocol/events';
import type { JobStatus } from '../../../extension/protocol/jobs';
import { apply, fold } from '../../../extension/protocol/reducer';
import { Settings } from '../../../extension/protocol/settings';
import { agentOf, LEAD, type RunState } from '../../../extension/protocol/state';
import { criticalPath, type Span, workedMs } from '../../../extension/protocol/timeline';
import { noUsage } from '../../../extension/protocol/usage';
import { blankSpec } from '../../../webview/plan/edits';
import { piecesOf } from '../../../webview/timeline/lanes';
import { receiptOf } from '../../../webview/timeline/receipt';

const settings = Settings.parse({});
const started: StoredEvent = { type: 'turn.started', message: { role: 'user', from: 'user', text: 'go' }, mode: 'normal', seat: 'lead', settings };
const planned = (id: number, jobs: Record<string, string[]>, parent = LEAD, kind: DispatchKind = 'task'): StoredEvent => ({
  type: 'dispatch.planned',
  dispatch: { id, parent, call: 'c', context: '', notes: [], kind },
  jobs: Object.entries(jobs).map(([label, after]) => ({ id: label, after, spec: { ...blankSpec(), label } })),
});
const moved = (job: string, status: JobStatus): StoredEvent => ({ type: 'job.moved', job, status });
const calls = (agent: string, ...names: string[]): StoredEvent =>
  ({ type: 'message', agent, message: { role: 'assistant', finish: 'stop', parts: names.map((name) => ({ type: 'call', id: name, name, input: '{}' })) } });
const result = (agent: string, name: string): StoredEvent => ({ type: 'message', agent, message: { role: 'tool', call: name, name, text: '', failed: false } });
const ran = (job: string, from: number, to: number): [number, StoredEvent][] => [[from, moved(job, { is: 'running' })], [to, moved(job, { is: 'answered' })]];
const run = (...events: [number, StoredEvent][]) => fold(events.map(([at, event]) => ({ ...event, at })));
const spansOf = (state: RunState, id: string) => agentOf(state, id).spans.map(({ is, from, to }) => `${is} ${from}-${to ?? ''}`);

const landing = { id: 1, agent: 'a', to: 'checkout' as const, before: '', after: '', verdict: 'passed' as const, files: [{ path: 'a', change: 'added' as const, added: 3, removed: 0 }] };
const oneJob = () => run(
  [0, started], [1000, calls(LEAD, 'task')], [1000, planned(1, { a: [] })], [2000, moved('a', { is: 'running' })],
  [3000, calls('a', 'glob', 'bash')], [4000, result('a', 'glob')],
  [5000, { type: 'question.asked', question: { id: 1, agent: 'a', kind: 'command', title: '', detail: '' } }], [6000, { type: 'call.began', agent: 'a', call: 'bash' }],
  [7000, result('a', 'bash')], [8000, moved('a', { is: 'merging', step: 'checking' })],
  [9000, { type: 'write.started', before: '', after: '', landings: [landing], undoes: [] }], [9000, { type: 'write.ended', done: true }],
  [9000, result(LEAD, 'task')], [10_000, { type: 'turn.ended', outcome: { is: 'answered', text: '' } }],
);

it('derives thinking, tools, waiting and merging from stored events', () => {
  const state = oneJob();
  expect(spansOf(state, LEAD)).toEqual(['thinking 0-1000', 'waiting 1000-9000', 'thinking 9000-10000']);
  expect(spansOf(state, 'a')).toEqual(['waiting 1000-2000', 'thinking 2000-3000', 'tools 3000-5000', 'waiting 5000-6000', 'tools 6000-7000', 'thinking 7000-8000', 'merging 8000-9000']);
  expect(workedMs(agentOf(state, 'a'), 2500, 6500)).toBe(3000);
});

it('does not count the time between a crash and resuming', () => {
  const state = run([0, started], [1, planned(1, { a: [] })], [2, moved('a', { is: 'running' })], [5, calls('a', 'bash')]);
  apply(state, { type: 'turn.resumed', settings, at: 1000 });
  expect([spansOf(state, LEAD), spansOf(state, 'a').at(-1)]).toEqual([['thinking 0-5', 'thinking 1000-'], 'tools 5-5']);
});

it('follows the critical path through dependencies, earlier dispatches and children', () => {
  const state = run(
    [0, started], [0, planned(1, { quick: [], slow: [] })], ...ran('quick', 0, 1), ...ran('slow', 0, 5),
    [6, planned(2, { a: [], b: [], lone: [], joined: ['a', 'b'] })], ...ran('a', 6, 7), ...ran('lone', 6, 11),
    [6, planned(3, { helper: [] }, 'b')], ...ran('helper', 7, 8), ...ran('b', 6, 9), ...ran('joined', 9, 12),
  );
  expect(criticalPath(state, Object.values(state.jobs)).map(({ id }) => id)).toEqual(['slow', 'b', 'helper', 'joined']);
});

it("follows a team's critical path through blockers, a failed attempt and a member's earlier card", () => {
  const card = (id: number, owner: string, status: Card['status'], blockedBy: number[] = []): StoredEvent =>
    ({ type: 'cards.changed', cards: [{ id, subject: '', description: '', status, owner, blockedBy }] });
  const members = ['ada', 'bo', 'cy', 'spare'];
  const state = run(
    [0, started], [0, planned(1, Object.fromEntries(members.map((name) => [name, []])), LEAD, 'team')], ...members.map((name): [number, StoredEvent] => [0, moved(name, { is: 'running' })]),
    [1, card(1, 'cy', 'completed')], [2, card(2, 'ada', 'completed')], [3, card(3, 'ada', 'completed')],
    [4, card(4, 'bo', 'failed', [1, 3])], [5, card(4, 'cy', 'completed', [1, 3])], [6, card(5, 'ada', 'completed')], [7, card(6, 'bo', 'completed', [4])],
    [8, card(2, 'ada', 'completed')], ...members.map((name): [number, StoredEvent] => [9, moved(name, { is: 'answered' })]),
  );
  const path = (from?: number) => criticalPath(state, Object.values(state.jobs), from).map(({ id, card }) => `${id} ${card}`);
  expect(path()).toEqual(['ada 2', 'ada 3', 'bo 4', 'cy 4', 'bo 6']);
  expect(path(4)).toEqual(['cy 4', 'bo 6']);
});

it('draws a long lane with few pieces, in the same proportions', () => {
  const spans = Array.from({ length: 10_000 }, (_, from): Span => ({ is: from < 2500 ? 'tools' : 'thinking', from, to: from + 1, worked: from }));
  expect(piecesOf(spans, { from: 0, to: 20_000 })).toEqual([{ is: 'tools', from: 0, to: 2500 }, { is: 'thinking', from: 2500, to: 10_000 }]);
});

it('writes a receipt', () => {
  const state = oneJob();
  const usage = { ...noUsage(), requests: 4, input: 2000, output: 100, cacheRead: 1500, usd: 0.25 };
  expect(Object.fromEntries(receiptOf(state, Object.values(state.jobs), { from: 0, to: 10_000 }, usage))).toEqual({
    Jobs: '1 landed', Landed: '1 file +3 −0', Checks: '1 passed', Time: "10 s wall, 7.0 s of agents' work", Tokens: '2.1k in 4 requests, 75% of input from cache', Cost: '$0.25',
  });
});
