import { getEventListeners, setMaxListeners } from 'node:events';
import { afterEach, beforeEach, describe, expect, it, vi } from 'vitest';
import { Limiter, type Wait } from '../../../extension/models/limiter';
import { ModelError, type ModelErrorKind } from '../../../extension/models/model';

let limiter: Limiter;
beforeEach(() => {
  vi.useFakeTimers({ now: 0 });
  limiter = new Limiter({ random: () => 0 });
});
afterEach(() => vi.useRealTimers());

const delay = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));
const fail = (kind: ModelErrorKind, retryAfterMs?: number) => () => Promise.reject(new ModelError(kind, 'Refused.', retryAfterMs));
const succeed = () => Promise.resolve('ok');
const times = <T>(n: number, make: () => T) => Array.from({ length: n }, make);

/** Runs the attempts in turn, repeating the last, and records when each began. */
function caller(...attempts: (() => Promise<unknown>)[]) {
  const stop = new AbortController();
  const seen = { stop, starts: [] as number[], waits: [] as Wait[], outcome: undefined as any, endedAt: NaN };
  const attempt = () => attempts[Math.min(seen.starts.push(Date.now()), attempts.length) - 1]!();
  const done = limiter.run(attempt, { signal: stop.signal, onWait: (wait) => seen.waits.push(wait) })
    .catch((error: unknown) => error)
    .then((outcome) => void Object.assign(seen, { outcome, endedAt: Date.now() }));
  return Object.assign(seen, { done });
}

function provider(allowed: number, latencyMs: number, retryAfterMs?: number) {
  const state = { allowed, active: 0, peak: 0, refused: 0, request };
  async function request() {
    if (state.active >= state.allowed) {
      state.refused++;
      await delay(5);
      return fail('rate-limit', retryAfterMs)();
    }
    state.peak = Math.max(state.peak, ++state.active);
    await delay(latencyMs);
    state.active--;
    return 'ok';
  }
  return state;
}

describe('retries', () => {
  it.each([new ModelError('auth', 'x'), new ModelError('invalid', 'x'), new ModelError('overflow', 'x'), new Error('bug')])('pass on %o at once', async (error) => {
    const one = caller(() => Promise.reject(error));
    await vi.runAllTimersAsync();
    expect(one.outcome).toBe(error);
    expect(one.starts).toHaveLength(1);
  });

  it.each(['server', 'broken'] as const)('of %s back off exponentially, hold up nobody else and end with the count', async (kind) => {
    const one = caller(fail(kind));
    await vi.advanceTimersByTimeAsync(100);
    const other = caller(succeed);
    await vi.runAllTimersAsync();
    expect(one.starts).toEqual([0, 500, 1500, 3500, 7500, 15_500]);
    expect(one.waits[1]).toEqual({ is: 'backoff', ms: 1000, cause: 'Refused.', attempt: 2 });
    expect(one.outcome).toMatchObject({ kind, message: 'Refused. Gave up after 6 tries.' });
    expect(other).toMatchObject({ starts: [100], waits: [] });
  });

  it('are spread by jitter', async () => {
    limiter = new Limiter({ random: () => 1 });
    const one = caller(fail('server'), succeed);
    await vi.runAllTimersAsync();
    expect(one).toMatchObject({ starts: [0, 750], outcome: 'ok' });
  });

  it('of an unreachable server are brief until it has answered once', async () => {
    const before = caller(fail('unreachable'));
    await vi.runAllTimersAsync();
    expect(before.starts).toEqual([0, 250, 750]);
    await caller(succeed).done;
    const after = caller(fail('unreachable'));
    await vi.runAllTimersAsync();
    expect(after.starts).toHaveLength(6);
  });
});

