import assert from 'node:assert/strict';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, it } from 'mocha';
import { eventually } from '../rig.mjs';
import { call, edit, fanOut, gate, say, script, write } from '../script.mjs';
import { windows } from './windows.mjs';

const list = (...changes) => ['one', 'two', 'three', 'four', 'five', 'six', 'seven', ''].map((line) => Object.assign({}, ...changes)[line] ?? line);
const files = { 'list.txt': list().join('\n') };

describe('a landing', () => {
  const { open } = windows();

  it('merges into a buffer that the user is typing in', async () => {
    const typed = gate();
    const window = await open({ files, answers: fanOut({ tail: { replies: [edit('list.txt', 'seven', 'SEVEN'), [typed, say('Done.')]] } }) });
    const { keyboard } = window.page;
    await window.forceFanOut('shout the last line');
    await window.tab('Board');
    await typed.reached;
    await window.openFile('list.txt');
    await keyboard.type('1');
    typed.open();
    await keyboard.type('234567890', { delay: 60 });
    await window.card('Done', 'tail').waitFor();
    await keyboard.type('-');
    await eventually(async () => assert.deepEqual(await window.lines(), list({ one: '1234567890-one', seven: 'SEVEN' })));
    await keyboard.press('ControlOrMeta+s');
    await eventually(() => assert.equal(window.read('list.txt'), list({ one: '1234567890-one', seven: 'SEVEN' }).join('\n')));
  });

  it('that conflicts is held, and can be finished in the merge editor', async () => {
    const changed = gate();
    const replies = [[write('list.txt', list({ one: 'theirs', seven: 'SEVEN' }).join('\n')), write('added.txt', 'theirs\n'), write('clean.txt', 'clean\n')], [changed, say('Done.')]];
    const window = await open({ files, answers: fanOut({ clash: { replies } }) });
    const { page, button } = window;
    await window.forceFanOut('change the list');
    await changed.reached;
    window.write({ 'list.txt': list({ one: 'mine' }).join('\n'), 'added.txt': 'mine\n' });
    changed.open();
    await window.panel.getByText('All jobs have reported.').waitFor();
    await window.tab('Board');
    assert.equal(window.read('clean.txt'), undefined);

    await button('Apply in Merge Editor', window.card('Needs you', 'clash')).click();
    await eventually(async () => assert.deepEqual(await window.lines('.merge-editor .code-view.result'), list({ one: 'mine', seven: 'SEVEN' })));
    await page.getByRole('tab', { name: 'Merging: added.txt' }).waitFor();
    assert.equal(window.read('clean.txt'), 'clean\n');
    await page.locator('.merge-editor').getByText('Accept Incoming').click();
    await window.command('Merge Editor: Complete Merge');
    await eventually(() => assert.equal(window.read('list.txt'), list({ one: 'mine\ntheirs', seven: 'SEVEN' }).join('\n')));
    assert.equal(window.read('added.txt'), 'mine\n');
  });

  it('that edits a file which the user deleted asks which side to keep', async () => {
    const deleted = gate();
    const window = await open({ files, answers: fanOut({ clash: { replies: [edit('list.txt', 'seven', 'SEVEN'), [deleted, say('Done.')]] } }) });
    await window.forceFanOut('change the list');
    await deleted.reached;
    rmSync(join(window.project, 'list.txt'));
    deleted.open();
    await window.panel.getByText('All jobs have reported.').waitFor();
    await window.tab('Board');
    await window.button('Apply in Merge Editor', window.card('Needs you', 'clash')).click();
    await window.button('Create It', window.dialog).click();
    await eventually(() => assert.equal(window.read('list.txt'), list({ seven: 'SEVEN' }).join('\n')));
  });

  it('under review outlasts a reload, and is accepted, rejected or sent back', async () => {
    const window = await open({ files, settings: { 'fanout.landing': 'review' }, answers: fanOut({
      pair: { replies: [[write('keep.txt', 'keep\n'), write('drop.txt', 'drop\n')]] },
      wrong: { replies: [write('wrong.txt', 'wrong\n')] },
      draft: { replies: [write('draft.txt', 'first\n'), say('Done.'), write('draft.txt', 'second\n')] },
    }) });
    const { page, panel, button, card, read } = window;
    await window.forceFanOut('three jobs');
    await panel.getByText('All jobs have reported.').waitFor();
    await window.tab('Board');
    assert.equal(read('keep.txt'), undefined);
    await Promise.all([page.waitForEvent('load'), window.command('Developer: Reload Window')]);
    await window.chip.getByText('3 need you').waitFor();
    await window.command('Team: Show Job Board');

    await window.command('Team: Review Changes');
    await page.locator('.multiDiffEntry', { hasText: 'keep.txt' }).waitFor();
    await button('Accept keep.txt').click();
    await button('Accept keep.txt').waitFor({ state: 'detached' });
    await button('Reject drop.txt').click();
    await card('Done', 'pair').waitFor();
    await button('Reject', card('Needs you', 'wrong')).click();
    await card('Done', 'wrong').getByText('discarded').waitFor();

    await button('Comment', card('Needs you', 'draft')).click();
    await panel.getByRole('textbox', { name: 'What should draft change?' }).fill('Once more');
    await button('Send Back').click();
    await button('Send Back').waitFor({ state: 'detached' });
    await card('Needs you', 'draft').waitFor();
    await button('Accept All').click();
    await card('Done', 'draft').waitFor();
    assert.deepEqual(['keep', 'drop', 'wrong', 'draft'].map((name) => read(`${name}.txt`)), ['keep\n', undefined, undefined, 'second\n']);
  });

  it("is undone without the user's later edits, as are the lead's own edits", async () => {
    const answers = script({
      lead: [write('lead.txt', 'lead\n'), call('task', { subagents: [{ label: 'tail', prompt: 'Shout the last line.' }] }), say('Finished.')],
      'Shout the last line.': [edit('list.txt', 'seven', 'SEVEN')],
    });
    const window = await open({ files, answers, settings: { 'fanout.team': 'auto' } });
    const { panel, button, card, read } = window;
    await window.command('Team: Show Job Board');
    await window.message('go');
    await panel.getByText('Finished.').waitFor();
    await window.tab('Board');
    window.write({ 'list.txt': list({ one: 'mine', seven: 'SEVEN' }).join('\n') });

    await window.command('Team: Undo Last Landing');
    await card('Done', 'tail').getByText('undone').waitFor();
    assert.deepEqual([read('list.txt'), read('lead.txt')], [list({ one: 'mine' }).join('\n'), 'lead\n']);
    await button('Undo', card('Done', 'lead')).click();
    await eventually(() => assert.equal(read('lead.txt'), undefined));

    await window.command('Team: New Run');
    await window.command('Team: Clean Up Worktrees');
    await window.dialog.getByText(/Free \d+ worktree/).waitFor();
    await button('Clean Up', window.dialog).click();
    await window.toast('Freed').waitFor();
  });
});
