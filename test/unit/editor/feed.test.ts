import fc from 'fast-check';
import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { Feed } from '../../../extension/editor/feed';
import type { RunEvent } from '../../../extension/protocol/events';
import { fillIn, missingUntil } from '../../../extension/protocol/excerpts';
import type { Message } from '../../../extension/protocol/messages';
import { type Part, putTogether, takeApart } from '../../../extension/protocol/parts';
import { apply } from '../../../extension/protocol/reducer';
import { emptyState, LEAD } from '../../../extension/protocol/state';
import { latestWords } from '../../../webview/board/glance';
import { withJobs } from '../webview/states';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => {
  // A turn of `paced` that is left open would carry the fake time into the next test.
  if (vi.isFakeTimers()) vi.runAllTimers();
  vi.useRealTimers();
});

const delta = (text: string, kind: 'text' | 'reasoning' = 'text'): RunEvent => ({ type: 'delta', agent: LEAD, kind, text, at: 0 });
const reply: RunEvent = { type: 'message', agent: LEAD, message: { role: 'assistant', parts: [{ type: 'text', text: 'x'.repeat(100) }], finish: 'stop' }, at: 0 };

const nobody = { words: [], sentences: [] };
const leadsWords = { ...nobody, words: [LEAD] };

function connect() {
  const ends = { host: emptyState(), page: emptyState(), posted: [] as string[] };
  const parts: Part[] = [];
  const feed = new Feed(() => ends.host, (sent) => {
    ends.posted.push(JSON.stringify(sent));
    const message = JSON.parse(ends.posted.at(-1)!);
    if (message.type === 'part') parts.push(message.part);
    if (message.type === 'state') ends.page = putTogether(parts.splice(0), message.state);
    if (message.type === 'excerpt') fillIn(ends.page, message.excerpt);
    if (message.type === 'events') for (const event of message.events) apply(ends.page, event);
  });
  const emit = (event: RunEvent) => {
    apply(ends.host, event);
    feed.push(Object.freeze(event));
  };
  return { ends, feed, emit };
}

it('gives the page each event once, however loads, resets, batches and its interest interleave', () => {
  const kinds = fc.constantFrom('text', 'reasoning', 'reply', 'call', 'result', 'rest', 'load', 'reset', 'tick', 'words', 'sentences', 'nobody', 'fetch');
  const fresh = () => withJobs({ a: { is: 'running' } });
  fc.assert(fc.property(fc.array(fc.tuple(kinds, fc.constantFrom(LEAD, 'a1')), { maxLength: 60, size: 'max' }), (steps) => {
    const { ends, feed, emit } = connect();
    ends.host = fresh();
    feed.start();
    for (const [at, [step, agent]] of steps.entries()) {
      const add = (message: Message) => emit({ type: 'message', agent, message, at });
      if (step === 'text' || step === 'reasoning') emit({ type: 'delta', agent, kind: step, text: at % 3 ? `${at} ` : `${at}. `, at });
      else if (step === 'reply') emit({ ...reply, agent, at });
      else if (step === 'call') add({ role: 'assistant', finish: 'stop', parts: ['x', 'y'].map((id) => ({ type: 'call', id, name: 'glob', input: '{}' })) });
      else if (step === 'result') add({ role: 'tool', call: at % 2 ? 'x' : 'y', name: 'glob', text: `${at}`, failed: false });
      else if (step === 'rest') emit({ type: 'activity', agent, at });
      else if (step === 'load') feed.start();
      else if (step === 'tick') vi.runAllTimers();
      else if (step === 'nobody') feed.follow(nobody);
      else if (step === 'fetch') feed.fetch(agent, at % 5, at);
      else if (step !== 'reset') feed.follow({ ...nobody, [step]: [agent] });
      else {
        ends.host = fresh();
        feed.reset();
      }
    }
    feed.follow({ ...nobody, words: [LEAD, 'a1'] });
    vi.runAllTimers();
    for (const { id, messages } of Object.values(ends.page.agents)) {
      expect(messages).toHaveLength(ends.host.agents[id].messages.length);
      feed.fetch(id, 0, missingUntil(messages, 0) ?? 0);
    }
    expect(ends.page).toEqual(ends.host);
  }), { numRuns: 500 });
});

it('posts only the tail of a long transcript, the rest in parts when asked, and then only what changed, joined into one event', () => {
  const { ends, feed, emit } = connect();
  for (let count = 0; count < 10_000; count++) emit(reply);
  feed.start();
  expect(ends.posted.join('').length).toBeLessThan(20_000);
  expect(missingUntil(ends.page.agents[LEAD].messages, 9940)).toBeUndefined();
  feed.fetch(LEAD, 0, missingUntil(ends.page.agents[LEAD].messages, 0));
  expect(ends.page).toEqual(ends.host);
  expect(Math.max(...ends.posted.splice(0).map(({ length }) => length))).toBeLessThan(100_000);
  feed.follow(leadsWords);
  for (const word of ['a ', 'few ', 'words']) emit(delta(word));
  vi.runAllTimers();
  expect(ends.posted.map((text) => JSON.parse(text))).toEqual([{ type: 'events', events: [delta('a few words')] }]);
});

it('takes a run apart with every message, unless it is told which', () => {
  const { ends, emit } = connect();
  for (let count = 0; count < 1000; count++) emit(reply);
  const { parts, rest } = takeApart(ends.host);
  expect(putTogether(parts, rest)).toEqual(ends.host);
});

it('posts no text that nobody follows, and no messages of an agent that does not exist', () => {
  const { ends, feed, emit } = connect();
  feed.start();
  ends.posted.length = 0;
  emit(delta('Unseen. '));
  for (const id of ['j9', 'constructor']) feed.fetch(id, 0, 10);
  vi.runAllTimers();
  expect(ends.posted).toEqual([]);
});

it('keeps a card at the last whole sentence, with one batch for each', () => {
  const { ends, feed, emit } = connect();
  feed.start();
  feed.follow({ ...nobody, sentences: [LEAD] });
  ends.posted.length = 0;
  for (const piece of ['It is', ' in a.', 'js', '.', ' It **fails.', '**', ' there', '\n', '- One', ' more! ', 'And']) {
    emit(delta(piece));
    vi.runAllTimers();
    expect(latestWords(ends.page.agents[LEAD], 0)).toBe(latestWords(ends.host.agents[LEAD], 0));
  }
  expect(ends.posted).toHaveLength(4);
});

it('posts the first event of a quiet spell at once, and the next a frame later', () => {
  const { ends, feed, emit } = connect();
  feed.start();
  vi.advanceTimersByTime(1000);
  ends.posted.length = 0;
  const postedAfter = (ms: number) => {
    emit(reply);
    vi.advanceTimersByTime(ms);
    return ends.posted.length;
  };
  expect([postedAfter(1), postedAfter(1), postedAfter(16)]).toEqual([1, 1, 2]);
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
  feed.follow(leadsWords);
  feed.fetch(LEAD, 0, 50_001);
  expect(ends.page.agents[LEAD].messages[49_000]).toBeUndefined();
  emit(delta('more'));
  emit({ type: 'notice', level: 'info', text: 'Meanwhile.', at: 2 });
  emit({ type: 'turn.ended', outcome: { is: 'answered', text: '' }, at: 3 });
  feed.flush();
  await vi.waitUntil(() => ends.posted.at(-1).includes('turn.ended'), { timeout: 60_000 });
  expect(JSON.stringify(ends.page.agents)).toBe(JSON.stringify(ends.host.agents));
  expect(ends.page.notices).toEqual(ends.host.notices);
});
