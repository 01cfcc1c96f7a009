import assert from 'node:assert/strict';
import { describe, it } from 'mocha';
import { violationsIn } from '../axe.mjs';
import { eventually } from '../rig.mjs';
import { call, gate, say, write } from '../script.mjs';
import { windows } from './windows.mjs';

const names = ['ada', 'bo', 'cy', 'di'];
const files = { '.fanout/teams/shop.json': JSON.stringify({ description: 'Builds the shop', members: names.map((name) => ({ name, subagent_type: 'builder' })) }) };

/** The blockers of each card, from card 1 on. Everything narrows to card 7, where the window is reloaded. */
const graph = [[], [], [], [], [1, 2], [3, 4], [5, 6], [7], [7], [7], [7], [8, 9, 10, 11]];

/**
 * A team whose agents decide from their conversation alone, so that they carry on after a reload. `lead` and `member`
 * give the replies that are due: the lead's for all that it was told, a member's for the card that it was last given.
 */
function teamScript({ lead, member }) {
  return async function* ({ messages }) {
    const texts = messages.map(({ role, parts }) => (role === 'user' ? parts.map(({ text }) => text ?? '').join('\n') : ''));
    const name = /You are (\w+), a standing member/.exec(texts.join('\n'))?.[1];
    const given = texts.findLastIndex((text) => /Job \d+ on the board is yours/.test(text));
    const card = name && given >= 0 && Number(/Job (\d+) on the board is yours/.exec(texts[given])[1]);
    const made = messages.slice(name ? given : 0).flatMap(({ parts }) => parts).map((part) => JSON.stringify(call(part.name, part.input)));
    const due = (name ? (card ? member(name, card) : []) : lead(texts.join('\n'))).map((reply) => [reply].flat());
    for (const part of due.find((reply) => !made.includes(JSON.stringify(reply.at(-1)))) ?? [say('Nothing more to do.')]) {
      if (part.pass) await part.pass();
      else yield part;
    }
  };
}

const finish = (id, status = 'completed') => call('team_task_update', { id, status });

async function startTeam(window) {
  await window.command('Team: Start Team');
  await window.pick('shop');
  await window.page.locator('.quick-input-title', { hasText: 'Brief for shop' }).waitFor();
  await window.input.fill('build the shop');
  await window.input.press('Enter');
}

describe('a standing team', () => {
  const { open } = windows();

  it('works through twelve cards with mail, a failure, a reassignment and a reload, and closes itself', async () => {
    const midway = gate();
    const window = await open({ files, answers: teamScript({
      lead: (told) => [
        graph.map((blockedBy, index) => call('team_task_create', { subject: `Part ${index + 1}`, owner: names[index % 4], blockedBy })),
        ...(told.includes('Job 6 on the board failed') ? [call('team_task_update', { id: 6, owner: 'di' })] : []),
      ],
      member: (name, id) => [
        write(`part-${id}.txt`, `${name}\n`),
        ...(id === 1 ? [call('team_send_message', { to: 'cy', body: 'Prices are in <b>cents</b>.' })] : []),
        id === 7 ? [midway, finish(id)] : finish(id, id === 6 && name === 'bo' ? 'failed' : 'completed'),
      ],
    }) });
    const { page, panel, button, card, read } = window;
    const team = panel.getByRole('region', { name: 'Team shop' });
    await startTeam(window);
    await card('Done', '#6 Part 6').getByText('di').waitFor();
    await midway.reached;
    await card('Running', '#7 Part 7').waitFor();
    await window.chip.getByText('6/12').waitFor();
    await eventually(async () => assert.equal(await team.getByText('idle').count(), 3));
    await card('Blocked', '#8 Part 8').getByText('waiting for #7').waitFor();
    assert.deepEqual(await violationsIn(panel), []);
    await team.getByRole('button', { name: 'cy' }).click();
    await panel.getByText('From ada').waitFor();
    await panel.getByText('Prices are in <b>cents</b>.').waitFor();
    window.write({ 'part-1.txt': 'mine\n' });

    await Promise.all([page.waitForEvent('load'), window.command('Developer: Reload Window')]);
    const offer = window.toast('interrupted');
    await offer.waitFor();
    assert.equal(read('part-7.txt'), undefined);
    midway.open();
    await button('Resume Run', offer).click();
    await panel.getByText('Answered in').waitFor();
    await window.tab('Board');
    await card('Done', '#12 Part 12').waitFor();
    await team.waitFor({ state: 'detached' });
    assert.equal(graph.map((_, index) => read(`part-${index + 1}.txt`)?.trim()).join(' '), 'mine bo cy di ada di cy di ada bo cy di');
    assert.equal(await panel.getByRole('region', { name: 'Needs you' }).count(), 0);
    await window.tab('Timeline');
    await panel.getByText(/Critical path: .*#[56] → cy #7 → .*di #12$/).waitFor();
  });

  it('that the user keeps takes a card from the board, and closes when told to', async () => {
    const kept = gate();
    const window = await open({ files, answers: teamScript({
      lead: () => [[kept, call('team_task_list', {})]],
      member: (name, id) => [write('late.txt', `${name}\n`), finish(id)],
    }) });
    const { panel, button } = window;
    await startTeam(window);
    await button('Keep Team').click();
    await button('Stop Keeping').waitFor();
    kept.open();
    await panel.getByText('Answered in').waitFor();

    await button('Add Card').click();
    await panel.getByRole('textbox', { name: 'Subject' }).fill('One more');
    await panel.getByRole('combobox', { name: 'Owner' }).selectOption('bo');
    await button('Save').click();
    await window.card('Done', '#1 One more').waitFor();
    assert.equal(window.read('late.txt'), 'bo\n');
    await button('Close Team').click();
    await panel.getByRole('region', { name: 'Team shop' }).waitFor({ state: 'detached' });
  });
});
