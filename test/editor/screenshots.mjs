// Regenerates media/screenshots. With a folder as its argument, it writes every state in every theme there instead.
import { join } from 'node:path';
import { root, startEditor } from './rig.mjs';
import { call, edit, fanOut, gate, say, write } from './script.mjs';

const [everything] = process.argv.slice(2);
const published = ['planning-dark', 'running-dark', 'held-light', 'columns-dark'];
const themes = { dark: 'Default Dark Modern', light: 'Default Light Modern', ...(everything && { contrast: 'Default High Contrast' }) };

const files = {
  'package.json': '{ "name": "shop", "type": "module" }\n',
  'src/cart.js': 'export function total(items) {\n  return items.reduce((sum, item) => sum + item.price, 0);\n}\n',
  'src/receipt.js': 'export function receipt(amount) {\n  return `Total: ${amount}`;\n}\n',
  'README.md': '# Shop\n',
};

const editor = await startEditor();
try {
  for (const [theme, name] of Object.entries(themes)) await photograph(theme, name);
} finally {
  await editor.stop();
}

async function photograph(theme, themeName) {
  const [coupons, receipt] = [gate(), gate()];
  const window = await editor.open({
    files,
    settings: { 'workbench.colorTheme': themeName, 'fanout.verify': 'node --check src/cart.js', 'workbench.editor.empty.hint': 'hidden' },
    answers: fanOut({
      coupons: {
        description: 'Apply a coupon to the cart total', files: ['src/cart.js', 'src/coupons.js'], verify: 'node --check src/coupons.js',
        replies: [
          [say('I will read the cart first.'), call('read_file', { path: 'src/cart.js' })],
          [write('src/coupons.js', 'export const rates = { SPRING: 0.1 };\n'), edit('src/cart.js', 'total(items)', 'total(items, rate = 0)'), edit('src/cart.js', ', 0);', ', 0) * (1 - rate);')],
          [say('`total` now takes a **rate**:\n\n```js\ntotal(items, rates.SPRING)\n```\n'), coupons],
        ],
      },
      receipt: { description: 'Show the discount on the receipt', files: ['src/receipt.js'], replies: [edit('src/receipt.js', '${amount}', '${amount}, after discount'), [receipt, say('Done.')]] },
      docs: { description: 'Document coupons', files: ['README.md'], dependsOn: ['coupons'], replies: [write('README.md', '# Shop\n\nCoupons take a share off the total.\n')] },
      audit: { description: 'List other users of total()', readOnly: true, replies: [[receipt, say(' ')], say(' '), say(' ')] },
    }, { intro: 'This splits into four jobs.', answer: 'Coupons and their docs have **landed**.\n\n- `receipt` is held: you changed the same line.\n- `audit` gave no answer.' }),
  });
  const { page, panel, button, card } = window;
  async function shoot(state) {
    if (!everything && !published.includes(`${state}-${theme}`)) return;
    await page.mouse.move(200, 15);
    await page.waitForTimeout(500);
    await page.screenshot({ path: join(everything ?? join(root, 'media/screenshots'), `${state}-${theme}.png`) });
  }

  await window.openFile('cart.js');
  await window.command('Team: New Run');
  await button('Try the Demo').waitFor();
  await shoot('empty');
  await window.message('Add coupons to the shop');
  await button('Approve').waitFor();
  await shoot('planning');
  await button('Approve').click();
  await Promise.all([coupons.reached, receipt.reached]);
  await window.tab('Board');
  await shoot('running');
  await window.tab('Sessions');
  await shoot('session');

  window.write({ 'src/receipt.js': files['src/receipt.js'].replace('Total', 'To pay') });
  coupons.open();
  receipt.open();
  await window.tab('Lead');
  await panel.getByText('Answered in').waitFor();
  await shoot('answered');
  await window.tab('Board');
  await shoot('held');
  await window.command('Team: Open Job Board in Editor');
  await window.editorPanel.getByRole('region', { name: 'Done' }).waitFor();
  await window.command('View: Toggle Primary Side Bar Visibility');
  await shoot('columns');
  await window.command('View: Close Editor');
  await window.command('Team: Show Job Board');
  await button('Discard', card('Needs you', 'audit')).click();
  await button('Apply in Merge Editor').click();
  await page.locator('.merge-editor').getByText('Accept Incoming').waitFor();
  await shoot('done');
  await window.tab('Runs');
  await button('Open').waitFor();
  await shoot('runs');
  await window.close();
}
