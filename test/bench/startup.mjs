// Measures activation, as the editor itself reports it, and the first opening of the panel.
// Usage: npm run package && FANOUT_CODE_SERVER=… node test/bench/startup.mjs
import { setTimeout as delay } from 'node:timers/promises';
import { eventually, startEditor } from '../editor/rig.mjs';

const OPENING_MS = 3000;

/** Fanout's row in the editor's own report. */
async function activation(window) {
  await window.command('Developer: Startup Performance');
  await window.page.locator('.editor-instance .view-line', { hasText: /System\sInfo/ }).waitFor();
  await window.page.keyboard.press('Control+f');
  await window.page.keyboard.type('fanout.fanout');
  return eventually(async () => {
    const [load, call, finish] = (await window.lines()).find((line) => line.startsWith('| fanout.fanout')).split('|').slice(3).map(Number);
    return { 'load code, ms': load, 'call activate': call, 'finish activate': finish };
  });
}

/** The times from the click on the command, by the page's own clock. Playwright's polling would add up to half a second. */
async function opening({ page, panel, input }) {
  await page.keyboard.press('F1');
  await input.fill('>Team: Show Job Board');
  const { x, y } = await page.locator('.quick-input-list .label-name').getByText('Team: Show Job Board', { exact: true }).first().boundingBox();
  const start = Date.now();
  await page.mouse.click(x + 8, y + 8);
  await delay(OPENING_MS);
  await panel.getByRole('tab').first().waitFor();
  return panel.locator('body').evaluate((body, clicked) => {
    const { performance } = body.ownerDocument.defaultView;
    const since = (time) => Math.round(performance.timeOrigin + time - clicked);
    const script = performance.getEntriesByType('resource').find(({ name }) => name.endsWith('/panel.js'));
    const [painted] = performance.getEntriesByName('first-contentful-paint');
    return { 'frame asks for script': since(script?.startTime), 'has it': since(script?.responseEnd), 'panel painted': since(painted?.startTime) };
  }, start);
}

const editor = await startEditor();
try {
  const rows = [];
  for (let round = 0; round < 3; round++) {
    const window = await editor.open({ files: { 'a.txt': 'a\n' } });
    const opened = await opening(window);
    rows.push({ ...(await activation(window)), ...opened });
    await window.close();
  }
  console.table(rows);
} finally {
  await editor.stop();
}
