// One run through every state of the panel, shown at once in the side bar and in an editor tab.
import { call, edit, fanOut, gate, say, write } from './script.mjs';

export const themes = { dark: 'Default Dark Modern', light: 'Default Light Modern', contrast: 'Default High Contrast' };

const files = {
  'package.json': '{ "name": "shop", "type": "module" }\n',
  'src/cart.js': 'export function total(items) {\n  return items.reduce((sum, item) => sum + item.price, 0);\n}\n',
  'src/receipt.js': 'export function receipt(amount) {\n  return `Total: ${amount}`;\n}\n',
  'README.md': '# Shop\n',
};

/** `open` opens a window, and `visit` is given each state's name and that window. */
export async function tour(open, theme, visit) {
  const [coupons, receipt] = [gate(), gate()];
  const window = await open({
    files,
    settings: { 'workbench.colorTheme': themes[theme], 'fanout.verify': 'node --check src/cart.js' },
    page: { viewport: { width: 1400, height: 800 } },
    answers: fanOut({
      coupons: {
        description: 'Apply a coupon to the cart total', files: ['src/cart.js', 'src/coupons.js'], verify: 'node --check src/coupons.js',
        replies: [
          [say('I will read the cart first.'), call('read_file', { path: 'src/cart.js' })],
          [write('src/coupons.js', 'export const rates = { SPRING: 0.1 };\n'), edit('src/cart.js', 'total(items)', 'total(items, rate = 0)'), edit('src/cart.js', ', 0);', ', 0) * (1 - rate);')],
          [say('`total` in `src/cart.js:1` now takes a **rate**:\n\n```js\ntotal(items, rates.SPRING)\n```\n'), coupons],
        ],
      },
      receipt: { description: 'Show the discount on the receipt', files: ['src/receipt.js'], replies: [edit('src/receipt.js', '${amount}', '${amount}, after discount'), [receipt, say('Done.')]] },
      docs: { description: 'Document coupons', files: ['README.md'], dependsOn: ['coupons'], replies: [write('README.md', '# Shop\n\nCoupons take a share off the total.\n')] },
      audit: { description: 'List other users of total()', readOnly: true, replies: [[receipt, say(' ')], say(' '), say(' ')] },
    }, { intro: 'This splits into four jobs.', answer: 'Coupons and their docs have **landed**.\n\n- `receipt` is held: you changed the same line of `src/receipt.js`.\n- `audit` gave no answer.' }),
  });
  const { panel, editorPanel, button, card } = window;
  async function stop(state, narrow, wide = narrow) {
    for (const [tab, frame] of [[narrow, panel], [wide, editorPanel]]) {
      await window.tab(tab, frame);
      await frame.locator(state === 'empty' ? 'vscode-button' : tab === 'Timeline' ? 'dt' : 'article').first().waitFor();
    }
    await visit(state, window);
  }

  await window.command('Team: New Run');
  await button('Try the Demo').waitFor();
  await window.command('Team: Open Job Board in Editor');
  await stop('empty', 'Lead', 'Board');
  await window.message('Add coupons to the shop');
  await panel.getByRole('img', { name: 'Dependencies' }).waitFor();
  await stop('planning', 'Lead');
  await button('Edit docs').click();
  await editorPanel.getByRole('textbox', { name: 'Message to the lead' }).fill('/team ');
  await editorPanel.getByRole('option', { name: '--parts' }).waitFor();
  await visit('editing', window);
  await editorPanel.getByRole('textbox', { name: 'Message to the lead' }).fill('');
  await button('Cancel').click();
  await button('Approve').click();
  await Promise.all([coupons.reached, receipt.reached]);
  await window.tab('Board');
  await card('Running', 'coupons').getByText('2 files +3 −2').waitFor();
  await card('Running', 'receipt').getByText('1 file +1 −1').waitFor();
  await stop('running', 'Board');
  await stop('session', 'Sessions');

  window.write({ 'src/receipt.js': files['src/receipt.js'].replace('Total', 'To pay') });
  coupons.open();
  receipt.open();
  await window.tab('Lead');
  await panel.getByText('Answered in').waitFor();
  await stop('held', 'Board');
  await window.tab('Board', editorPanel);
  await button('audit', card('Needs you', 'audit')).click();
  await button('audit', editorPanel).click();
  await stop('failed', 'Sessions');
  await stop('timeline', 'Timeline');
  await window.tab('Board');
  for (const label of ['audit', 'receipt']) await button('Discard', card('Needs you', label)).click();
  await card('Done', 'receipt').waitFor();
  await stop('done', 'Lead');
  await window.tab('Board', editorPanel);
  await button('Add Card', editorPanel).click();
  await window.tab('Runs');
  await button('Open').waitFor();
  await visit('runs', window);
  return window;
}
