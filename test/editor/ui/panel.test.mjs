import assert from 'node:assert/strict';
import { once } from 'node:events';
import { symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { describe, it } from 'mocha';
import { violationsIn } from '../axe.mjs';
import { eventually, root, writeFiles } from '../rig.mjs';
import { call, fanOut, gate, overheard, say, script, write } from '../script.mjs';
import { windows } from './windows.mjs';

const files = { 'README.md': '# Project\n', 'src/cart.js': 'one\ntwo\nthree\n', 'src/tax rates.js': '\n' };

describe('the panel', () => {
  const { open } = windows();

  it('starts a plan as the user edited it, and ends with a timeline and a receipt', async () => {
    const subagents = [
      { label: 'api', prompt: 'Write the API.', files: ['api.js'] },
      { label: 'docs', prompt: 'Write the docs.', files: ['docs.md'], dependsOn: ['api'] },
      { label: 'extra', prompt: 'Write something extra.', files: ['extra.js'] },
    ];
    const answers = script({
      lead: [call('task', { subagents })],
      'Write the API in my words.': [write('api.js', 'edited\n')],
      'Write the docs.': [write('docs.md', 'docs\n')],
      'Write something extra.': [write('extra.js', 'extra\n')],
      'Look around.': [write('look.txt', 'an explorer cannot write\n')],
    });
    const window = await open({ files, answers, settings: { 'fanout.budget.usd': 7 } });
    const { panel, button, card, read } = window;
    const field = (name) => panel.getByRole('textbox', { name, exact: true });
    await window.command('Team: Show Job Board');
    await window.message('build it');
    await panel.getByRole('img', { name: 'Dependencies: docs after api' }).waitFor();
    await panel.getByText('Budget left: $7.00').waitFor();

    await button('Drop extra').click();
    await button('Edit api').click();
    await field('Prompt').fill('Write the API in my words.');
    await panel.getByRole('combobox', { name: 'Model' }).selectOption('vscode/scripted/other');
    await field('After').fill('docs');
    await button('Save').click();
    await button('Approve').click();
    await panel.getByRole('alert').getByText(/cycle|circle/i).waitFor();
    await button('Edit api').click();
    await field('After').fill('');
    await button('Save').click();
    await button('Add Child').click();
    await field('Label').fill('look');
    await field('Prompt').fill('Look around.');
    await panel.getByRole('combobox', { name: 'Seat' }).selectOption('explorer');
    await button('Save').click();
    await button('Approve').click();

    await panel.getByRole('region', { name: 'Receipt' }).getByText('2 landed, 1 answered').waitFor();
    assert.deepEqual(['api.js', 'docs.md', 'extra.js', 'look.txt'].map(read), ['edited\n', 'docs\n', undefined, undefined]);
    await card('Planned fan-out', 'api').getByText('scripted/other').waitFor();
    await window.tab('Timeline');
    await panel.getByRole('img', { name: /^docs.*waiting.*thinking/ }).waitFor();
    await panel.getByText(/Critical path: (api → docs|look)/).waitFor();
  });

  it("opens a running child's files, diff and terminal, and takes a message to it", async () => {
    const [typing, working] = [gate(), gate()];
    const answers = overheard(fanOut({ maker: { replies: [
      write('src/new.js', 'first\nsecond\n'),
      [say('See `src/new.js:2`, [the secret](../outside.txt) and `src/link.txt`.\n\n```sh\nnpm run <it>\n```\n\n- One\n- Tw'), typing, say('o, **bold**\n'), working],
    ] } }));
    const window = await open({ files, answers, page: { permissions: ['clipboard-read', 'clipboard-write'] } });
    const { page, panel, button } = window;
    await window.forceFanOut('make it');
    await typing.reached;
    writeFiles(join(window.project, '..'), { 'outside.txt': 'secret\n' });
    symlinkSync(join(window.project, '../outside.txt'), join(window.project, 'src/link.txt'));
    await window.tab('Board');
    await window.card('Running', 'maker').getByText('Edited src/new.js').waitFor();
    await window.card('Running', 'maker').getByText('One', { exact: true }).waitFor();
    await window.tab('Sessions');

    // What the reader has selected outlasts the words that follow it.
    await panel.getByRole('listitem').getByText('One').selectText();
    typing.open();
    await panel.getByRole('listitem').getByText('Two, bold').waitFor();
    assert.equal(await panel.locator('body').evaluate((body) => body.ownerDocument.getSelection().toString()), 'One');
    await button('Copy').click();
    await eventually(async () => assert.equal(await page.evaluate('navigator.clipboard.readText()'), 'npm run <it>'));

    await button('the secret').click();
    await panel.getByRole('alert').getByText('no file "../outside.txt"').waitFor();
    await button('src/link.txt').click();
    await panel.getByRole('alert').getByText('no file "src/link.txt"').waitFor();
    await button('src/new.js:2').click();
    await page.getByText('Ln 2, Col 1').waitFor();
    assert.deepEqual(await window.lines(), ['first', 'second', '']);
    assert.equal(window.read('src/new.js'), undefined);
    await button('Open Diff').click();
    await page.locator('.multiDiffEntry', { hasText: 'new.js' }).waitFor();

    await button('Open Terminal in Worktree').click();
    await page.locator('.terminal-wrapper.active', { hasText: 'part of this job' }).click();
    await page.keyboard.type('echo mine > typed.txt && echo written-$((1+1))\n');
    await page.locator('.terminal-wrapper.active', { hasText: 'written-2' }).waitFor();

    await panel.getByRole('textbox', { name: 'Message to maker' }).fill('Mind the tax');
    await button('Send').click();
    await panel.getByText('Queued: Mind the tax').waitFor();
    working.open();
    await eventually(() => assert.equal(window.read('typed.txt'), 'mine\n'));
    assert.match(answers.heard(), /Mind the tax/);
  });

  it('completes, remembers, queues and stops from the keyboard, and keeps its place while hidden', async () => {
    const [first, second] = [gate(), gate()];
    const long = Array.from({ length: 80 }, (_, line) => `Line ${line}.`).join('\n\n');
    const answers = overheard(script({ lead: [[say(long), first], [second]] }));
    const window = await open({ files, answers });
    const { page, panel } = window;
    const box = panel.getByRole('textbox', { name: 'Message to the lead' });
    const holds = (text) => eventually(async () => assert.equal(await box.inputValue(), text));

    await page.locator('.explorer-folders-view').getByText('README.md').click({ button: 'right' });
    await eventually(async () => {
      await page.getByRole('menuitem', { name: 'Add to Team Brief' }).click({ timeout: 2000 }).catch(() => undefined);
      await box.waitFor({ timeout: 2000 });
    });
    await holds('@README.md ');
    await box.fill('');
    await window.openFile('cart.js');
    await page.keyboard.press('Control+Alt+j');
    await panel.locator('textarea:focus').waitFor();
    await page.keyboard.type('/t');
    await page.keyboard.press('Tab');
    await panel.getByRole('option', { name: '--parts' }).waitFor();
    await page.keyboard.press('ArrowDown');
    await page.keyboard.press('Enter');
    await holds('/team --parts ');
    await box.fill('read @tax');
    await panel.getByRole('option', { name: 'tax rates.js' }).waitFor();
    await box.press('Enter');
    await holds('read @"src/tax rates.js" ');
    await box.press('Enter');
    await first.reached;

    await window.message('and this too');
    await panel.getByText('Queued: and this too').waitFor();
    await holds('');
    await box.press('ArrowUp');
    await holds('and this too');
    await box.press('ArrowUp');
    await holds('read @"src/tax rates.js" ');
    first.open();
    await second.reached;
    assert.match(answers.heard(), /src\/tax rates\.js.*and this too/s);
    await box.press('Escape');
    await window.button('Resume Run').waitFor();

    const area = panel.locator('.area');
    const rests = (top) => eventually(async () => assert.equal(await area.evaluate((element) => element.scrollTop), top));
    await area.evaluate((element) => new Promise((onscroll) => Object.assign(element, { onscroll: () => onscroll(), scrollTop: 300 })));
    await window.command('View: Show Explorer');
    await page.locator('.explorer-folders-view').waitFor();
    await window.command('Team: Message the Lead');
    await rests(300);
    await panel.getByRole('tab', { name: 'Lead' }).press('ArrowRight');
    await panel.getByRole('tab', { name: 'Board', selected: true }).press('ArrowLeft');
    await rests(300);
    await window.button('Go to the End').click();
    await window.button('Go to the End').waitFor({ state: 'detached' });
    const isAtEnd = () => area.evaluate(({ scrollHeight, scrollTop, clientHeight }) => scrollHeight - scrollTop - clientHeight < 8);
    assert.ok(await isAtEnd());
    await area.evaluate((element) => (element.scrollTop = 0));
    await window.button('Go to the End').waitFor();
    await window.message('carry on');
    await eventually(async () => assert.ok(await isAtEnd()));
  });

  it('comes back to the same place on a board whose columns fill in', async () => {
    const beads = Array.from({ length: 32 }, (_, index) => ({ id: `b${index}`, title: `Card ${index}`, status: 'open', dependencies: index < 16 ? [] : [{ issue_id: `b${index}`, depends_on_id: 'b0', type: 'blocks' }] }));
    const window = await open({ files: { 'issues.jsonl': beads.map((bead) => `${JSON.stringify(bead)}\n`).join('') } });
    const { page, panel, input } = window;
    await window.command('Team: Import Beads');
    await page.locator('.quick-input-list').getByText('issues.jsonl').waitFor();
    await input.fill(`${window.project}/issues.jsonl`);
    await input.press('Enter');
    const filled = () => eventually(async () => assert.equal(await panel.getByRole('article').count(), beads.length));
    await filled();
    const area = panel.locator('.area');
    const left = await area.evaluate((element) => new Promise((resolve) => Object.assign(element, { onscroll: () => resolve(element.scrollTop), scrollTop: element.scrollHeight / 2 })));
    await window.tab('Timeline');
    await panel.getByText('No run yet').waitFor();
    await window.tab('Board');
    await filled();
    await eventually(async () => assert.equal(await area.evaluate((element) => element.scrollTop), left));
  });

  it('goes back to the start of a long conversation that was opened from the past runs', async () => {
    const steps = Array.from({ length: 12 }, (_, step) => [say(`Step ${step}.`), ...Array.from({ length: 10 }, (_, offset) => call('read_file', { path: 'README.md', limit: step * 10 + offset + 1 }))]);
    const window = await open({ files, answers: script({ lead: [...steps, say('All read.')] }) });
    const { panel } = window;
    await window.command('Team: Message the Lead');
    await window.message('read it all');
    await panel.getByText('Answered in').waitFor();
    await window.command('Team: New Run');
    await window.button('Try the Demo').waitFor();
    await window.tab('Runs');
    await window.button('Open').click();
    await panel.getByText('All read.').waitFor();
    await eventually(async () => {
      const earlier = panel.getByRole('button', { name: /^Show earlier/ });
      if (await earlier.count()) await earlier.click();
      assert.equal(await panel.getByText(/^Step \d+\.$/).count(), steps.length);
    });
  });

  it('carries plan mode through a question, a plan sent back, one dismissed, an approval and a checkpoint', async () => {
    const answers = overheard(script({ lead: [
      call('ask_user', { question: 'Which store?', options: ['SQLite', 'Files'] }),
      call('ask_user', { question: 'Which name?' }),
      call('submit_plan', { plan: '# First\n\nUse **one** table.' }),
      call('submit_plan', { plan: '# Second\n\nUse two tables.' }),
      say('I will wait.'),
      call('submit_plan', { plan: '# Third\n\nUse two tables after all.' }),
      write('schema.sql', 'two\n'),
      say('## CHECKPOINT REACHED\n\nNext I drop the old table.'),
      say('Dropped.'),
    ] }));
    const window = await open({ files, answers });
    const { panel, button, chip } = window;
    await window.command('Team: Choose Mode');
    await window.pick('Root planner');
    await chip.getByText('Team · Root planner').waitFor();
    await window.command('Team: Message the Lead');
    await panel.getByRole('combobox', { name: 'Children' }).selectOption('3');
    await chip.getByText('Team ×3 · Root planner').waitFor();
    await panel.getByRole('combobox', { name: 'Children' }).selectOption('0');
    await panel.getByRole('combobox', { name: 'Mode' }).selectOption('plan');
    await chip.getByText('Team · Plan').waitFor();

    await window.message('add a store');
    await button('SQLite').waitFor();
    assert.deepEqual(await violationsIn(panel), []);
    await button('SQLite').click();
    await panel.getByRole('heading', { name: 'Which name?' }).waitFor();
    await panel.getByRole('textbox', { name: 'Your answer' }).fill('Call it ledger');
    await button('Answer').click();
    await panel.getByRole('group', { name: 'The plan' }).locator('strong', { hasText: 'one' }).waitFor();
    assert.deepEqual(await violationsIn(panel), []);
    await panel.getByRole('textbox', { name: 'Comments on the plan' }).fill('Split the table');
    await button('Send Back').click();
    await panel.getByRole('heading', { name: 'Second' }).waitFor();
    await panel.getByRole('textbox', { name: 'Comments on the plan' }).fill('Never sent');
    await button('Dismiss').click();
    await panel.getByText('Answered in').waitFor();
    assert.match(answers.heard(), /The user dismissed the plan/);
    assert.doesNotMatch(answers.heard(), /Never sent/);
    assert.equal(await panel.getByRole('combobox', { name: 'Mode' }).inputValue(), 'plan');
    await window.message('try again');
    await panel.getByRole('heading', { name: 'Third' }).waitFor();
    await button('Approve').click();
    await button('Continue').click();
    await panel.getByText('Dropped.', { exact: true }).waitFor();
    assert.equal(window.read('schema.sql'), 'two\n');
    assert.match(answers.heard(), /"result":"[^"]*SQLite.*Call it ledger.*Split the table/s);
    assert.equal(await panel.getByRole('combobox', { name: 'Mode' }).inputValue(), 'normal');
  });

  it('asks before it starts an MCP server, calls a tool that may write, or fetches a page', async () => {
    const fetched = [];
    const site = createServer(({ url }, response) => response.setHeader('content-type', 'text/plain').end(`Page ${fetched.push(url)}`)).unref();
    await once(site.listen(0, '127.0.0.1'), 'listening');
    const host = `127.0.0.1:${site.address().port}`;
    const servers = { ref: { command: process.execPath, args: [join(root, 'node_modules/@modelcontextprotocol/server-everything/dist/index.js'), 'stdio'] } };
    const answers = overheard(script({ lead: [
      call('mcp__ref__echo', { message: 'hello' }),
      call('mcp__ref__toggle-simulated-logging', {}),
      ...['denied', 'allowed', 'remembered'].map((path) => call('web_fetch', { url: `http://${host}/${path}` })),
    ] }));
    const window = await open({ files: { '.vscode/mcp.json': JSON.stringify({ servers }) }, answers });
    const { panel, button } = window;
    const question = panel.getByRole('region', { name: 'Approval' });
    await window.command('Team: Message the Lead');
    await window.message('look it up');

    await question.getByRole('heading', { name: 'Start the MCP server "ref"' }).waitFor();
    await question.getByText('server-everything').waitFor();
    assert.deepEqual(await violationsIn(panel), []);
    await button('Allow').click();
    await question.getByRole('heading', { name: 'Call "toggle-simulated-logging"' }).waitFor();
    await question.getByRole('textbox').fill('No logging please');
    await button('Deny').click();
    await question.getByText(`http://${host}/denied`).waitFor();
    await button('Deny').click();
    await question.getByText(`http://${host}/allowed`).waitFor();
    await button('Always Allow').click();
    await panel.getByText('Answered in').waitFor();
    assert.deepEqual(fetched, ['/allowed', '/remembered']);
    assert.match(answers.heard(), /Echo: hello.*No logging please.*did not allow fetching.*Page 1.*Page 2/s);
    site.close();
  });

  it("shows a read-only child's proposal with the lead's answer", async () => {
    const answers = script({
      lead: [call('task', { subagents: [{ label: 'reader', prompt: 'Read the cart now.', readOnly: true }] }), call('answer_proposal', { id: 1, verdict: 'approved' }), call('collect', { waitMs: 60_000 })],
      'Read the cart now.': [call('propose_change', { path: 'src/cart.js', line: 2, current: 'two', replacement: 'TWO', reason: 'It should shout.' })],
    });
    const window = await open({ files, answers, settings: { 'fanout.team': 'auto' } });
    await window.command('Team: Message the Lead');
    await window.panel.getByRole('combobox', { name: 'Mode' }).selectOption('root-planner');
    await window.chip.getByText('Root planner').waitFor();
    await window.message('review the cart');
    await window.panel.getByText('Answered in').waitFor();
    await window.tab('Sessions');
    const proposal = window.panel.getByRole('article', { name: 'Proposal for src/cart.js' });
    await proposal.getByText('+ TWO').waitFor();
    await proposal.getByText(/approved/i).waitFor();
    await window.button('src/cart.js:2', proposal).click();
    await window.page.getByText('Ln 2, Col 1').waitFor();
  });
});
