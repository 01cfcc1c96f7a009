import { describe, expect, it } from 'vitest';
import { runSucceeded } from '../../../extension/protocol/state';
import { bash, edit, gate, httpError, read, task, write } from '../../support/scripted-model';
import { eventually, fanOut, newProject, newTeam } from '../../support/team';

const blockOf = ({ system }) => /<forced_team_mode[^]*<\/forced_team_mode>/.exec(system)?.[0];

describe('forced team mode', () => {
  it('tells the user what is planned before any request, and the lead the count and no higher ceiling', async () => {
    const team = await fanOut(newProject(), { lead: ['Nothing to do.'] }, { argument: '-n 3 fix it' });
    const [request] = team.model.requests;
    expect(team.events.find(({ type }) => type === 'notice' || type === 'activity').text).toMatch(/^Planned: a fan-out to 3 children/);
    expect(request.said[0]).toMatch(/3 children[^]*\nfix it$/);
    expect(blockOf(request).length).toBeLessThanOrEqual(1400);
    expect(blockOf(request).match(/\b\d+\b/g)).toEqual(['1', '3']);
    expect(blockOf(request)).toMatch(/If `task` is unavailable, report that in one line\.\n<\/forced_team_mode>$/);
    expect(team.state.armed.count).toBe(3);
  });

  it('names the parts, and narrows them to maxSubagents with a notice', async () => {
    const team = await fanOut(newProject(), { lead: ['Fine.'] }, { argument: '--parts api,ui,docs go', settings: { maxSubagents: 2 } });
    expect(team.model.requests[0].said[0]).toContain('api, ui.');
    expect(team.notices()).toMatch(/asked for 3 children; the maxSubagents setting allows 2\. Left out: docs/);
  });

  it("refuses the armed lead's edit and shell redirect, while children still write", async () => {
    const project = newProject({ 'f.txt': 'old' });
    const { model } = await fanOut(project, {
      lead: [[edit('f.txt', 'old', 'lead'), write('new.txt', 'x'), bash('echo lead > f.txt'), bash('cat f.txt')], task(['a']), 'Done.'],
      a: [write('a.txt', 'a'), 'Done.'],
    });
    expect(model.of('lead')[0].tools).toEqual(['read_file', 'glob', 'grep', 'bash', 'outline', 'web_fetch', 'ask_user', 'remember', 'skill', 'task', 'set_preset', 'team_create', 'team_list']);
    const [edited, written, redirected, shown] = model.of('lead')[1].results;
    for (const result of [edited, written]) expect(result).toContain('Forced team mode is on');
    expect(redirected).toMatch(/read-only/i);
    expect(shown).toContain('old');
    expect(project.files()).toEqual({ 'a.txt': 'a', 'f.txt': 'old' });
  });

  it('makes every child read-only under --read-only, and says so', async () => {
    const project = newProject();
    const { model } = await fanOut(project, { lead: [task([{ label: 'a', seat: 'builder' }]), 'Done.'], a: [[write('a', 'a'), bash('touch b')], 'Done.'] }, { argument: '--read-only look' });
    expect(project.files()).toEqual({});
    expect(model.of('a')[0].tools).not.toContain('write_file');
    expect(model.report()).toContain('"a" was made read-only');
  });

  it('stays armed for plain messages until disarmed, and a new session starts disarmed', async () => {
    const project = newProject();
    const team = await newTeam(project, { lead: () => 'Fine.' });
    await team.run('on');
    await team.say('one');
    await team.run('OFF');
    await team.say('two');
    expect(team.model.requests.map((request) => !!blockOf(request))).toEqual([true, false]);
    expect(team.model.requests[1].tools).toContain('write_file');
    await team.run('on');
    expect((await (await newTeam(project, {})).do({ type: 'open' })).state.armed).toBeUndefined();
  });

  it('gives its status with no model and no repository', async () => {
    const project = newProject();
    const team = await newTeam(project, {}, { host: { folder: project.beside('') } });
    await team.run('status');
    expect(team.notices()).toMatch(/^Forced team mode is off\..*not in a git repository/);
  });
});

