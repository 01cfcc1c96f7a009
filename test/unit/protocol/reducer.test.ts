import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { isStored, StoredEvent } from '../../../extension/protocol/events';
import { apply, fold } from '../../../extension/protocol/reducer';
import { Settings } from '../../../extension/protocol/settings';
import { isLive } from '../../../extension/protocol/state';
import { noUsage } from '../../../extension/protocol/usage';
import { seeded } from '../../support/seeds';

const tree = 'a'.repeat(40);
const message = { role: 'user', from: 'user', text: 'hello' };
const spec = (label) => ({ label, description: '', prompt: 'p', seat: 'builder', readOnly: false, files: [], dependsOn: [] });
const files = [{ path: 'f', change: 'added', added: 1, removed: 0 }];
const opening = [
  { type: 'run.started', version: 1, run: 'r', root: '/r' },
  { type: 'turn.started', message, mode: 'normal', seat: 'lead', settings: Settings.parse({}) },
  { type: 'dispatch.planned', dispatch: { id: 1, parent: 'lead', call: 'c', context: '', notes: [], kind: 'task' }, jobs: ['j1', 'j2'].map((id) => ({ id, spec: spec(id), after: [] })) },
];

const [agent, job, id] = [fc.constantFrom('lead', 'j1', 'j2'), fc.constantFrom('j1', 'j2'), fc.integer({ min: 1, max: 4 })];
const of = (type, fields = {}) => fc.record({ type: fc.constant(type), ...fields }, { noNullPrototype: true });
const landings = (to) => fc.array(fc.record({ id, agent, files: fc.constantFrom(files, []) }).map((landing) => ({ ...landing, to, before: tree, after: tree, verdict: 'passed' })), { maxLength: 2 });
const event = fc.oneof(
  of('message', { agent, message: fc.constantFrom(message, { role: 'assistant', parts: [], finish: 'stop' }, { role: 'tool', call: 'c', name: 'bash', text: '', failed: false }) }),
  of('mail.sent', { agent, message: fc.constant(message) }),
  of('mail.delivered', { agent }),
  of('call.began', { agent, call: fc.constant('c') }),
  of('usage', { agent, usage: fc.nat(999).map((input) => ({ ...noUsage(), input })) }),
  of('job.moved', { job, status: fc.constantFrom({ is: 'queued' }, { is: 'running' }, { is: 'answered' }, { is: 'stopped', withRun: true }, { is: 'failed', cause: 'x' }) }),
  of('job.saved', { job, work: fc.constant({ base: tree, tree, files, ignored: [] }) }),
  of('job.returned', { job, start: fc.constant({ base: tree, tree, conflicts: [] }), message: fc.constant(message), repair: fc.boolean() }),
  of('question.asked', { question: id.map((number) => ({ id: number, agent: 'lead', kind: 'plan', title: '', detail: '' })) }),
  of('question.answered', { id, answer: fc.constant({ choice: 'yes' }) }),
  of('write.started', { before: fc.constant(tree), after: fc.constant(tree), branch: fc.constant('main'), landings: landings('checkout'), undoes: fc.array(id, { maxLength: 2 }) }),
  of('write.ended', { done: fc.boolean() }),
  of('landed', { landings: landings('stage') }),
  of('stage.narrowed', { landings: landings('stage') }),
  of('turn.ended', { outcome: fc.constant({ is: 'stopped', text: '' }) }),
  of('turn.resumed', { settings: fc.constant(Settings.parse({})) }),
  of('delta', { agent, kind: fc.constant('text'), text: fc.string() }),
);
const runs = fc.array(event, { maxLength: 60, size: 'max' }).map((events) => [...opening, ...events].map((each, at) => ({ ...each, at })));
const copy = (value) => JSON.parse(JSON.stringify(value));
const check = (property) => fc.assert(property, seeded(200));

describe('the reducer', () => {
  it('gives the same state from any point at which state was copied, as the panel relies on', () => {
    check(fc.property(runs, fc.nat(), (events, cut) => {
      const state = copy(fold(events.slice(0, cut % events.length)));
      for (const each of events.slice(cut % events.length)) apply(state, copy(each));
      expect(copy(state)).toEqual(copy(fold(events)));
    }));
  });

  it('gives the same state from the journal as it did live, but for what was streaming', () => {
    check(fc.property(runs, (events) => {
      const settled = (state) => copy({ ...state, agents: Object.values(state.agents).map((each) => ({ ...each, draft: undefined })) });
      expect(settled(fold(events.filter(isStored).map((each) => ({ ...StoredEvent.parse(copy(each)), at: each.at }))))).toEqual(settled(fold(events)));
    }));
  });

  it('changes no event, loses no message or token, and gives exactly the jobs that have ended an end time', () => {
    check(fc.property(runs, (events) => {
      const before = copy(events);
      const state = fold(events);
      const sum = (items, count) => items.reduce((total, item) => total + count(item), 0);
      expect(copy(events)).toEqual(before);
      expect(sum(Object.values(state.agents), ({ messages, inbox }) => messages.length + inbox.length)).toBe(sum(events, (each) => Number('message' in each)));
      expect(sum(Object.values(state.agents), ({ usage }) => usage.input)).toBe(state.usage.input);
      for (const each of Object.values(state.jobs)) expect(each.endedAt === undefined).toBe(isLive(each));
    }));
  });
});
