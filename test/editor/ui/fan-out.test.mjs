import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { describe, it } from 'mocha';
import { eventually } from '../rig.mjs';
import { call, fanOut, gate, say, script, write } from '../script.mjs';
import { windows } from './windows.mjs';

const files = { 'README.md': '# Project\n' };
const chipReads = (chip, text) => eventually(async () => assert.equal((await chip.innerText()).trim(), text));

describe('a fan-out', () => {
  const suite = windows();
  const { open } = suite;

  it('goes from the palette through chip, plan and board to landed files', async () => {
    const working = gate();
    const window = await open({ files, answers: fanOut({
      api: { description: 'Write the API', files: ['api.js'], verify: 'test -s api.js', replies: [[say('Starting on the **API**.'), working, write('api.js', 'api\n')]] },
      docs: { dependsOn: ['api'], replies: [write('docs.md', 'docs\n')] },
    }) });
    const { page, panel, chip, input, card, read } = window;

    await window.command('Team: Arm Forced Mode');
    await chipReads(chip, 'Team ×4');
    await chip.click();
    await window.pick('Disarm Forced Mode');
    await chipReads(chip, 'Team');

    await window.command('Team: Force Fan-out');
    await page.locator('.quick-input-title', { hasText: 'Force Fan-out' }).waitFor();
    await input.fill('--fast build it');
    await page.locator('.quick-input-message', { hasText: 'Unknown flag "--fast"' }).waitFor();
    await input.fill('-n 2 build it');
    await input.press('Enter');
    await chipReads(chip, 'Team ×2 · 0/2');
    await card('Planned fan-out', 'api').getByText('test -s api.js').waitFor();

    await window.command('Team: Show Job Board');
    await card('Blocked', 'docs').getByText('waiting for api').waitFor();
    await window.button('api', card('Running', 'api')).click();
    await panel.locator('strong', { hasText: 'API' }).waitFor();
    assert.equal(read('api.js'), undefined);

    working.open();
    await window.tab('Board');
    await card('Done', 'api').getByText('landed, own check passed').waitFor();
    await card('Done', 'docs').getByText('landed, unverified').waitFor();
    assert.deepEqual([read('api.js'), read('docs.md')], ['api\n', 'docs\n']);
    await window.tab('Lead');
    await panel.getByText('All jobs have reported.').waitFor();
    await chipReads(chip, 'Team ×2');
  });

  it('starts only once its plan is approved, when forced mode is off', async () => {
    const plan = (label) => call('task', { subagents: [{ label, prompt: `Write ${label}.txt now.` }] });
    const replies = script({ lead: [plan('first'), plan('second')], 'Write second.txt now.': [write('second.txt', '2\n')] });
    let heard = '';
    const window = await open({ files, answers: (request) => ((heard += JSON.stringify(request)), replies(request)) });
    const { panel, card, button } = window;

    await window.command('Team: Show Job Board');
    await window.message('please build it');
    await card('Planned fan-out', 'first').waitFor();
    await panel.getByRole('textbox', { name: 'Comment' }).fill('Call it second');
    await button('Decline').click();
    await card('Planned fan-out', 'second').waitFor();
    assert.match(heard, /Call it second/);
    await button('Approve').click();
    await window.tab('Board');
    await card('Done', 'second').getByText('landed').waitFor();
    await card('Done', 'first').getByText('discarded').waitFor();
    assert.equal(window.read('second.txt'), '2\n');
  });

  it('keeps a question and a draft while the panel is hidden', async () => {
    const hidden = gate();
    const answers = script({
      lead: [call('task', { subagents: [{ label: 'maker', prompt: 'Make the file now.' }] })],
      'Make the file now.': [[hidden, call('bash', { command: 'touch made.txt' })]],
    });
    const window = await open({ files, answers, settings: { 'fanout.sandbox': 'off' } });
    const { page, panel } = window;
    await window.forceFanOut('make it');
    await panel.getByRole('textbox', { name: 'Message to the lead' }).fill('half a thought');
    await window.command('View: Show Explorer');
    await page.locator('.explorer-folders-view').waitFor();

    hidden.open();
    await page.locator('.activitybar .badge[aria-label*="1 decision waiting"]').waitFor();
    await window.button('Show', window.toast('maker needs you')).click();
    await panel.getByRole('region', { name: 'Approval' }).getByText('touch made.txt').first().waitFor();
    assert.equal(await panel.getByRole('textbox', { name: 'Message to the lead' }).inputValue(), 'half a thought');
    await window.button('Always Allow').click();
    await eventually(() => assert.equal(window.read('made.txt'), ''));
  });

  it('is offered for resuming after a reload, and repeats no finished job', async () => {
    const reloaded = gate();
    const replies = fanOut({ quick: { replies: [write('quick.txt', 'quick\n')] }, slow: { replies: [write('slow.txt', 'slow\n'), [reloaded, say('Done.')]] } });
    const window = await open({ files, answers: replies });
    await window.forceFanOut('two jobs');
    await window.tab('Board');
    await window.card('Done', 'quick').waitFor();
    await reloaded.reached;
    window.write({ 'quick.txt': 'mine\n' });

    await window.command('Developer: Reload Window');
    const offer = window.toast('interrupted');
    await offer.waitFor();
    await chipReads(window.chip, 'Team');
    reloaded.open();
    assert.equal(window.read('slow.txt'), undefined);
    await window.button('Resume Run', offer).click();
    await window.panel.getByText('All jobs have reported.').waitFor();
    assert.deepEqual([window.read('quick.txt'), window.read('slow.txt')], ['mine\n', 'slow\n']);
  });

  it('says so when the engine is killed, and resumes in a new one', async () => {
    const killed = gate();
    const window = await open({ files, answers: fanOut({ slow: { replies: [write('slow.txt', 'slow\n'), [killed, say('Done.')]] } }) });
    await window.forceFanOut('-n 1 one job');
    await killed.reached;
    // A run's lock is named for the process that holds it.
    const [claim, ...others] = readdirSync(suite.editor.home, { recursive: true }).flatMap((path) => /runs.[^/]+.lock.(\d+)-/.exec(path)?.[1] ?? []);
    assert.deepEqual(others, []);
    process.kill(Number(claim), 'SIGKILL');
    await window.toast(/ended unexpectedly.*Resume Run/).waitFor();
    killed.open();
    await window.command('Team: Resume Run');
    await eventually(() => assert.equal(window.read('slow.txt'), 'slow\n'));
  });

  it('stops one child, retries it, and is listed among past runs', async () => {
    const stuck = gate();
    const window = await open({ files, answers: fanOut({ stuck: { replies: [[stuck, write('late.txt', 'late\n')]] } }) });
    const { panel, card, button } = window;
    await window.forceFanOut('one slow job');
    await window.tab('Board');
    await stuck.reached;
    await button('Stop', card('Running', 'stuck')).click();
    await panel.getByText('Answered in').waitFor();
    stuck.open();
    await button('Retry', card('Done', 'stuck')).click();
    await card('Done', 'stuck').getByText('landed').waitFor();

    await window.command('Team: New Run');
    await button('Try the Demo').waitFor();
    await window.tab('Runs');
    await button('Open', panel.getByRole('article', { name: 'one slow job' })).click();
    await panel.getByText('All jobs have reported.').waitFor();
  });

  it('lets the user cancel the nudge of a lead that did not delegate', async () => {
    const ending = gate();
    const window = await open({ files, answers: script({ lead: [call('read_file', { path: 'README.md' }), [ending, say('I read it myself.')], say('Nudged.')] }) });
    await window.forceFanOut('read the readme');
    await ending.reached;
    await window.panel.getByText('read_file README.md').waitFor();
    // Pressed from inside the page, since a slow machine could miss the three seconds from outside.
    await window.panel.locator('body').evaluate((body) => {
      setInterval(() => body.querySelector('[aria-label="Approval"] vscode-button[appearance="secondary"]')?.click(), 50);
    });
    ending.open();
    await window.panel.getByText('Answered in').waitFor();
    assert.equal(await window.panel.getByText('Nudged.').count(), 0);
  });

  it("shows a model's markup as text, and explains a bad /team in place", async () => {
    const text = '<img src="x" onerror="alert(1)"> ![pixel](https://example.com/p.png) [run](command:fanout.arm) [site](https://example.com/)';
    const window = await open({ files, answers: script({ lead: [say(text)] }) });
    const { panel } = window;
    await window.command('Team: Show Job Board');
    await window.message('/team -n 0 go');
    await panel.getByText('"-n" needs a whole number').waitFor();
    await window.message('hello');
    await panel.locator('.markdown').getByText('<img src="x"').waitFor();
    assert.equal(await panel.locator('img, a:not([href^="https://example.com/"])').count(), 0);
  });
});
