import { describe, expect, it } from 'vitest';
import { call, gate, httpError, read, silence, task, write } from '../../support/scripted-model';
import { eventually, fanOut, newProject, newTeam } from '../../support/team';

const send = (to, body) => call('team_send_message', { to, body });
const complete = (id) => call('team_task_update', { id, status: 'completed' });
const card = (subject, more = {}) => call('team_task_create', { subject, ...more });
const create = (seats) => call('team_create', { inline_spec: { members: Object.entries(seats).map(([name, seat]) => ({ name, seat, prompt: `Follow [[${name}]].` })) } });
const then = (...steps) => ({ step }) => steps[step] ?? 'Fine.';
/** A member that answers each offer of a card with `steps`, and what follows with `report`. */
const onOffer = (steps, report = 'Idle.') => ({ last, step }) => [...last.matchAll(/Job (\d) on the board is/g)].map(([, id]) => steps(Number(id)))[0] ?? (step ? report : 'Ready.');
const heard = (team, name) => team.model.of(name).at(-1).said.join('\n');

describe('mail that a child never reads', () => {
  it('is reported to its sender and to the user when the child fails', async () => {
    const team = await newTeam(newProject({ f: '' }), {
      lead: [task(['a', 'b']), 'Done.'],
      a: [() => eventually(() => team.model.of('b').length).then(() => send('b', 'Use the new name.')), () => team.reaches('b', 'failed').then(() => read('f')), 'Done.'],
      b: [() => eventually(() => team.model.of('a').length === 2).then(() => httpError(400))],
    });
    await team.run();
    for (const text of [heard(team, 'a'), team.notices()]) expect(text).toMatch(/b ended without reading.*"Use the new name\."/);
  });

  it('is reported once when the child is stopped, and is read if it is retried', async () => {
    const team = await newTeam(newProject(), { lead: [task(['a']), 'Done.'], a: ({ try: tries }) => (tries === 1 ? silence : 'Done.') });
    await team.start();
    await eventually(() => team.model.of('a').length);
    await team.session.send({ type: 'message', job: 'j1', text: 'From me.' });
    await team.do({ type: 'stop', job: 'j1' });
    await team.do({ type: 'retry', job: 'j1' });
    expect([team.notices().match(/a ended without reading.*"From me\."/g)?.length, heard(team, 'a')]).toEqual([1, expect.stringContaining('From me.')]);
  });
});

describe('a free card', () => {
  it('waits for a busy writer, and does not go to an idle reader', async () => {
    const [project, posted] = [newProject(), gate()];
    const team = await newTeam(project, {
      lead: then(create({ writer: 'builder', reader: 'explorer' }), () => team.reaches('reader', 'idle').then(() => [card('One'), card('Two')]), () => (posted.open(), 'Started.')),
      writer: (request) => posted.opened.then(() => onOffer((id) => [write(`part-${id}`, ''), complete(id)])(request)),
      reader: onOffer(complete),
    });
    await team.run();
    expect([Object.keys(project.files()), team.model.of('reader').length]).toEqual([['part-1', 'part-2'], 1]);
  });

  it('goes to a reader, with a warning, once every writer has passed it over', async () => {
    const team = await fanOut(newProject(), { lead: then(create({ writer: 'builder', reader: 'explorer' }), card('Look')), writer: () => 'Not for me.', reader: onOffer(complete) });
    expect([team.state.cards[1], heard(team, 'reader')]).toMatchObject([{ status: 'completed', owner: 'reader' }, expect.stringContaining('You cannot change files')]);
  });
});

describe('a card that is assigned to a busy member', () => {
  it('waits while the member catches up for the card that it has just taken, and lands on its own', async () => {
    const project = newProject();
    const finish = (id) => [write(`part-${id}`, ''), complete(id)];
    const team = await fanOut(project, {
      lead: then(create({ a: 'builder' }), [card('One'), card('Two', { blockedBy: [1] })]),
      a: (request) => {
        if (request.last.startsWith('Updated #2')) return finish(2);
        return onOffer((id) => (id === 2 ? [card('Three', { owner: 'a' }), call('team_task_update', { id, status: 'in_progress' })] : finish(id)))(request);
      },
    });
    expect(team.state.landings.map(({ files }) => files.map(({ path }) => path))).toEqual([['part-1'], ['part-2'], ['part-3']]);
  });
});

describe('a card that is assigned to a reader', () => {
  it('comes with a warning to the lead and to the reader, and can then go to a writer', async () => {
    const project = newProject();
    const steps = [create({ writer: 'builder', reader: 'explorer' }), card('Write it', { owner: 'reader' })];
    const team = await fanOut(project, {
      lead: ({ step, last }) => steps[step] ?? (last.includes('Job 1 on the board failed') ? call('team_task_update', { id: 1, owner: 'writer' }) : 'Fine.'),
      writer: onOffer((id) => [write('part', ''), complete(id)]),
      reader: (request) => onOffer((id) => (/cannot change files.*failed/.test(request.last) ? call('team_task_update', { id, status: 'failed' }) : complete(id)))(request),
    });
    expect(project.has('part')).toBe(true);
    expect(team.model.of('lead').at(-1).results).toEqual([
      expect.stringContaining('writer (builder), reader (explorer, read-only)'), expect.stringContaining('reader cannot change files'), expect.not.stringContaining('cannot change files'),
    ]);
  });
});

describe("a member's findings", () => {
  const FINDINGS = `${'It is a long story. '.repeat(100)}THE CAUSE`;

  it('reach the lead for each card that it completes with no changes', async () => {
    const team = await fanOut(newProject(), { lead: then(create({ a: 'builder' }), [card('One'), card('Two')]), a: onOffer(complete, FINDINGS) });
    expect(heard(team, 'lead').match(/THE CAUSE/g)).toHaveLength(2);
  });

  it('reach the lead when a reader has worked from its prompt alone', async () => {
    const team = await fanOut(newProject({ f: '' }), { lead: then(create({ a: 'explorer' })), a: [read('f'), FINDINGS] });
    expect(heard(team, 'lead')).toContain(FINDINGS);
  });

  it('are not passed on a second time when it has mailed the lead', async () => {
    const team = await fanOut(newProject(), { lead: then(create({ a: 'explorer' }), card('One')), a: onOffer((id) => [send('lead', FINDINGS), complete(id)], FINDINGS) });
    expect(heard(team, 'lead').match(/THE CAUSE/g)).toHaveLength(1);
  });
});
