// Regenerates media/screenshots. With a folder as its argument, it writes every state in every theme there instead.
import { join } from 'node:path';
import { root, startEditor } from './rig.mjs';
import { themes, tour } from './tour.mjs';

const [everything] = process.argv.slice(2);
const published = ['planning-dark', 'running-dark', 'held-light', 'timeline-dark'];

const editor = await startEditor();
try {
  for (const theme of everything ? Object.keys(themes) : ['dark', 'light']) {
    const window = await tour((scene) => editor.open(scene), theme, async (state, { page }) => {
      if (!everything && !published.includes(`${state}-${theme}`)) return;
      await page.mouse.move(200, 15);
      await page.waitForTimeout(500);
      await page.screenshot({ path: join(everything ?? join(root, 'media/screenshots'), `${state}-${theme}.png`) });
    });
    await window.close();
  }
} finally {
  await editor.stop();
}
