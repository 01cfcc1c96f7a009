import { expect, test } from 'vitest';
import { ownTurn, paced } from '../../../extension/system/pace';

test('callers get a turn of the event loop each, in the order in which they asked', async () => {
  const seen = [];
  await Promise.all([1, 2, 3].map(async (caller) => {
    await ownTurn();
    seen.push(caller);
    process.nextTick(() => seen.push('rest of the turn'));
  }));
  expect(seen.slice(0, 5)).toEqual([1, 'rest of the turn', 2, 'rest of the turn', 3]);
});

test('a loop that would never end lets a timer run', async () => {
  let fired = false;
  setTimeout(() => (fired = true));
  function* untilFired() {
    while (!fired) yield;
  }
  await paced(untilFired(), () => undefined);
  expect(fired).toBe(true);
});
