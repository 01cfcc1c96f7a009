import assert from 'node:assert/strict';
import { join } from 'node:path';
import { after, afterEach, before } from 'mocha';
import { root, startEditor } from '../rig.mjs';

/** One editor for the enclosing suite, and a window for each test. A failed test leaves a screenshot in test-results. */
export function windows(options) {
  let window;
  const suite = { open: async (scene) => (window = await suite.editor.open(scene)) };
  before(async () => (suite.editor = await startEditor(options)));
  after(() => suite.editor?.stop());
  afterEach(async function () {
    if (!window) return;
    const { page, errors, close } = window;
    window = undefined;
    if (this.currentTest.state === 'failed') await page.screenshot({ path: join(root, 'test-results', `${this.currentTest.title.replace(/\W+/g, '-')}.png`) });
    await close();
    assert.deepEqual(errors, []);
  });
  return suite;
}
