import { setImmediate as turn } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { Waitlist } from '../../../extension/system/waitlist';
import { seeded } from '../../support/seeds';

/** Prepares numbers, two at a time, each when the test says so. */
function numbers() {
  const pending = [];
  let made = 0;
  const list = new Waitlist((underWay, signal) => underWay >= 2 ? undefined : new Promise((resolve, reject) => {
    const number = ++made;
    const entry = { finish: () => resolve(number), fail: () => reject(new Error(`no ${number}`)) };
    pending.push(entry);
    signal.addEventListener('abort', () => pending.includes(entry) && pending.splice(pending.indexOf(entry), 1)[0].finish());
  }));
  const settle = async (how = 'finish', index = 0) => (pending.splice(index, 1)[0]?.[how](), turn());
  return { list, pending, settle, made: () => made };
}

it('serves in order of arrival with whatever is ready first, and prepares no more than is still wanted', async () => {
  const { list, settle, made } = numbers();
  const taken = [list.take(), list.take(), list.take(), list.take()];
  await settle('finish', 1);
  expect(list.pass(2)).toBe(true);
  await settle();
  await settle();
  expect([await Promise.all(taken), made(), list.pass(1)]).toEqual([[2, 2, 1, 3], 3, false]);
});

it('keeps what comes back for a caller who would otherwise wait for a preparation', async () => {
  const { list } = numbers();
  const first = list.take();
  expect([list.pass('a'), list.pass('b'), await first, await list.take()]).toEqual([true, true, 'a', 'b']);
  expect(await list.clear()).toEqual([1]);
});

it('gives a failure to one caller, and stops preparing ahead after one that nobody waited for', async () => {
  const { list, settle, made } = numbers();
  const taken = Promise.allSettled([list.take(), list.take()]);
  await settle('fail');
  await settle();
  expect((await taken).map(({ value, reason }) => value ?? reason.message)).toEqual(['no 1', 2]);
  list.expect(8);
  await settle('fail');
  await settle();
  expect([made(), await list.clear()]).toEqual([4, [4]]);
});

it('loses nothing, gives nothing to two callers and leaves nobody waiting, whatever the order of events', async () => {
  const event = fc.tuple(fc.constantFrom('take', 'take', 'finish', 'finish', 'fail', 'leave', 'return', 'expect', 'clear'), fc.nat(3), fc.boolean());
  await fc.assert(fc.asyncProperty(fc.array(event, { maxLength: 30, size: 'max' }), async (events) => {
    const { list, pending, settle, made } = numbers();
    const [held, dropped, callers, work] = [[], [], [], []];
    let failed = 0;
    for (const [is, which, pauses] of events) {
      if (is === 'take') work.push(list.take(callers[callers.push(new AbortController()) - 1].signal).then((item) => held.push(item), () => undefined));
      else if (is === 'leave') callers[which]?.abort();
      else if (is === 'expect') list.expect(which);
      else if (is === 'clear') work.push(list.clear().then((items) => dropped.push(...items)));
      else if (is === 'return') dropped.push(...held.splice(which, 1).filter((item) => !list.pass(item)));
      else if (pending[which % 2]) {
        failed += +(is === 'fail');
        void settle(is, which % 2);
      }
      if (pauses) await turn();
    }
    for (await turn(); pending.length; ) await settle();
    await Promise.all(work);
    const all = [...held, ...dropped, ...(await list.clear())];
    expect([all.length, new Set(all).size]).toEqual([made() - failed, made() - failed]);
  }), seeded(300));
});
