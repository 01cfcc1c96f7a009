import { describe, expect, it } from 'vitest';
import { Settings } from '../../../extension/protocol/settings';
import { AwakeClock, verdict } from '../../../extension/team/verdict';

const limits = Settings.parse({ 'watchdog.streamStallMs': 100, 'watchdog.idleMs': 1000, 'watchdog.wallClockMs': 2000 });
const judge = (vitals, now) => verdict({ activeAt: 0, progressAt: 0, foregroundTools: 0, backgroundTools: 0, ...vitals }, now, limits);

describe("the watchdog's verdict", () => {
  it.each([
    ['a stream within its patience', { request: { heardAt: 0, stalls: 0 } }, 99, 'fine'],
    ['a first stall', { request: { heardAt: 0, stalls: 0 } }, 100, 'retry'],
    ['a second try, with twice the patience', { request: { heardAt: 0, stalls: 1 } }, 199, 'fine'],
    ['a second stall', { request: { heardAt: 0, stalls: 1 } }, 200, 'retry'],
    ['a third stall', { request: { heardAt: 0, stalls: 2 } }, 400, 'abort'],
    ['no activity', {}, 1000, 'abort'],
    ['no activity during a foreground tool', { foregroundTools: 1 }, 1999, 'fine'],
    ['no activity during a background tool', { backgroundTools: 1 }, 1000, 'abort'],
    ['activity without a completed tool', { activeAt: 1990 }, 2000, 'abort'],
    ['a foreground tool that never completes', { foregroundTools: 1, backgroundTools: 1 }, 2000, 'abort'],
    ['recent progress', { activeAt: 4990, progressAt: 3500 }, 5000, 'fine'],
    ['an active child with only background tools', { activeAt: 8990, backgroundTools: 1 }, 9000, 'fine'],
  ])('on %s', (_, vitals, now, expected) => expect(judge(vitals, now).is).toBe(expected));

  it('says how long is left until the nearest limit', () => {
    expect([judge({}, 400), judge({ request: { heardAt: 390, stalls: 0 } }, 400)].map(({ leftMs }) => leftMs)).toEqual([600, 90]);
  });

  it('aborts nobody for the hours that the host slept', () => {
    let real = 0;
    const clock = new AwakeClock(15, () => real);
    for (const step of [10, 10, 8 * 3_600_000, 10]) {
      real += step;
      clock.tick();
    }
    expect([clock.now(), judge({ request: { heardAt: 0, stalls: 0 } }, clock.now()).is]).toEqual([45, 'fine']);
  });
});
