import assert from 'node:assert/strict';
import { join } from 'node:path';
import { describe, it } from 'mocha';
import { violationsIn } from '../axe.mjs';
import { eventually } from '../rig.mjs';
import { call, gate, say, script, write } from '../script.mjs';
import { windows } from './windows.mjs';

const files = { 'package.json': '{ "scripts": { "test": "node --test" } }\n', 'AGENTS.md': 'Mine.\n' };

describe('the editor', () => {
  const suite = windows();

  it('does not offer to set up a repository whose check is set', async () => {
    const window = await suite.open({ files, settings: { 'fanout.verify': 'true' }, answers: script({ lead: [call('remember', { note: 'A note.' }), say('Noted.')] }) });
    await window.command('Team: Message the Lead');
    await window.button('Try the Demo').waitFor();
    await window.message('hello');
    await window.panel.getByText('Answered in').waitFor();
    await window.command('Team: Open Memory');
    await eventually(async () => assert.match((await window.lines()).join('\n'), /A note/));
    assert.equal(await window.toast('No Thanks').count(), 0);
  });

  it('offers to set a repository up at its first run only, and shows the files before it writes them', async () => {
    const window = await suite.open({ files, answers: script({ lead: [call('remember', { note: 'Prices are in cents.' }), say('Noted.')] }) });
    const { page, panel, button, toast, read } = window;
    await window.command('Team: Message the Lead');
    await button('Try the Demo').waitFor();
    assert.equal(await toast('Set Up Repository').count(), 0);
    await window.message('hello');
    await button('No Thanks', toast('Set Up Repository')).click();
    await panel.getByText('Answered in').waitFor();
    await window.command('Team: New Run');
    await button('Try the Demo').waitFor();
    await window.message('hello again');
    await panel.getByText('Answered in').waitFor();
    await window.command('Team: Open Memory');
    await eventually(async () => assert.match((await window.lines()).join('\n'), /Prices are in cents/));
    assert.equal(await toast('No Thanks').count(), 0);

    await window.command('Team: Set Up Repository');
    await page.locator('.multiDiffEntry', { hasText: /npm\stest/ }).first().waitFor();
    assert.equal(read('.fanout/config.json'), undefined);
    await button('Write Files', toast('as shown')).click();
    await eventually(() => assert.match(read('.fanout/config.json') + read('AGENTS.md'), /"verify": "npm test".*Mine\.\n.*fanout:begin/s));

    window.write({ '.fanout/teams/bad.json': '{ "members": [] }' });
    await window.openFile('bad.json');
    await page.locator('.editor-instance .squiggly-warning').first().waitFor();

    await window.command('Team: Choose Preset');
    await window.pick('cheap');
    await eventually(() => assert.equal(suite.editor.userSettings()['fanout.preset'], 'cheap'));
    await window.command('Welcome: Open Walkthrough...');
    await window.input.fill('Fanout');
    await window.pick('Get Started with Fanout');
    await page.getByText('The demo needs no model and no key.').waitFor();
  });

  it('keeps a shared board with no run, and reads and writes it as beads', async () => {
    const bead = { id: 'shop-7', title: 'Port the parser', status: 'open', colour: 'teal' };
    const window = await suite.open({ files: { 'issues.jsonl': `${JSON.stringify(bead)}\n` } });
    const { page, panel, button, card, input } = window;
    async function chooseFile(command, name) {
      await window.command(command);
      await page.locator('.quick-input-title', { hasText: command }).waitFor();
      await page.locator('.quick-input-list').getByText('issues.jsonl').waitFor();
      await input.fill(join(window.project, name));
      await input.press('Enter');
    }
    await chooseFile('Team: Import Beads', 'issues.jsonl');
    await card('Planned', '#1 Port the parser').waitFor();

    await button('Add Card').click();
    await panel.getByRole('textbox', { name: 'Subject' }).fill('Document it');
    await panel.getByRole('textbox', { name: 'Blocked by' }).fill('9');
    await button('Save').click();
    await panel.getByRole('alert').getByText('9').waitFor();
    assert.deepEqual(await violationsIn(panel), []);
    await panel.getByRole('textbox', { name: 'Blocked by' }).fill('#1');
    await button('Save').click();
    await button('Edit Card', card('Blocked', '#2 Document it')).click();
    await panel.getByRole('textbox', { name: 'Subject' }).fill('Document the parser');
    await button('Save').click();
    await card('Blocked', '#2 Document the parser').getByText('waiting for #1').waitFor();
    await button('Cancel Card', card('Planned', '#1 Port the parser')).click();
    await card('Planned', '#2 Document the parser').waitFor();

    await chooseFile('Team: Export Beads', 'out.jsonl');
    await window.toast('exported').waitFor();
    const exported = window.read('out.jsonl').trim().split('\n').map((line) => JSON.parse(line));
    assert.deepEqual(exported.map(({ title, colour }) => [title, colour]), [['Port the parser', 'teal'], ['Document the parser', undefined]]);
  });

  it("runs a brief given to @team in Chat, shows the lead's answer as text, and stops when cancelled", async () => {
    const answer = 'Landed. [Reload](command:workbench.action.reloadWindow) ![x](https://example.com/x.png) https://example.com/';
    const keybindings = [{ key: 'f6', command: 'workbench.action.chat.open', args: { mode: 'ask', query: '@team -n 1 write the notes', modelSelector: { vendor: 'scripted' } } }];
    const stuck = gate();
    const task = (label) => call('task', { subagents: [{ label, prompt: `Write the ${label} file.` }] });
    const answers = script({
      lead: [task('notes'), say(answer), task('late')],
      'Write the notes file.': [write('notes.txt', 'Notes\n')],
      'Write the late file.': [write('late.txt', 'Late\n'), stuck],
    });
    const window = await suite.open({ files, keybindings, settings: { 'chat.disableAIFeatures': false }, answers });
    await window.command('Team: Message the Lead');
    // The box takes the focus once the panel has loaded, which would close a picker that was opened sooner.
    await window.panel.locator('textarea:focus').waitFor();
    await window.openFile('AGENTS.md');
    await window.page.keyboard.press('F6');
    const response = window.page.locator('.interactive-response', { hasText: 'notes: landed' });
    await response.getByText('[Reload](command:').waitFor();
    assert.equal(await response.locator('.rendered-markdown').locator('a, img').count(), 0);
    assert.equal(window.read('notes.txt'), 'Notes\n');

    await window.page.keyboard.press('F6');
    await stuck.reached;
    await window.page.locator('.interactive-input-part').getByRole('button', { name: /^Cancel/ }).click();
    await window.button('Resume Run').waitFor();
    await window.card('Planned fan-out', 'late').getByText('stopped').waitFor();
    assert.equal(window.read('late.txt'), undefined);
  });
});
