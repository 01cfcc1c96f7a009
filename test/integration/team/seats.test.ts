import http from 'node:http';
import path from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { bash, call, edit, httpError, read, silence, specOf, task, write } from '../../support/scripted-model';
import { countRunning, eventually, fanOut, newProject, newTeam, noSandbox } from '../../support/team';

const seated = (seat, ...steps) => ({ lead: [task([{ label: 'a', seat }]), 'Done.'], a: [...steps, 'Done.'] });
const inMode = async (mode, project, scripts, options?) => {
  const team = await newTeam(project, scripts, { answer: () => 'yes', ...options });
  await team.session.send({ type: 'mode', mode });
  return team;
};

describe('a seat', () => {
  const everything = [write('made', ''), edit('f', 'f', 'g'), bash('touch made'), call('web_fetch', { url: 'http://127.0.0.1:1/' }), call('ask_user', { question: '?' }), call('team_create', { teamName: 'x' }), call('skill', { name: 'splitting-work' })];

  it.each([
    ['explorer', ['read_file', 'glob', 'grep', 'bash', 'outline', 'team_status', 'team_send_message']],
    ['researcher', ['read_file', 'glob', 'grep', 'outline', 'web_fetch', 'team_status', 'team_send_message']],
    ['reviewer', ['read_file', 'glob', 'grep', 'bash', 'outline', 'skill', 'team_status', 'team_send_message']],
  ])('%s is offered only its tools, and changes nothing however it tries', async (seat, tools) => {
    const project = newProject({ f: 'f' });
    const team = await fanOut(project, seated(seat, [...everything, task(['b'])], read('made')));
    expect([team.model.of('a')[0].tools, project.files(), team.asked('ask'), team.model.of('b')]).toEqual([tools, { f: 'f' }, [], []]);
    expect(team.model.of('a')[2].last).toMatch(/^Error/);
  });

  it('builder has neither the web nor the user, and delegates only to explorers', async () => {
    const team = await fanOut(newProject({ f: 'f' }), seated('builder', [...everything.slice(3), task([{ label: 'b', seat: 'builder' }])]));
    expect(team.model.of('a')[1].results.map((text) => text.startsWith('Error'))).toEqual(Array(5).fill(true));
    expect(team.model.of('a')[1].results.join()).toContain('You can use: explorer.');
  });

  it.skipIf(noSandbox)('reviewer runs checks that write, in a copy that nobody reads', async () => {
    const { model } = await fanOut(newProject({ f: 'f' }), seated('reviewer', bash('echo built > f; cat f'), read('f')));
    expect(model.of('a')[2].results).toEqual(['built', '1\tf']);
  });

  it("of the user's own is held to its shell patterns, step cap and temperature, in its check too", async () => {
    const project = newProject({ '.fanout/seats/tester.md': '---\ndescription: Runs tests.\ntemperature: 0.2\nsteps: 3\ntools: [bash, write_file]\nshell: ["echo *"]\n---\nYou test.\n' });
    const team = await fanOut(project, {
      lead: [task([{ label: 'a', seat: 'tester' }, { label: 'b', seat: 'tester', verify: 'touch sneaked' }]), 'Done.'],
      a: [bash('echo fine'), bash('echo $(rm -r .fanout)'), read('f'), 'Partial.'],
      b: [write('b', ''), 'Done.'],
    });
    expect(team.model.of('a')[3].results).toEqual(['fine', expect.stringContaining('rm'), expect.stringContaining('tester seat may not use read_file')]);
    expect([team.model.of('a')[0].body.temperature, team.text('a'), team.text('b')]).toEqual([0.2, 'failed: it reached the step cap of 3', 'held: its check was not allowed to run']);
  });

  it('that is malformed is reported once, with its file and line, and the rest keeps working', async () => {
    const team = await fanOut(newProject({ '.fanout/seats/odd.md': '---\ndescription: Odd.\ntools: [read_file, teleport]\n---\nOdd.' }), { lead: [task([{ label: 'a', seat: 'odd' }, { label: 'b', seat: 'odd' }]), 'Done.', 'Fine.'], '*': ['Done.'] });
    await team.say('Again.');
    expect([team.notices().match(/odd\.md, line 3.*teleport/g).length, team.statuses()]).toEqual([1, { a: 'answered', b: 'answered' }]);
  });

  it('loads a skill that it is granted, by name', async () => {
    const project = newProject({ '.fanout/skills/test-first/SKILL.md': '---\nname: test-first\ndescription: Ours.\n---\nTHE BODY' });
    const { model } = await fanOut(project, seated('builder', call('skill', { name: 'test-first' })));
    expect([model.of('a')[0].raw.includes('THE BODY'), model.of('a')[1].last]).toEqual([false, expect.stringContaining('THE BODY')]);
  });

  it('that says the job is not its kind of work is not given the same job again', async () => {
    const again = (seat) => task([{ label: 'a', seat }]);
    const { model, statuses } = await fanOut(newProject(), { lead: [again('explorer'), again('explorer'), again('builder'), 'Done.'], a: ({ system }) => (system.includes('an explorer') ? 'NOT MY KIND OF WORK: it needs edits.' : 'Done.') });
    expect(model.of('lead')[2].results).toEqual([expect.stringContaining('\nREROUTE-NOT-RETRY'), expect.stringMatching(/^Error: Nothing was started\. REROUTE-NOT-RETRY/)]);
    expect([model.of('a').length, statuses()]).toEqual([2, { a: 'answered' }]);
  });

  it.each([['concise', 1, 0], ['natural', 0, 1], ['off', 0, 0]])('gets the house style once, in the register %s', async (register, terse, plain) => {
    const { model } = await fanOut(newProject(), seated('builder'), { settings: { register } });
    for (const { system } of model.requests) expect([system.split('Write tersely').length - 1, system.split('Write plain').length - 1]).toEqual([terse, plain]);
  });
});

