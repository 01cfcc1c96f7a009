import { describe, expect, it } from 'vitest';
import { callsOf } from '../../../extension/protocol/speech';
import { callText } from '../../../extension/protocol/wording';
import { fanout, modelOptions } from '../../support/cli';
import { call, gate, task, write } from '../../support/scripted-model';
import { eventually, fanOut, isRunning, newModel, newTeam, noSandbox } from '../../support/team';
import { leadFor, messagesOf, withAgent } from './rig';

const writes = ({ fs }) => (fs.writeFileSync('b.txt', 'new\n'), 'Wrote b.');

describe('an outside agent', () => {
  it('lands its work, and its updates become the transcript', async () => {
    const { project, prompts, home } = withAgent([async ({ fs, update, say, call }) => {
      await update('agent_thought_chunk', { content: { type: 'text', text: 'Hm.' } });
      await update('plan', { entries: [{ content: 'Write b', priority: 'high', status: 'pending' }] });
      await say('I will ');
      await say('write it.');
      await call('edit', { file: 'b.txt' }, () => (fs.writeFileSync('b.txt', 'new\n'), 'Written.'));
      await update('usage_update', { used: 900, size: 1e5, cost: { amount: 0.25, currency: 'USD' } });
      await call('execute', { command: ['ls', '-l'] });
      await update('usage_update', { used: 950, size: 1e5, cost: { amount: 0.75, currency: 'USD' } });
      await say('Wrote b.');
      return { usage: { inputTokens: 1000, outputTokens: 50, cachedReadTokens: 200, totalTokens: 1250 } };
    }]);
    const team = await fanOut(project, leadFor({ verify: 'test -f b.txt' }));
    expect(team.text('job')).toBe('landed, own check passed');
    expect(project.status()).toEqual(['?? b.txt']);
    expect(prompts()).toEqual([expect.stringMatching(/^Be a good guest\.[^]*Do the job\.[^]*must pass: test -f b.txt/)]);
    const messages = messagesOf(team);
    expect(messages[1].parts.slice(0, 2)).toEqual([{ type: 'reasoning', text: 'Hm.\n\nPlan:\n- [ ] Write b\n\n' }, { type: 'text', text: 'I will write it.' }]);
    expect(messages.flatMap((message) => (message.role === 'assistant' ? callsOf(message).map(callText) : []))).toEqual(['edit_file b.txt', 'bash ls -l']);
    expect(messages[2]).toMatchObject({ role: 'tool', call: 'call-1', text: 'Written.', failed: false });
    const agent = team.state.agents[team.job('job').id];
    expect(agent.usage).toMatchObject({ requests: 1, input: 1200, cacheRead: 200, output: 50, usd: 0.75, estimated: false, unpriced: false });
    expect(agent.spans.map(({ is }) => is)).toContain('tools');
    expect(team.events.filter(({ type }) => type === 'activity').map(({ activity }) => activity?.detail)).toContain('bash ls -l');
    expect(team.model.report()).toMatch(/b\.txt \(added\)\nWrote b\./);
    expect(team.job('job').spec.model).toMatch(/outside agent/);
    expect(isRunning(home)).toBe(false);
  });

  const repairing = [
    async ({ fs, update }) => (await update('usage_update', { used: 1, size: 9, cost: { amount: 1, currency: 'USD' } }), fs.writeFileSync('b.txt', 'wrong\n'), 'First try.'),
    async ({ fs, update }) => (await update('usage_update', { used: 1, size: 9, cost: { amount: 3, currency: 'USD' } }), fs.appendFileSync('b.txt', 'right\n'), 'Fixed.'),
  ];

  it.skipIf(noSandbox).each(['resume', 'load'])('is sent a repair in the same session, by %s', async (remembers) => {
    const { project, prompts, methods } = withAgent(repairing, { remembers });
    const team = await fanOut(project, leadFor({ verify: 'grep -q right b.txt' }));
    expect(project.read('b.txt')).toBe('wrong\nright\n');
    expect(methods()).toEqual(['new', 'prompt', remembers, 'prompt']);
    expect(prompts()[1]).toMatch(/^Your check failed/);
    expect(JSON.stringify(messagesOf(team))).not.toContain('replay');
    expect(team.state.agents[team.job('job').id].usage.usd).toBe(3);
  });

  it.each([undefined, 'nothing'])('is told the history with a repair, when it remembers %s', async (remembers) => {
    const { project, prompts, methods } = withAgent(repairing, { remembers });
    await fanOut(project, leadFor({ verify: 'grep -q right b.txt' }));
    expect(project.read('b.txt')).toBe('wrong\nright\n');
    expect(methods().slice(-2)).toEqual(['new', 'prompt']);
    expect(prompts()[1]).toMatch(/Be a good guest[^]*Do the job[^]*\[assistant\] First try\.[^]*Your check failed/);
  });

  it('is told the conversation that it was forked from', async () => {
    const { project, prompts } = withAgent([writes]);
    await fanOut(project, leadFor({ fork: true }), { argument: 'Mind the gap.' });
    expect(prompts()[0]).toMatch(/Mind the gap[^]*Do the job/);
    expect(project.has('b.txt')).toBe(true);
  });

  it('gets mail as its next prompt', async () => {
    const { project, prompts, methods } = withAgent([async ({ ask }) => (await ask({ title: 'wait' }), 'First.'), () => 'Second.']);
    const asked = gate();
    const team = await newTeam(project, leadFor(), { answer: (question) => asked.open(question) });
    await team.start();
    const { id } = await asked.opened;
    await team.session.send({ type: 'message', job: team.job('job').id, text: 'Also say second.' });
    await team.do({ type: 'answer', id, answer: { choice: 'yes' } });
    expect(methods()).toEqual(['new', 'prompt', 'prompt']);
    expect(prompts()[1]).toContain('Also say second.');
    expect(team.model.report()).toContain('Second.');
  });

  it('can be the reviewer, and nothing that it changes lands', async () => {
    const { project, prompts } = withAgent([({ fs }) => (fs.writeFileSync('scratch.txt', ''), 'VERDICT: approve')], { name: 'reviewer' });
    const team = await fanOut(project, { lead: [task([{ label: 'job', review: true }]), 'Done.'], job: [write('b.txt', 'new\n'), 'Done.'] });
    expect(team.statuses()).toEqual({ job: 'landed', 'job-review': 'answered' });
    expect(prompts()[0]).toContain('+new');
    expect(project.status()).toEqual(['?? b.txt']);
  });

  it('cannot join a standing team', async () => {
    const { project, methods } = withAgent([writes]);
    const team = await fanOut(project, { lead: [call('team_create', { inline_spec: { name: 'crew', members: [{ name: 'ann', seat: 'guest', prompt: 'Go.' }] } }), 'Done.'] });
    expect(team.model.report()).toContain('cannot lead or join a standing team');
    expect([team.statuses(), methods()]).toEqual([{}, []]);
  });
});

