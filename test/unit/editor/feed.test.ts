import fc from 'fast-check';
import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { Feed } from '../../../extension/editor/feed';
import { LEAD, type RunEvent } from '../../../extension/protocol/events';
import { ToPanel } from '../../../extension/protocol/panel';
import { type Part, putTogether } from '../../../extension/protocol/parts';
import { apply } from '../../../extension/protocol/reducer';
import { emptyState } from '../../../extension/protocol/state';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const delta = (text: string, kind: 'text' | 'reasoning' = 'text'): RunEvent => ({ type: 'delta', agent: LEAD, kind, text, at: 0 });
const reply: RunEvent = { type: 'message', agent: LEAD, message: { role: 'assistant', parts: [{ type: 'text', text: 'x'.repeat(100) }], finish: 'stop' }, at: 0 };

function connect() {
  const ends = { host: emptyState(), page: emptyState(), posted: [] as string[] };
  const parts: Part[] = [];
  const feed = new Feed(() => ends.host, (sent) => {
    ends.posted.push(JSON.stringify(sent));
    const message = ToPanel.parse(JSON.parse(ends.posted.at(-1)!));
    if (message.type === 'part') parts.push(message.part);
    if (message.type === 'state') ends.page = putTogether(parts.splice(0), message.state);
    if (message.type === 'events') for (const event of message.events) apply(ends.page, event);
  });
  const emit = (event: RunEvent) => {
    apply(ends.host, event);
    feed.push(Object.freeze(event));
  };
  return { ends, feed, emit };
}

it('gives the page each event once, however loads, resets and batches interleave', () => {
  fc.assert(fc.property(fc.array(fc.constantFrom('text', 'reasoning', 'reply', 'load', 'reset', 'tick'), { maxLength: 40, size: 'max' }), (steps) => {
    const { ends, feed, emit } = connect();
    feed.start();
    for (const [index, step] of steps.entries()) {
      if (step === 'text' || step === 'reasoning') emit(delta(`${index} `, step));
      else if (step === 'reply') emit(reply);
      else if (step === 'load') feed.start();
      else if (step === 'tick') vi.runAllTimers();
      else {
        ends.host = emptyState();
        feed.reset();
      }
    }
    vi.runAllTimers();
    expect(ends.page).toEqual(ends.host);
  }));
});

it('posts a long run in parts, and then only what changed, joined into one event', () => {
  const { ends, feed, emit } = connect();
  for (let count = 0; count < 10_000; count++) emit(reply);
  feed.start();
  expect(ends.page).toEqual(ends.host);
  expect(Math.max(...ends.posted.splice(0).map(({ length }) => length))).toBeLessThan(100_000);
  for (const word of ['a ', 'few ', 'words']) emit(delta(word));
  vi.runAllTimers();
  expect(ends.posted.map((text) => JSON.parse(text))).toEqual([{ type: 'events', events: [delta('a few words')] }]);
});

it('posts nothing before a page has loaded or after it has gone', () => {
  const { ends, feed, emit } = connect();
  emit(reply);
  feed.reset();
  vi.runAllTimers();
  expect(ends.posted).toEqual([]);
  feed.start();
  ends.posted.length = 0;
  emit(reply);
  feed.stop();
  emit(reply);
  vi.runAllTimers();
  expect(ends.posted).toEqual([]);
});

it('keeps the page in step when events come while a long run is still on its way', async () => {
  vi.useRealTimers();
  const { ends, feed, emit } = connect();
  emit({ type: 'turn.started', message: { role: 'user', from: 'user', text: 'Go.' }, mode: 'normal', seat: 'lead', settings: {}, at: 1 });
  for (let count = 0; count < 50_000; count++) emit(reply);
  feed.start();
  expect(ends.page.agents[LEAD].messages).toEqual([]);
  emit(delta('more'));
  emit({ type: 'notice', level: 'info', text: 'Meanwhile.', at: 2 });
  emit({ type: 'turn.ended', outcome: { is: 'answered', text: '' }, at: 3 });
  feed.flush();
  await vi.waitUntil(() => ends.posted.at(-1).includes('turn.ended'), { timeout: 60_000 });
  expect(JSON.stringify(ends.page.agents)).toBe(JSON.stringify(ends.host.agents));
  expect(ends.page.notices).toEqual(ends.host.notices);
});
