import { describe, expect, it } from 'vitest';
import { httpModel } from '../../../extension/models/http-model';
import { bash, brokenOff, call, gate, httpError, read, reply, silence, stall, task, write } from '../../support/scripted-model';
import { eventually, fanOut, isRunning, newModel, newProject, newTeam } from '../../support/team';

const quick = { 'watchdog.checkMs': 20 };
const one = (...steps) => ({ lead: [task(['a']), 'Done.'], a: steps });
const activities = (team, agent) => team.events.filter((event) => event.type === 'activity' && event.agent === agent && event.activity).map(({ activity }) => activity);

describe('the watchdog', () => {
  it('lands two results at once when three of five streams stall, and retries those before it aborts them', async () => {
    const project = newProject();
    const stalling = (how) => [({ name }) => write(name, 'partial'), how];
    const team = await fanOut(project, {
      lead: [task(['a', 'b', 'x', 'y', 'z']), 'Done.'],
      '*': [({ name }) => write(name, ''), 'Done.'], x: stalling(stall), y: stalling(silence), z: stalling(stall),
    }, { settings: { ...quick, 'watchdog.streamStallMs': 800 } });
    expect(team.statuses()).toEqual({ a: 'landed', b: 'landed', x: 'failed', y: 'failed', z: 'failed' });
    expect(team.events.findLastIndex(({ type }) => type === 'write.ended')).toBeLessThan(team.events.findIndex(({ status }) => status?.is === 'failed'));
    expect([...'xyz'].map((name) => team.model.of(name).filter(({ step }) => step === 1).map(({ closed }) => closed))).toEqual(Array(3).fill([true, true, true]));
    expect(team.model.report().match(/## WATCHDOG-ABORT\n.*stalled.*\n.*saved but not landed/g)).toHaveLength(3);
    expect([Object.keys(project.files()), await team.patch('x')]).toEqual([['a', 'b'], expect.stringContaining('+partial')]);
  });

  it('carries on when a stalled stream answers on its next try', async () => {
    const team = await fanOut(newProject(), one((request) => (request.try === 1 ? stall : 'Done.')), { settings: { ...quick, 'watchdog.streamStallMs': 800 } });
    expect([team.statuses(), team.model.report()]).toEqual([{ a: 'answered' }, expect.not.stringContaining('Let me')]);
  });

  it('tells a child that is starting from one that is answering, and says how long each has left', async () => {
    const team = await newTeam(newProject(), { lead: [task(['quiet', 'talking', 'busy', 'queued']), 'Done.'], quiet: [silence], talking: [stall], busy: [bash('sleep 987.63', { timeoutMs: 50_000 })] }, { settings: { maxConcurrent: 3 } });
    await team.start();
    const of = (label) => team.state.agents[team.job(label)?.id]?.activity;
    await eventually(() => of('quiet')?.is === 'starting' && of('talking')?.is === 'answering' && isRunning('\nsleep 987.63'));
    const left = (label) => Math.round((of(label).until - team.events.findLast((event) => event.type === 'activity' && event.agent === team.job(label).id).at) / 10_000) * 10;
    expect([left('quiet'), left('busy'), of('busy').detail, team.text('queued'), team.state.agents.lead.activity.is]).toEqual([300, 50, 'bash sleep 987.63', 'queued', 'waiting']);
  });

  it('spares a silent command that outlasts the idle limit, a child that awaits approval, and one in the queue', async () => {
    const team = await fanOut(newProject(), { lead: [task(['a', 'b']), 'Done.'], a: [bash('node -e "setTimeout(() => {}, 1500)"'), 'Done.'], b: ['Done.'] }, {
      settings: { ...quick, 'watchdog.idleMs': 1000, sandbox: 'off', maxConcurrent: 1 },
      answer: () => new Promise((resolve) => setTimeout(resolve, 1500, 'yes')),
    });
    expect(team.statuses()).toEqual({ a: 'answered', b: 'answered' });
  });

  it('aborts an idle child although its background command runs, and ends that command', async () => {
    const team = await fanOut(newProject(), one(bash('sleep 987.64', { background: true }), silence), { settings: { ...quick, 'watchdog.idleMs': 1000 } });
    expect([team.text('a'), isRunning('sleep 987.64')]).toEqual([expect.stringMatching(/^failed: it was idle/), false]);
  });

  it('aborts a child that completes no tool in time, and saves what its command had written', async () => {
    const team = await fanOut(newProject(), one(bash('echo x > partial; sleep 987.65')), { settings: { ...quick, 'watchdog.wallClockMs': 1500 } });
    expect([team.text('a'), isRunning('sleep 987.65'), await team.patch('a')]).toEqual([expect.stringMatching(/wallClockMs/), false, expect.stringContaining('+x')]);
  });

  it("lets a background command's output be read later", async () => {
    const log = ({ results }) => /go to (.+)$/.exec(results[0])[1];
    const team = await fanOut(newProject(), one(bash('echo hello; exit 4', { background: true }), (request) => bash(`until grep -q status ${log(request)}; do sleep 0.02; done`), (request) => read(log(request)), 'Done.'));
    expect(team.model.of('a')[3].last).toMatch(/hello[^]*exit status 4/);
  });

  it.each([['one call', [read('f')]], ['a short cycle', [read('f'), read('g')]]])('warns a child that repeats %s, then aborts it', async (_, cycle) => {
    const team = await fanOut(newProject({ f: 'f', g: 'g' }), { lead: [task(['a']), 'Done.'], a: ({ step }) => cycle[step % cycle.length] });
    expect(team.model.of('a').findIndex(({ last }) => last.includes('You are repeating'))).toBe(3 * cycle.length);
    expect([team.model.of('a').length, team.model.report()]).toEqual([5 * cycle.length, expect.stringMatching(/WATCHDOG-ABORT\n.*repeating/)]);
  });

  it('takes neither waiting nor a call whose result changes for a loop', async () => {
    const team = await fanOut(newProject(), one(...Array(6).fill(bash('sleep 0')), ...Array(6).fill(bash('echo x >> f; wc -l < f')), 'Done.'));
    expect(team.job('a').status.is).toBe('landed');
  });

  it('ends a lead that sends the same dispatch again and again, whatever comes back', async () => {
    let count = 0;
    const team = await fanOut(newProject(), { lead: () => task(['a']), a: () => `Answer ${count++}.` });
    expect([count, team.state.turn.status]).toEqual([5, { is: 'failed', text: expect.stringContaining('repeating') }]);
  });

  it.each([
    ['its step cap', { readOnly: true }, 40, /step cap of 40/],
    ['its token budget', { budgetTokens: 300 }, 3, /budget of 300 tokens/],
  ])('gives a child that reaches %s one last turn without tools, for a partial report', async (_, spec, steps, cause) => {
    const team = await fanOut(newProject(), { lead: [task([{ label: 'a', ...spec }]), 'Done.'], a: ({ step, body }) => (body.tool_choice === 'none' || !body.tools ? 'Half is done.' : read(`f${step}`)) });
    expect([team.model.of('a').length, team.job('a').status.is]).toEqual([steps + 1, 'failed']);
    expect(team.model.report()).toMatch(cause);
    expect(team.model.report()).toContain('Half is done.');
  });

  it('leaks no slot over twenty jobs with mixed endings', async () => {
    const endings = [['Done.'], ['', ''], [httpError(400)], [({ name }) => write(name, ''), 'Done.'], [call('nonsense', {}), reply({ finish: 'content_filter' })]];
    const labels = Array.from({ length: 20 }, (_, index) => `c${index}`);
    const team = await fanOut(newProject(), { lead: [task(labels), 'Done.'], ...Object.fromEntries(labels.map((label, index) => [label, endings[index % 5]])) }, { settings: { maxSubagents: 20, maxConcurrent: 2 } });
    expect(team.model.report()).toMatch(/^20 jobs: 4 done with no changes, 12 failed, 4 landed/);
  });
});

describe('provider trouble', () => {
  it('fails eight of ten children, each with its cause and with no retry of a 400 or 401', async () => {
    const labels = Array.from({ length: 10 }, (_, index) => `c${index}`);
    const team = await fanOut(newProject(), { lead: [task(labels), 'Done.'], c0: ['Done.'], c1: ['Done.'], '*': ({ name }) => httpError(name < 'c6' ? 400 : 401, `cause of ${name}`) }, { settings: { maxSubagents: 10 } });
    expect(team.model.report()).toMatch(/^10 jobs: 2 done with no changes, 8 failed/);
    for (const label of labels.slice(2)) expect([team.text(label), team.model.of(label).length]).toEqual([expect.stringContaining(`cause of ${label}`), 1]);
  });

  it('retries a broken stream and a 503, visibly', async () => {
    const team = await fanOut(newProject(), one((request) => [brokenOff, httpError(503, 'overloaded'), 'Done.'][request.try - 1]));
    expect(team.job('a').status.is).toBe('answered');
    expect(activities(team, 'j1').filter(({ is }) => is === 'backoff').map(({ detail }) => detail)).toEqual([expect.stringMatching(/^try 1/), expect.stringMatching(/^try 2.*overloaded/)]);
  });

  it('finishes every child when the provider allows two requests at once', async () => {
    let open = 0;
    const limited = async ({ step, name }) => {
      if (open >= 2) return httpError(429, 'slow down', { 'retry-after': '0.2' });
      open++;
      await new Promise((resolve) => setTimeout(resolve, 30));
      open--;
      return step ? 'Done.' : write(name, '');
    };
    const project = newProject();
    await fanOut(project, { lead: [task([...'abcdefgh']), 'Done.'], '*': limited });
    expect(Object.keys(project.files())).toEqual([...'abcdefgh']);
  });
});

describe('the budget', () => {
  const busy = { lead: [task([...'abcd']), 'Done.'], '*': [({ name }) => write(name, '1'), ({ name }) => write(name, '2'), ({ name }) => write(name, '3'), 'Done.'] };

  it('holds for the whole tree before each request, with work kept, and the run can be resumed with more', async () => {
    const project = newProject();
    const team = await fanOut(project, busy, { settings: { 'budget.requests': 7 } });
    expect([team.model.requests.length, team.asked('budget').length, team.state.turn.status.is]).toEqual([7, 1, 'paused']);
    expect(await team.patch('a')).toMatch(/\+[123]/);
    team.settings['budget.requests'] = 100;
    await team.do({ type: 'resume' });
    expect([project.files(), team.model.requests.length]).toEqual([{ a: '3', b: '3', c: '3', d: '3' }, 18]);
  });

  it('pauses until the user raises it', async () => {
    const raised = gate();
    const team = await newTeam(newProject(), busy, { settings: { 'budget.requests': 10 }, answer: () => raised.opened });
    await team.start();
    await eventually(() => team.state.questions.length);
    expect(team.model.requests).toHaveLength(10);
    raised.open('yes');
    await team.session.idle();
    expect([team.state.turn.status.is, team.asked('budget').length]).toEqual(['answered', 1]);
  });

  it('counts tokens, so that children together overshoot by one request at most', async () => {
    const team = await fanOut(newProject(), busy, { settings: { 'budget.tokens': 500 } });
    expect([team.model.requests.length, team.state.turn.status.text]).toEqual([5, expect.stringContaining('budget.tokens')]);
  });

  it('holds back room for each reply on its way, so that eight long ones are not let out together', async () => {
    const team = await fanOut(newProject(), { lead: [task([...'abcdefgh']), 'Done.'], '*': () => reply({ text: 'Done.', tokens: 16_000 }) }, { settings: { 'budget.tokens': 20_000 } });
    expect(team.state.usage.input).toBeLessThan(20_000 + 16_000);
  });

  it("charges a child's helpers to its budgetTokens", async () => {
    const team = await fanOut(newProject(), { lead: [task([{ label: 'a', budgetTokens: 1000 }]), 'Done.'], a: [task(['helper']), 'Partial.'], helper: ({ step }) => reply({ text: 'More.', calls: [read(`f${step}`)], tokens: 600 }) });
    expect([team.model.of('helper').length, team.text('a')]).toEqual([3, 'failed: it reached the budget of 1.0k tokens']);
  });

  it('counts dollars at the price in the catalogue', async () => {
    const model = await newModel({ lead: ({ step }) => reply({ calls: [read(`f${step}`)], tokens: 100_000 }) });
    const priced = { ...(await httpModel({ provider: 'openai-compatible', id: 'scripted', baseUrl: model.url })), provider: 'openai', id: 'gpt-4o' };
    const team = await newTeam(newProject(), model, { settings: { 'budget.usd': 1, contextWindow: 10_000_000 }, host: { model: async () => priced } });
    await team.say('Go.');
    expect([team.model.requests.length, team.state.usage.usd.toFixed(2), team.state.turn.status.is]).toEqual([4, '1.00', 'paused']);
  });

  it('holds, with depth and count, when every child tries to start three more', async () => {
    const team = await fanOut(newProject(), { lead: [task([...'abc']), 'Done.'], '*': ({ step, name }) => task([1, 2, 3].map((n) => `${name}-${step}-${n}`)) }, { settings: { 'budget.requests': 40 } });
    expect([team.model.requests.length, Math.max(...Object.values(team.state.jobs).map(({ depth }) => depth))]).toEqual([40, 2]);
  });

  it('starts afresh with each message', async () => {
    const team = await newTeam(newProject(), { lead: () => 'Fine.' }, { settings: { 'budget.requests': 1 } });
    await (await team.say('One.')).say('Two.');
    expect([team.model.requests.length, team.asked('budget')]).toEqual([2, []]);
  });
});

describe('the context window', () => {
  const files = Object.fromEntries(Array.from({ length: 12 }, (_, index) => [`f${index}`, `${'some words of text '.repeat(20)}\n`.repeat(25)]));
  const pairsAreWhole = ({ body }) => expect(body.messages.flatMap((message) => (message.tool_calls ?? []).map(({ id }) => id)).sort()).toEqual(body.messages.flatMap((message) => message.tool_call_id ?? []).sort());

  it('is compacted before it fills, keeping the brief, the roster, the forced-mode block and whole call pairs', async () => {
    let count = 0;
    const team = await fanOut(newProject(files), { lead: () => [task(['a']), ...Object.keys(files).map(read), 'Done.'][count++], a: ['Done.'], summary: () => 'THE NOTES' }, { argument: 'THE BRIEF', settings: { contextWindow: 16_000 } });
    const last = team.model.of('lead').at(-1);
    expect(last.said[0]).toMatch(/THE BRIEF[^]*THE NOTES[^]*- a: done, no changes/);
    expect(last.system).toContain('<forced_team_mode');
    expect(Math.max(...team.model.requests.map(({ raw }) => raw.length))).toBeLessThan(16_000 * 4);
    team.model.requests.forEach(pairsAreWhole);
    expect(team.state.turn.status.is).toBe('answered');
  });

  it('is compacted after a model rejects less than it advertised, and unreported usage is marked as an estimate', async () => {
    let count = 0;
    const tight = (next) => (request) => (request.raw.length > 50_000 ? httpError(400, "This model's maximum context length is 12000 tokens.") : next(request));
    const team = await fanOut(newProject(files), { lead: [task(['a']), 'Done.'], a: tight(() => [...Object.keys(files).map(read), 'Done.'][count++]), summary: tight(() => 'Notes.') }, { usage: false });
    expect([team.job('a').status.is, team.state.usage.estimated]).toEqual(['answered', true]);
    expect(team.model.of('a').filter(({ raw }) => raw.length > 50_000).length).toBe(1);
    expect(team.model.report()).toContain('(estimated)');
  });

  it('fails with the cause when the brief alone does not fit', async () => {
    const team = await fanOut(newProject(), { lead: () => httpError(400, 'prompt is too long: 300000 tokens > 200000 maximum') });
    expect([team.state.turn.status.text, team.model.requests.length]).toEqual([expect.stringMatching(/does not fit the model's context window/), 1]);
  });
});

describe('stop', () => {
  it('for one child ends its stream and every descendant before it shows, saves its work and spares its sibling', async () => {
    const project = newProject();
    const team = await newTeam(project, {
      lead: [task(['a', 'b']), 'Done.'],
      a: [write('a', 'partial'), bash('(sleep 987.66 &) ; sleep 987.66'), 'Finished.'],
      b: [write('b', 'b'), () => team.reaches('a', 'stopped').then(() => 'Done.')],
    });
    let runningWhenShown;
    team.session.subscribe({ event: ({ status }) => status?.is === 'stopped' && (runningWhenShown = isRunning('sleep 987.66')) });
    await team.start();
    await eventually(() => isRunning('\nsleep 987.66'));
    await team.do({ type: 'stop', job: 'j1' });
    expect([runningWhenShown, team.statuses(), project.files()]).toEqual([false, { a: 'stopped', b: 'landed' }, { b: 'b' }]);
    await team.do({ type: 'retry', job: 'j1' });
    expect([project.files(), team.model.of('a').at(-1).results.at(-1)]).toEqual([{ a: 'partial', b: 'b' }, expect.stringContaining('interrupted')]);
  });

  it('for all leaves no process, timer, stream or lock, and the next message finds a valid conversation', async () => {
    const project = newProject();
    const timers = () => process.getActiveResourcesInfo().filter((kind) => kind === 'Timeout' || kind === 'ProcessWrap').length;
    const team = await newTeam(project, { lead: [task(['a', 'b', 'c', { label: 'd', dependsOn: ['a'] }]), 'As you wish.'], a: [bash('sleep 987.67', { background: true }), stall], b: [task(['helper'])], helper: [silence], c: [httpError(429, 'wait', { 'retry-after': '200' })] });
    const before = timers();
    await team.start();
    await eventually(() => team.state.agents.j3?.activity?.is === 'backoff');
    await team.do({ type: 'stop' });
    expect([new Set(Object.values(team.statuses())), team.state.turn.status.is]).toEqual([new Set(['stopped']), 'stopped']);
    expect([isRunning('sleep 987.67'), project.locks(), timers() <= before]).toEqual([false, [], true]);
    await eventually(() => team.model.requests.every(({ closed }) => closed));
    await team.say('Never mind.');
    expect(team.model.of('lead')[1].body.messages.map(({ role }) => role).slice(0, 5)).toEqual(['system', 'user', 'assistant', 'tool', 'user']);
  });
});