describe('the nudge', () => {
  const dawdling = [read('f'), 'I would split it.', read('f'), 'Still thinking.', read('f'), 'Again.', 'Fine.'];
  const nudges = (team) => team.events.filter(({ type }) => type === 'turn.nudged').length;

  it('comes once for each message of the user', async () => {
    const team = await fanOut(newProject({ f: '' }), { lead: dawdling });
    expect([nudges(team), team.model.requests.length]).toEqual([1, 4]);
    await team.say('Go on.');
    expect(nudges(team)).toBe(2);
  });

  it.each([
    ['the lead answered from the conversation', ['It is 4.']],
    ['a dispatch was refused', [task([]), 'I could not.']],
    ['the turn ended in an error', [read('f'), httpError(400)]],
  ])('does not come when %s', async (_, lead) => {
    expect(nudges(await fanOut(newProject({ f: '' }), { lead }))).toBe(0);
  });

  it.each([['no', 0, 600_000], [undefined, 1, 20]])('waits for the user, whose answer %s gives %i nudges', async (choice, count, nudgeDelayMs) => {
    const team = await fanOut(newProject({ f: '' }), { lead: dawdling }, { host: { nudgeDelayMs }, answer: () => choice });
    expect([team.asked('nudge').length, nudges(team)]).toEqual([1, count]);
  });
});

describe('an unarmed lead', () => {
  const scripts = { lead: [task(['a']), 'Done.'], a: [write('a', 'a'), 'Done.'] };

  it('starts no child until the user approves the plan', async () => {
    const project = newProject();
    const team = await newTeam(project, scripts, { answer: () => undefined });
    await team.session.send({ type: 'say', text: 'Go.' });
    await eventually(() => team.state.questions.length);
    expect([team.statuses(), team.model.of('a')]).toEqual([{ a: 'planned' }, []]);
    await team.do({ type: 'answer', id: team.state.questions[0].id, answer: { choice: 'yes' } });
    expect(project.files()).toEqual({ a: 'a' });
  });

  it('hears why the user declined', async () => {
    const team = await (await newTeam(newProject(), scripts, { answer: () => ({ choice: 'no', comment: 'too many' }) })).say('Go.');
    expect(team.model.report()).toMatch(/declined.*too many/);
    expect(team.model.of('a')).toEqual([]);
  });

  it('does not get a failure forgiven by a replacement that the user declines', async () => {
    const choices = ['yes', 'no'];
    const team = await (await newTeam(newProject(), { lead: [task(['a']), task(['a']), 'Done.'], a: [httpError(400)] }, { answer: () => choices.shift() })).say('Go.');
    expect(runSucceeded(team.state)).toBe(false);
  });

  it('asks again for a plan that was open when the run was stopped', async () => {
    const team = await newTeam(newProject(), scripts, { answer: () => undefined });
    await team.session.send({ type: 'say', text: 'Go.' });
    await eventually(() => team.state.questions.length);
    await team.do({ type: 'stop' });
    await team.session.send({ type: 'resume' });
    await eventually(() => team.asked('plan').length === 2);
    expect(team.model.of('a')).toEqual([]);
  });

  it('needs no approval under team: auto, and has no team under team: off', async () => {
    expect((await (await newTeam(newProject(), scripts, { settings: { team: 'auto' } })).say('Go.')).statuses()).toEqual({ a: 'landed' });
    const { model } = await (await newTeam(newProject(), scripts, { settings: { team: 'off' } })).say('Go.');
    expect(model.requests[0].tools).not.toContain('task');
    expect(model.report()).toContain('fanout.team');
  });

  it('gets a message that was sent while it worked before its turn ends', async () => {
    const held = gate();
    const team = await newTeam(newProject(), { lead: [() => held.opened.then(() => 'First.'), 'Second.'] });
    await team.session.send({ type: 'say', text: 'One.' });
    await eventually(() => team.model.requests.length);
    await team.session.send({ type: 'say', text: 'Two.' });
    held.open();
    await team.session.idle();
    expect([team.model.requests[1].last, team.state.turn.status.text]).toEqual(['Two.', 'Second.']);
  });
});

describe('approvals', () => {
  it('come through one queue that names the child, and an allowed prefix holds for the repository', async () => {
    const project = newProject();
    const scripts = { lead: [task(['a', 'b']), 'Done.'], '*': [({ name }) => bash(`touch same ${name}`), 'Done.'] };
    const team = await newTeam(project, scripts, { settings: { sandbox: 'off' }, answer: () => undefined });
    await team.start();
    await eventually(() => team.state.questions.length === 2);
    expect(team.state.questions.map(({ agent }) => agent).sort()).toEqual(['j1', 'j2']);
    await team.do({ type: 'answer', id: team.state.questions[0].id, answer: { choice: 'always' } });
    expect(project.files()).toEqual({ a: '', b: '', same: '' });
    expect((await fanOut(project, scripts, { settings: { sandbox: 'off' } })).asked('command')).toEqual([]);
  });
});