describe('review', () => {
  const scripts = (reviewer, spec = {}) => ({
    lead: [task([{ label: 'a', ...spec }]), 'Done.'],
    a: (request) => (request.system.includes('a reviewer') ? reviewer(request) : ([write('a', 'wrong\n'), 'Done.', write('a', 'right\n')][request.step] ?? 'Done.')),
  });

  it.each([[{ review: true }, {}], [{}, { review: true }]])('with the setting %j and the spec %j sends objections back before anything lands', async (settings, spec) => {
    const project = newProject();
    const team = await fanOut(project, scripts(({ said }) => (said[0].includes('+wrong') ? 'a:1 is wrong.\nVERDICT: object' : 'Fine.\n**Verdict:** approve'), spec), { settings });
    expect(team.model.requests.some(({ last }) => /reviewer objects[^]*a:1 is wrong/.test(last))).toBe(true);
    expect([project.files(), team.job('a').repairs, team.events.filter(({ type }) => type === 'write.started').length]).toEqual([{ a: 'right\n' }, 1, 1]);
  });

  it('is done again when the child writes more after it', async () => {
    const project = newProject();
    const team = await newTeam(project, {
      lead: [task(['a']), 'Done.'],
      a: async ({ system, said, step }) => {
        if (!system.includes('a reviewer')) return [write('a', ''), 'Done.', write('unseen', '')][step] ?? 'Done.';
        if (said[0].includes('unseen')) return 'VERDICT: object';
        await team.session.send({ type: 'message', job: 'j1', text: 'One more.' });
        return 'Approved. It meets the spec.';
      },
    }, { settings: { review: true } });
    await team.run();
    expect([team.text('a'), project.files()]).toEqual(['held: its reviewer objects', {}]);
  });

  it.each([['fails', () => httpError(400)], ['gives no verdict', () => 'I would not approve this.']])('holds the job when the reviewer %s', async (_, reviewer) => {
    const project = newProject();
    const team = await fanOut(project, scripts(reviewer), { settings: { review: true } });
    expect([team.job('a').status.reason, project.files()]).toEqual(['review', {}]);
  });
});