describe('rate limits', () => {
  it('hold nobody back before the first refusal', async () => {
    const open = provider(Infinity, 100);
    const callers = times(64, () => caller(open.request));
    await vi.runAllTimersAsync();
    expect(open.peak).toBe(64);
    expect(callers.flatMap((one) => one.waits)).toEqual([]);
  });

  it('make everybody wait out Retry-After', async () => {
    const refused = caller(fail('rate-limit', 7000), succeed);
    await vi.advanceTimersByTimeAsync(1000);
    const other = caller(succeed);
    await vi.runAllTimersAsync();
    expect(refused).toMatchObject({ starts: [0, 7125], outcome: 'ok' });
    expect(other).toMatchObject({ starts: [7000], waits: [{ is: 'throttled' }] });
  });

  it('fail a request that is told to wait an hour, without pausing the rest', async () => {
    const refused = caller(fail('rate-limit', 3_600_000));
    await refused.done;
    expect(refused.outcome).toMatchObject({ kind: 'rate-limit', message: expect.stringContaining('1 try: the provider asks for a wait of 60 minutes') });
    expect(caller(succeed).waits).toEqual([]);
  });

  it('halve concurrency once for a burst, and widen it again on successes', async () => {
    const open = provider(Infinity, 100);
    times(16, () => caller(fail('rate-limit', 1000), open.request));
    await vi.advanceTimersByTimeAsync(1200);
    expect(open.peak).toBe(8);
    times(200, () => caller(open.request));
    await vi.runAllTimersAsync();
    expect(open.peak).toBeGreaterThanOrEqual(16);
  });

  const cases = [1, 2].flatMap((allowed) => [16, 64].flatMap((count) => [50, 60_000].flatMap((latency) => [undefined, 0, 1000].map((after) => ({ allowed, count, latency, after })))));
  it.each(cases)('of $allowed at once let $count callers finish five steps of $latency ms (Retry-After $after)', async ({ allowed, count, latency, after }) => {
    let seed = 1;
    limiter = new Limiter({ random: () => (seed = (seed * 16807) % 2147483647) / 2147483647 });
    const narrow = provider(allowed, latency, after);
    const options = { signal: new AbortController().signal, onWait() {} };
    setMaxListeners(count, options.signal);
    const agents = Promise.allSettled(times(count, async () => {
      for (let step = 0; step < 5; step++) await limiter.run(narrow.request, options);
    }));
    await vi.runAllTimersAsync();
    expect((await agents).filter(({ status }) => status === 'rejected')).toEqual([]);
    expect(narrow.refused).toBeLessThan(count * 4);
    expect(getEventListeners(options.signal, 'abort')).toEqual([]);
  });

  it.each([undefined, 1000])('fail a caller that is always refused, after the others have finished (Retry-After %s)', async (after) => {
    const doomed = caller(fail('rate-limit', after));
    const open = provider(Infinity, 100);
    await vi.advanceTimersByTimeAsync(1);
    const others = times(16, () => caller(open.request));
    await vi.runAllTimersAsync();
    expect(doomed.outcome).toMatchObject({ kind: 'rate-limit', message: 'Refused. Gave up after 9 tries.' });
    expect(doomed.endedAt).toBeLessThan(180_000);
    expect(others.filter((one) => one.outcome !== 'ok' || one.endedAt > 5000)).toEqual([]);
  });
});

describe('an abort', () => {
  it('ends a back-off and a place in the queue, and leaves no timer', async () => {
    const refused = caller(fail('rate-limit', 60_000));
    await vi.advanceTimersByTimeAsync(1);
    const queued = caller(succeed);
    refused.stop.abort('stopped');
    queued.stop.abort('stopped');
    await Promise.all([refused.done, queued.done]);
    expect(refused.outcome).toBe('stopped');
    expect(queued).toMatchObject({ outcome: 'stopped', starts: [] });
    expect(vi.getTimerCount()).toBe(0);
  });

  it('frees the only slot, even one granted a moment before', async () => {
    const refused = caller(fail('rate-limit', 0));
    await vi.advanceTimersByTimeAsync(1);
    refused.stop.abort();
    const granted = caller(succeed);
    const next = caller(succeed);
    granted.stop.abort('stopped');
    await vi.runAllTimersAsync();
    expect(granted).toMatchObject({ outcome: 'stopped', starts: [] });
    expect(next).toMatchObject({ outcome: 'ok', waits: [{ is: 'throttled' }] });
  });
});