describe('what is never success', () => {
  it.each([
    ['an empty reply', ({ fs }) => void fs.writeFileSync('b.txt', ''), /reply was empty/],
    ['a refusal', async ({ fs, say }) => (fs.writeFileSync('b.txt', ''), await say('No.'), { stopReason: 'refusal' }), /refused to answer/],
    ['the length limit', async ({ fs, say }) => (fs.writeFileSync('b.txt', ''), await say('Done'), { stopReason: 'max_tokens' }), /length limit/],
    ['its own request limit', async ({ fs, say }) => (fs.writeFileSync('b.txt', ''), await say('Out of turns.'), { stopReason: 'max_turn_requests' }), /broke off its turn \(max_turn_requests\)\. It last said: Out of turns/],
    ['an error', ({ fs }) => (fs.writeFileSync('b.txt', ''), Promise.reject(new Error('quota spent'))), /quota spent/],
    ['a clean exit', async ({ fs, say }) => (fs.writeFileSync('b.txt', ''), await say('All done.'), process.exit(0)), /status 0 in the middle of its turn/],
    ['a crash', ({ fs }) => (fs.writeFileSync('b.txt', ''), fs.writeSync(2, 'heap\nexhausted'), process.exit(3)), /status 3 in the middle of its turn\. It printed: heap exhausted/],
  ])('%s fails the job, and keeps its work', async (_, turn, cause) => {
    const { project } = withAgent([turn]);
    const team = await fanOut(project, leadFor());
    expect(team.job('job').status).toMatchObject({ is: 'failed', cause: expect.stringMatching(cause) });
    expect(team.job('job').work.files).toMatchObject([{ path: 'b.txt' }]);
    expect(project.status()).toEqual([]);
  });

  it('names a needed login', async () => {
    const team = await fanOut(withAgent([writes], { loggedOut: true }).project, leadFor());
    expect(team.text('job')).toMatch(/^failed: .*needs a login.*Run `scripted login`/);
  });

  it.each([
    ['no-such-agent acp', 'auto', /no-such-agent was not found on PATH/],
    ['git acp', 'auto', /exited with status 1 before it opened a session\. It printed: git: /],
    ['./a.txt', 'off', /could not start.*EACCES/],
  ])('names why `%s` does not start', async (command, sandbox, cause) => {
    const { project, writeSeat } = withAgent([]);
    writeSeat('', `command: ${command}`);
    expect((await fanOut(project, leadFor(), { settings: { sandbox } })).text('job')).toMatch(cause);
  });
});

