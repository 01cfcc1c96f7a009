// Measures activation, as the editor itself reports it, and the first opening of the panel.
// Usage: npm run package && FANOUT_CODE_SERVER=… node test/bench/startup.mjs
import { startEditor } from '../editor/rig.mjs';

const editor = await startEditor();
try {
  for (let round = 0; round < 3; round++) {
    const { page, panel, input, pick } = await editor.open({ files: { 'a.txt': 'a\n' } });
    const choose = async (title) => {
      await page.keyboard.press('F1');
      await input.fill(`>${title}`);
      await page.locator('.quick-input-list .label-name').getByText(title, { exact: true }).first().waitFor();
      const start = performance.now();
      await pick(title);
      return start;
    };
    await choose('Developer: Show Running Extensions');
    const activation = await page.locator('.runtime-extensions-editor .extension', { hasText: 'Fanout' }).filter({ hasNotText: /scripted/i }).locator('.activation-time').innerText();
    const start = await choose('Team: Show Job Board');
    await panel.getByRole('tab').first().waitFor();
    console.log(`${activation}; panel open after ${Math.round(performance.now() - start)} ms`);
    await page.close();
  }
} finally {
  await editor.stop();
}
