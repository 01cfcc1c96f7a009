import assert from 'node:assert/strict';
import { describe, it } from 'mocha';
import { violationsIn } from '../axe.mjs';
import { tour } from '../tour.mjs';
import { windows } from './windows.mjs';

describe('every state of the panel', () => {
  const { open } = windows();

  for (const theme of ['dark', 'light']) {
    it(`has no serious accessibility violation in the ${theme} theme`, async () => {
      const found = [];
      await tour(open, theme, async (state, { panel, editorPanel }) => {
        for (const frame of [panel, editorPanel]) found.push(...(await violationsIn(frame)).map((line) => `${state}: ${line}`));
      });
      assert.deepEqual(found, []);
    });
  }
});