describe('limits', () => {
  const lingers = ({ fs, call, childProcess, home, hang }) =>
    call('execute', { command: 'serve' }, () => {
      fs.writeFileSync('b.txt', 'half\n');
      childProcess.spawn(process.execPath, ['-e', 'setInterval(() => 0, 1000)', `${home}-server`], { detached: true, stdio: 'ignore' });
      return hang();
    });
  const finishes = ({ fs }) => (fs.appendFileSync('b.txt', 'whole\n'), 'Finished.');

  it.each(['auto', 'off'])('Stop ends all its processes, and resuming carries on (sandbox %s)', async (sandbox) => {
    const { project, home, prompts } = withAgent([lingers, finishes], { remembers: 'resume' });
    const team = await newTeam(project, leadFor(), { settings: { sandbox } });
    await team.start();
    await eventually(() => isRunning(`${home}-server`) && messagesOf(team).length > 1);
    await team.do({ type: 'stop' });
    expect([team.text('job'), isRunning(home), project.has('b.txt')]).toEqual(['stopped', false, false]);
    await team.do({ type: 'resume' });
    expect(project.read('b.txt')).toBe('half\nwhole\n');
    expect(prompts()[1]).toContain('You were interrupted');
  });

  it.skipIf(noSandbox)('gets a new session where its folder is no longer the same', async () => {
    const { project, methods, prompts } = withAgent([lingers, finishes], { remembers: 'resume' });
    const team = await newTeam(project, leadFor());
    await team.start();
    await eventually(() => team.job('job') && messagesOf(team).length > 1);
    await team.do({ type: 'stop' });
    team.settings.sandbox = 'off';
    await team.do({ type: 'resume' });
    expect(methods()).toEqual(['new', 'prompt', 'new', 'prompt']);
    expect(prompts()[1]).toMatch(/Do the job[^]*serve[^]*You were interrupted/);
  });

  it.skipIf(noSandbox)('ends with a killed host, and its session is resumed', async () => {
    const { project, home, methods } = withAgent([lingers, finishes], { remembers: 'resume' });
    const options = modelOptions(await newModel(leadFor()));
    const env = { HOME: project.beside('home') };
    const first = fanout(project, ['run', ...options, 'Do it.'], { env });
    await eventually(() => isRunning(`${home}-server`) && first.output.stderr.includes('bash serve'));
    first.child.kill('SIGKILL');
    await eventually(() => !isRunning(home));
    expect((await fanout(project, ['resume', ...options], { env })).code).toBe(0);
    expect(project.read('b.txt')).toBe('half\nwhole\n');
    expect(methods()).toEqual(['new', 'prompt', 'resume', 'prompt']);
  });

  it.each([['idleMs', ({ hang }) => hang()], ['wallClockMs', lingers]])('the watchdog aborts it at %s', async (limit, turn) => {
    const { project, home } = withAgent([turn]);
    const team = await fanOut(project, leadFor(), { settings: { [`watchdog.${limit}`]: 1500, 'watchdog.checkMs': 50 } });
    expect(team.job('job').status).toMatchObject({ is: 'failed', watchdog: true, cause: expect.stringContaining(limit) });
    expect(isRunning(home)).toBe(false);
  });

  it('is ended at its step cap', async () => {
    const { project, home } = withAgent([async ({ call }) => {
      for (;;) await call('read', { file: 'a.txt' }, () => new Promise(setImmediate));
    }], { keys: 'steps: 3' });
    const team = await fanOut(project, leadFor());
    expect(team.job('job').status).toEqual({ is: 'failed', watchdog: true, cause: 'it reached the step cap of 3' });
    expect(messagesOf(team).filter(({ role }) => role === 'tool')).toHaveLength(3);
    expect(isRunning(home)).toBe(false);
  });

  it.each([['yes', 'landed'], ['no', 'stopped']])("is ended when its cost spends the run's budget, and a %s to raising it leaves it %s", async (choice, status) => {
    const { project } = withAgent([async ({ update, call, hang }) => {
      await update('usage_update', { used: 1, size: 9, cost: { amount: 1.5, currency: 'USD' } });
      await call('execute', { command: 'more' }, hang);
    }, writes]);
    const team = await fanOut(project, leadFor(), { settings: { 'budget.usd': 1 }, answer: ({ kind }) => (kind === 'budget' ? choice : 'no') });
    expect([team.asked('budget').length, team.job('job').status.is]).toEqual([1, status]);
  });
});
