import assert from 'node:assert/strict';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { dirname, join } from 'node:path';
import { describe, it } from 'mocha';
import { eventually, makeRepository, root, writeFiles } from '../rig.mjs';
import { call, fanOut, overheard, write } from '../script.mjs';
import { windows } from './windows.mjs';

const files = { 'README.md': '# Project\n' };

describe('with no model', () => {
  const suite = windows({ model: false });

  it('the demo runs in a window with no folder', async () => {
    const window = await suite.open({ query: { ew: true } });
    const { panel, button } = window;
    await window.command('Team: Show Job Board');
    await button('Open Folder').waitFor();
    await button('Try the Demo').click();
    await panel.getByText('Demo, with a scripted model').waitFor();
    await panel.getByText('Answered in').waitFor();
    await window.tab('Board');
    await window.card('Done', 'card').getByText(/landed, .*check passed/).waitFor();
    assert.equal(await panel.getByRole('region', { name: 'Needs you' }).count(), 0);
    await window.command('Team: New Run');
    await button('Open Folder').waitFor();
  });

  it('a message is kept, and leads to choosing a model and then a key', async () => {
    const window = await suite.open({ files, settings: { 'fanout.baseUrl': 'http://127.0.0.1:9/v1' } });
    const { page, panel, button } = window;
    await window.command('Team: Show Job Board');
    await window.message('hello');
    await button('Choose Model', panel.getByRole('alert')).click();
    await window.pick('Anthropic…');
    await page.locator('.quick-input-list .label-name', { hasText: 'claude' }).first().click();
    await page.locator('.quick-input-title', { hasText: 'API key for Anthropic' }).waitFor();
    await window.input.press('Escape');
    assert.match(suite.editor.userSettings()['fanout.model'], /^anthropic\/claude/);
    assert.equal(suite.editor.userSettings()['fanout.baseUrl'], '');

    assert.equal(await panel.getByRole('textbox', { name: 'Message to the lead' }).inputValue(), 'hello');
    await button('Send').click();
    await button('Set API Key', panel.getByRole('alert')).waitFor();
  });

  it('a stored key reaches the chosen server, whose refusal ends the turn with the cause', async () => {
    let authorization;
    const server = createServer((request, response) => {
      ({ authorization } = request.headers);
      response.writeHead(401).end('{"error":{"message":"No such key"}}');
    });
    await once(server.listen(0, '127.0.0.1').unref(), 'listening');
    const window = await suite.open({ files, settings: { 'fanout.model': 'openai-compatible/any', 'fanout.baseUrl': `http://127.0.0.1:${server.address().port}/v1` } });
    await window.command('Team: Set API Key');
    await window.pick('OpenAI-compatible server');
    await window.page.locator('.quick-input-title', { hasText: 'API key for' }).waitFor();
    await window.input.fill('made-up-key');
    await window.input.press('Enter');
    await window.page.getByText('is stored').waitFor();
    await window.forceFanOut('go');
    await window.panel.getByText('refused the API key').first().waitFor();
    assert.equal(authorization, 'Bearer made-up-key');
    server.close();
  });

  it('a bad setting and a folder that is no repository each say what to do', async () => {
    const window = await suite.open({ files, settings: { 'fanout.maxSubagents': 0 } });
    await window.forceFanOut('go');
    await window.button('Open Settings', window.toast('maxSubagents')).waitFor();
    await window.page.goto(`${suite.editor.origin}/?folder=${writeFiles(suite.editor.place(), files)}`);
    await window.chip.waitFor();
    await window.command('Team: Show Job Board');
    await window.panel.getByText(/git repository/).waitFor();
    await window.button('Open Folder').waitFor();
  });
});

describe('a workspace', () => {
  const suite = windows();

  it('with several repositories asks for one, and New Run changes it', async () => {
    const first = makeRepository(suite.editor.place('first'), files);
    const second = makeRepository(join(dirname(first), 'second'), files);
    writeFiles(dirname(first), { 'both.code-workspace': JSON.stringify({ folders: [{ path: first }, { path: second }] }) });
    const window = await suite.open({ query: { workspace: join(dirname(first), 'both.code-workspace') }, answers: fanOut({ job: { replies: [write('new.txt', 'new\n')] } }) });
    await window.forceFanOut('go');
    await window.pick('second');
    await window.panel.getByText('Answered in').waitFor();
    assert.deepEqual([first, second].map((folder) => existsSync(join(folder, 'new.txt'))), [false, true]);

    await window.command('Team: New Run');
    await window.pick('first');
    await window.button('Try the Demo').waitFor();
    await window.forceFanOut('go');
    await eventually(() => assert.ok(existsSync(join(first, 'new.txt'))));
  });
});

describe('an untrusted workspace', () => {
  const { open } = windows({ trust: true });

  it('runs nothing, and says so', async () => {
    const window = await open({ files, answers: fanOut({}) });
    await window.command('Team: Force Fan-out');
    await window.button('Manage Trust', window.toast('untrusted workspace')).waitFor();
    await window.command('Team: Show Job Board');
    await window.button('Manage Trust').click();
    assert.equal(await window.panel.getByRole('textbox').count(), 0);
    await window.page.getByRole('button', { name: /^Trust\b/ }).first().click();
    await window.button('Force Fan-out').waitFor();
  });
});

describe('the installed package', () => {
  const suite = windows();

  it('finds its skills, its grammars and ripgrep, and holds nothing of the machine that built it', async () => {
    const looks = [call('grep', { pattern: 'needle' }), call('outline', { path: 'a.py' }), call('skill', { name: 'test-first' })];
    const answers = overheard(fanOut({ notes: { replies: [looks, write('notes.txt', 'Notes\n')] } }));
    const window = await suite.open({ files: { 'a.py': 'def needle():\n    pass\n' }, answers });
    await window.forceFanOut('-n 1 look around');
    await eventually(() => assert.equal(window.read('notes.txt'), 'Notes\n'));
    const skill = readFileSync(join(root, 'media/skills/test-first/SKILL.md'), 'utf8').trim().split('\n').at(-1);
    for (const result of ['a.py:1:def needle():', '1-2 def needle()', JSON.stringify(skill).slice(1, -1)]) assert.ok(answers.heard().includes(result), result);

    const extensions = join(dirname(suite.editor.home), 'extensions');
    const installed = join(extensions, readdirSync(extensions).find((name) => name.startsWith('fanout.fanout')));
    const all = readdirSync(installed, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile()).map(({ parentPath, name }) => join(parentPath, name));
    assert.deepEqual(all.filter((file) => !/\.(js|css|ttf|wasm|json|md|txt|png|svg|vsixmanifest)$/.test(file) || /node_modules|cli(-main)?\.js$/.test(file)), []);
    assert.deepEqual(all.filter((file) => readFileSync(file).includes(root)), []);
  });
});
