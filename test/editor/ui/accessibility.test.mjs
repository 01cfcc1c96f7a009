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
      const window = await tour(open, theme, async (state, { panel, editorPanel }) => {
        for (const frame of [panel, editorPanel]) found.push(...(await violationsIn(frame)).map((line) => `${state}: ${line}`));
      });
      assert.deepEqual(found, []);
      // Shows that axe was looking at the panel, and could judge its colours.
      await window.panel.locator('article h3').evaluate((heading) => (heading.style.color = 'var(--vscode-sideBar-background)'));
      assert.match((await violationsIn(window.panel)).join(), /color-contrast/);
    });
  }
});
