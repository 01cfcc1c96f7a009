import assert from 'node:assert/strict';
import { describe, it } from 'mocha';
import { violationsIn } from '../axe.mjs';
import { themes, tour } from '../tour.mjs';
import { windows } from './windows.mjs';

describe('every state of the panel', () => {
  const { open } = windows();

  for (const theme of Object.keys(themes)) {
    it(`has no serious accessibility violation in the ${theme} theme`, async () => {
      const found = [];
      const window = await tour(open, theme, async (state, { panel, editorPanel }) => {
        for (const frame of [panel, editorPanel]) found.push(...(await violationsIn(frame)).map((line) => `${state}: ${line}`));
        if (state === 'done') assert.equal(await panel.getByRole('button', { name: 'Go to the End' }).count(), 0);
      });
      assert.deepEqual(found, []);
      const [shown, themed] = await window.panel.locator('vscode-button[appearance="secondary"]').first().evaluate((button) => {
        const probe = button.parentElement.appendChild(button.ownerDocument.createElement('i'));
        probe.style.background = 'var(--vscode-button-secondaryBackground, transparent)';
        return [button, probe].map((element) => button.ownerDocument.defaultView.getComputedStyle(element).backgroundColor);
      });
      assert.equal(shown, themed);
      // Shows that axe was looking at the panel, and could judge its colours.
      await window.panel.locator('article h3').evaluate((heading) => (heading.style.color = 'color-mix(in srgb, var(--vscode-editor-background) 90%, var(--vscode-foreground))'));
      assert.match((await violationsIn(window.panel)).join(), /color-contrast/);
    });
  }
});