describe('the council', () => {
  it('hears three lenses in parallel, with no tools, and reports agreement and dissent', async () => {
    const lensOf = ({ said }) => /through the lens of (\w+)/.exec(said[0])?.[1];
    const team = await newTeam(newProject({ f: 'f' }), {
      lead: [task([{ label: 'a', seat: 'council' }]), 'Done.'],
      a: async (request) => {
        if (!lensOf(request)) return request.step ? 'Agreement: all. Dissent: none.' : read('f');
        await eventually(() => team.model.of('a').length >= 3);
        return `${lensOf(request)} says so`;
      },
    });
    await team.run();
    const requests = team.model.of('a');
    expect([requests.flatMap(({ tools }) => tools), requests[4].last]).toEqual([[], expect.stringContaining('council seat may not use read_file')]);
    expect(requests[3].said[0]).toMatch(/risk says so[^]*economy says so[^]*structure says so[^]*Dissent/);
    expect(team.model.report()).toMatch(/^1 job[^]*Agreement: all/);
  });
});

describe('root-planner mode', () => {
  const proposal = call('propose_change', { path: 'f', line: 1, current: 'old', replacement: 'new', reason: 'It is stale.' });

  it('runs three levels of readers with no shell, wakes the lead for a proposal, and lets only the lead write', async () => {
    const project = newProject({ f: 'old' });
    const team = await inMode('root-planner', project, {
      lead: [task([{ label: 'one', seat: 'builder' }]), [call('answer_proposal', { id: 1, verdict: 'approved' }), edit('f', 'old', 'new')], call('collect', { waitMs: 60_000 }), 'Done.'],
      one: [[write('x', ''), bash('ls')], task(['two']), 'One reports.'],
      two: [task(['three']), 'Two reports.'],
      three: [[task(['four']), read('f')], proposal, 'Three reports.'],
    }, { settings: { maxDepth: 3, maxConcurrent: 1 } });
    await team.run();
    const { model } = team;
    for (const name of ['one', 'two', 'three']) expect(model.of(name)[0].tools.filter((tool) => /bash|write|edit/.test(tool))).toEqual([]);
    expect(model.of('one')[1].results.join()).toMatch(/read-only.*only the lead has a shell/);
    expect(model.of('three')[1].results.join()).toMatch(/maxDepth \(3\)[^]*old/);
    expect(model.of('lead')[1].last).toMatch(/<proposal id="1" from="three" at="f:1">\nIt is stale[^]*"one" was made read-only/);
    expect([model.of('three')[2].last, model.report(), project.files()]).toEqual([expect.stringMatching(/^Approved/), expect.stringContaining('One reports.'), { f: 'new' }]);
    expect(model.of('lead')[0].system).toMatch(/the edits are yours/);
  });

  it('passes on "do this instead", and leaves no proposal hanging when the lead ignores it', async () => {
    const team = await inMode('root-planner', newProject({ f: 'old' }), {
      lead: ({ step }) => [task(['a']), call('answer_proposal', { id: 1, verdict: 'instead', note: 'Look at g.' })][step] ?? 'Whatever.',
      a: [proposal, proposal, 'Done.'],
    });
    await team.say('Go.');
    expect(team.model.of('a')[2].results).toEqual(['Do this instead: Look at g.', expect.stringContaining('did not answer')]);
    expect(team.model.of('lead').filter(({ last }) => last.includes('<proposal id="2"'))).toHaveLength(1);
  });

  it("seeds a forked child with its parent's conversation", async () => {
    const team = await inMode('root-planner', newProject({ f: 'WHAT WAS READ' }), { lead: [read('f'), task([{ label: 'a', fork: true }, 'b']), 'Done.'], '*': () => 'Its own report.' });
    await team.say('THE REQUEST');
    expect(team.model.of('a')[0].raw).toMatch(/THE REQUEST.*WHAT WAS READ.*Follow \[\[a/);
    expect([team.model.of('b')[0].raw.includes('THE REQUEST'), team.statuses()]).toEqual([false, { a: 'answered', b: 'answered' }]);
  });
});

describe('plan mode', () => {
  const submit = (plan) => call('submit_plan', { plan });

  it('writes nothing, sends a plan back with comments, and on approval carries on into the work', async () => {
    const project = newProject();
    const team = await inMode('plan', project, {
      lead: [[write('x', ''), bash('touch x')], task(['a']), submit('First'), () => (expect(project.files()).toEqual({}), submit('Second')), task([{ label: 'b', script: 'a' }]), 'Done.'],
      a: [write('made', ''), 'Done.'],
    }, { answer: ({ detail }) => (detail === 'First' ? { choice: 'no', comment: 'Smaller, please.' } : 'yes') });
    await team.say('Go.');
    expect(team.model.of('lead')[3].last).toContain('Smaller, please.');
    expect([project.files(), team.asked('plan').length, team.state.mode]).toEqual([{ made: '' }, 1, 'normal']);
  });

  it('stays read-only after the plan is dismissed, and asks an armed lead for research and a plan', async () => {
    const project = newProject();
    const team = await inMode('plan', project, { lead: [submit('Plan'), write('x', ''), 'As you wish.'] }, { answer: () => 'no' });
    await team.run();
    expect([project.files(), team.model.requests.length]).toEqual([{}, 3]);
    expect(team.model.requests[0].system).toContain('Delegate read-only research, then call `submit_plan`.');
  });
});

describe('the user', () => {
  it("answers the lead's question", async () => {
    const team = await fanOut(newProject(), { lead: [call('ask_user', { question: 'Which?', options: ['A', 'B'] }), task([]), 'Done.'] }, { answer: () => ({ choice: 'yes', comment: 'B' }) });
    expect([team.asked('ask')[0].options, team.model.requests[1].last]).toEqual([['A', 'B'], 'The user answered: B']);
  });

  it('edits a plan before approving it, and is told when the edit breaks a rule', async () => {
    const project = newProject();
    const team = await newTeam(project, { lead: [task(['a', 'b']), 'Done.'], '*': [({ name }) => write(name, ''), 'Done.'] }, { answer: () => undefined });
    await team.session.send({ type: 'say', text: 'Go.' });
    await eventually(() => team.state.questions.length);
    const approve = (...specs) => team.do({ type: 'answer', id: team.state.questions[0].id, answer: { choice: 'yes', specs: specs.map(specOf) } });
    await expect(approve({ label: 'a', dependsOn: ['b'] })).rejects.toThrow(/no label/);
    await expect(approve({ label: 'a', model: 'anthropic/other' })).rejects.toThrow(/provider that you chose/);
    await approve({ label: 'a', model: 'openai-compatible/chosen' }, 'c');
    expect([project.files(), team.model.of('a')[0].body.model, team.model.report()]).toEqual([{ a: '', c: '' }, 'chosen', expect.stringContaining('edited the plan')]);
  });
});

describe('presets', () => {
  it('give each seat the model of its tier, and switch for the next dispatch when the lead is asked to', async () => {
    const both = task([{ label: 'a', seat: 'explorer' }, 'b']);
    const { model } = await fanOut(newProject(), { lead: [both, call('set_preset', { preset: 'cheap' }), both, 'Done.'], '*': ['Done.'] }, { settings: { presets: { balanced: { fast: 'small' }, cheap: { fast: 'tiny', standard: 'small' } } } });
    expect(['lead', 'a', 'b'].map((name) => [...new Set(model.of(name).map(({ body }) => body.model))])).toEqual([['scripted'], ['small', 'tiny'], ['scripted', 'small']]);
  });
});

describe('the web', () => {
  it('is asked about once for each host, whichever child fetches', async () => {
    const server = http.createServer((_, response) => response.writeHead(200, { 'content-type': 'text/html' }).end('<p>THE PAGE</p>'));
    await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
    onTestFinished(() => void server.close());
    const fetch = call('web_fetch', { url: `http://127.0.0.1:${server.address().port}/` });
    const team = await fanOut(newProject(), { lead: [task([...'ab'].map((label) => ({ label, seat: 'researcher', dependsOn: label === 'b' ? ['a'] : [] }))), 'Done.'], '*': [fetch, 'Done.'] }, { answer: () => 'yes' });
    expect([team.asked('web').length, team.model.of('b')[1].last]).toEqual([1, expect.stringContaining('THE PAGE')]);
  });
});

describe('MCP', () => {
  const SERVER = path.resolve('node_modules/@modelcontextprotocol/server-everything/dist/index.js');
  const withServer = (marker) => newProject({ '.vscode/mcp.json': JSON.stringify({ servers: { ref: { command: process.execPath, args: [SERVER, 'stdio', marker] } } }) });
  const [echo, writing] = [call('mcp__ref__echo', { message: 'hello' }), call('mcp__ref__toggle-simulated-logging', {})];

  it('serves twenty children from one reference server, and leaves no process after Stop', async () => {
    const labels = Array.from({ length: 20 }, (_, index) => `c${index}`);
    const team = await newTeam(withServer('twenty-children'), { lead: [task(labels.map((label) => ({ label, seat: 'researcher' }))), 'Done.'], '*': [echo, silence] }, { settings: { maxSubagents: 20, maxConcurrent: 20 }, answer: () => 'yes' });
    await team.start();
    await eventually(() => team.model.requests.filter(({ last }) => last === 'Echo: hello').length === 20);
    expect([team.asked('mcp').length, countRunning('stdio twenty-children')]).toEqual([1, 1]);
    await team.do({ type: 'stop' });
    expect(countRunning('stdio twenty-children')).toBe(0);
  });

  it('offers no more than the 128 tools that providers take, keeps our own, and says what is left out', async () => {
    const many = { command: process.execPath, args: [path.resolve('test/integration/tools/awkward-server.mjs'), 'many'] };
    const team = await newTeam(newProject({ '.vscode/mcp.json': JSON.stringify({ servers: { many } }) }), { lead: ['Hello.'] }, { answer: () => 'yes' });
    await team.say('Hello.');
    const [{ tools }] = team.model.requests;
    expect(tools).toHaveLength(128);
    expect(tools).toEqual(expect.arrayContaining(['read_file', 'task', 'mcp__many__t100']));
    expect(team.notices()).toMatch(/at most 128 tools.*mcp__many__t2/);
  });

  it('gives a writing tool to no read-only seat and no armed lead, asks before an unarmed lead uses it, and gives a builder nothing', async () => {
    const project = withServer('who-may-write');
    const armed = await fanOut(project, { lead: [writing, task([{ label: 'a', seat: 'researcher' }, 'b']), 'Done.'], '*': [[writing, echo], 'Done.'] }, { answer: () => 'yes' });
    for (const name of ['lead', 'a', 'b']) expect([armed.model.of(name)[0].tools.includes(writing.name), armed.model.of(name)[1].results[0]]).toEqual([false, expect.stringMatching(/^Error/)]);
    expect(['a', 'b'].map((name) => armed.model.of(name)[0].tools.includes(echo.name))).toEqual([true, false]);
    const unarmed = await (await newTeam(project, { lead: [writing, 'Done.'] }, { answer: ({ title }) => (title.includes('toggle') ? 'no' : 'yes') })).say('Go.');
    expect([unarmed.asked('mcp').length, unarmed.model.report()]).toEqual([2, expect.stringMatching(/^Error/)]);
  });

  it("lands what a server writes in a child's worktree", async () => {
    const writer = { command: process.execPath, args: [path.resolve('test/integration/tools/awkward-server.mjs'), 'writer'] };
    const project = newProject({ f: 'some', '.vscode/mcp.json': JSON.stringify({ servers: { writer } }), '.fanout/seats/scribe.md': '---\ndescription: Appends.\ntools: [read_file, write_file, "mcp__*"]\n---\nAppend.' });
    const append = () => call('mcp__writer__append', { path: project.stored('pool/1/tree/f') });
    await fanOut(project, { lead: [task([{ label: 'a', seat: 'scribe' }]), 'Done.'], a: [read('f'), append, 'Done.'] }, { argument: '-n 1 go', answer: () => 'yes' });
    expect(project.read('f')).toBe('somemore');
  });

  it('starts no server without consent, and does not ask again in the same window', async () => {
    const team = await newTeam(withServer('never-started'), { lead: () => 'Fine.' });
    await (await team.say('One.')).say('Two.');
    expect([team.asked('mcp').length, team.model.requests[0].tools.join().includes('mcp__')]).toEqual([1, false]);
  });
});
