import { setImmediate as turn } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { Waitlist } from '../../../extension/system/waitlist';
import { seeded } from '../../support/seeds';

/** Prepares numbers, two at a time, each when the test says so. */
function numbers() {
  const [pending, dropped] = [[], []];
  let made = 0;
  const list = new Waitlist({
    prepare: (load, unwanted) => load >= 2 ? undefined : new Promise((resolve, reject) => {
      const number = ++made;
      const entry = { finish: () => resolve(number), fail: () => reject(new Error(`no ${number}`)) };
      pending.push(entry);
      unwanted.addEventListener('abort', () => pending.includes(entry) && pending.splice(pending.indexOf(entry), 1)[0].finish());
    }),
    drop: (item) => dropped.push(item),
  });
  const settle = async (how = 'finish', index = 0) => (pending.splice(index, 1)[0]?.[how](), turn());
  return { list, pending, dropped, settle, made: () => made };
}

it('serves in order of arrival with whatever is ready first, and prepares no more than is wanted', async () => {
  const { list, settle, made } = numbers();
  const taken = [list.take(), list.take(), list.take()];
  await settle('finish', 1);
  await settle();
  await settle();
  expect([await Promise.all(taken), made()]).toEqual([[2, 1, 3], 3]);
});

it('lets one that comes back replace a preparation, but not the last while anybody waits', async () => {
  const { list, pending, dropped, settle } = numbers();
  const taken = Array.from({ length: 5 }, () => list.take());
  for (const item of 'ab') list.giveBack(item);
  await settle();
  expect([pending.length, dropped]).toEqual([1, [2]]);
  for (const item of 'cde') list.giveBack(item);
  expect([await Promise.all(taken), await turn(), dropped]).toEqual([['a', 'b', 1, 'c', 'd'], undefined, [2, 'e', 3]]);
  list.expect(2);
  expect(pending).toHaveLength(2);
});

it('keeps what comes back for a caller who is expected', async () => {
  const { list, dropped } = numbers();
  list.expect(2);
  list.giveBack('a');
  expect(await list.take()).toBe('a');
  await list.clear();
  expect(dropped.sort()).toEqual([1, 2]);
});

it('gives a failure to one caller, and stops preparing ahead after one that nobody waited for', async () => {
  const { list, dropped, settle, made } = numbers();
  const taken = Promise.allSettled([list.take(), list.take()]);
  await settle('fail');
  await settle();
  expect((await taken).map(({ value, reason }) => value ?? reason.message)).toEqual(['no 1', 2]);
  list.expect(8);
  await settle('fail');
  await settle();
  expect([made(), dropped]).toEqual([4, [4]]);
});

it('loses nothing, gives nothing to two callers and leaves nobody waiting, whatever the order of events', async () => {
  const event = fc.tuple(fc.constantFrom('take', 'take', 'finish', 'finish', 'fail', 'leave', 'return', 'expect', 'clear'), fc.nat(3), fc.boolean());
  await fc.assert(fc.asyncProperty(fc.array(event, { maxLength: 30, size: 'max' }), async (events) => {
    const { list, pending, dropped, settle, made } = numbers();
    const [held, callers, work] = [[], [], []];
    let failed = 0;
    for (const [is, which, pauses] of events) {
      if (is === 'take') work.push(list.take(callers[callers.push(new AbortController()) - 1].signal).then((item) => held.push(item), () => undefined));
      else if (is === 'leave') callers[which]?.abort();
      else if (is === 'expect') list.expect(which);
      else if (is === 'clear') work.push(list.clear());
      else if (is === 'return') for (const item of held.splice(which, 1)) list.giveBack(item);
      else if (pending[which % 2]) {
        failed += +(is === 'fail');
        void settle(is, which % 2);
      }
      if (pauses) await turn();
    }
    for (await turn(); pending.length; ) await settle();
    await Promise.all(work);
    await list.clear();
    const all = [...held, ...dropped];
    expect([all.length, new Set(all).size]).toEqual([made() - failed, made() - failed]);
  }), seeded(300));
});
