import { once } from 'node:events';
import http from 'node:http';
import { afterEach, describe, expect, it, onTestFinished, vi } from 'vitest';
import { Engine } from '../../../extension/engine/engine';
import { Problem } from '../../../extension/protocol/problem';
import { ENGINE, noBuffers } from '../../support/engine';
import { listening } from '../../support/mcp';
import { numbered } from '../../support/project';
import { bash, brokenOff, call, edit, gate, httpError, silence, task, write } from '../../support/scripted-model';
import { eventually, isRunning, newProject, newTeam } from '../../support/team';

afterEach(() => void vi.restoreAllMocks().unstubAllEnvs());

async function inEngine(project, scripts, { buffers = noBuffers, host = {}, ...options } = {}) {
  const [printed, losses] = [[], []];
  const engine = new Engine({ script: ENGINE, buffers, printed: (text) => printed.push(text), lost: (problem) => losses.push(problem) });
  onTestFinished(async () => {
    await engine.close();
    expect(printed).toEqual([]);
  });
  const named = async () => ({ provider: 'openai-compatible', id: 'scripted', baseUrl: team.model.url, key: 'the-key' });
  const team = await newTeam(project, scripts, { ...options, host: options.lent ? host : { model: named, ...host }, open: (given) => engine.open(given) });
  return Object.assign(team, { engine, losses });
}

async function serve(handler) {
  const server = http.createServer(handler);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

describe.each([['that the editor names', false], ['that the editor makes', true]])('a session in the engine, with a model %s', (_, lent) => {
  it('lands a fan-out, and its mirror holds the state that the journal gives', async () => {
    const project = newProject();
    const team = await inEngine(project, { lead: [task(['a', 'b']), 'Both are in.'], '*': [({ name }) => write(`${name}.txt`, name), 'Done.'] }, { lent });
    await team.run();
    expect([project.read('a.txt'), project.read('b.txt')]).toEqual(['a', 'b']);
    expect(team.events).toContainEqual(expect.objectContaining({ type: 'delta', agent: 'lead', text: 'Both are in.' }));

    const [here, there] = [await newTeam(project, {}), await inEngine(project, {})];
    for (const each of [here, there]) await each.do({ type: 'open' });
    for (const { state } of [team, there]) {
      expect([state.jobs, state.landings, state.agents.lead.messages]).toEqual([here.state.jobs, here.state.landings, here.state.agents.lead.messages]);
    }
  });

  it('keeps the kind of an error in both directions', async () => {
    const project = newProject();
    const keyless = await inEngine(project, {}, { host: { model: () => Promise.reject(new Problem('no-key', 'There is no key.')) } });
    const refusal = await keyless.start().catch((error) => error);
    expect(refusal).toBeInstanceOf(Problem);
    expect(refusal).toMatchObject({ code: 'no-key', message: 'There is no key.' });

    const throttled = await inEngine(project, { lead: [(request) => (request.try === 1 ? httpError(429, 'slow down', { 'retry-after': '0' }) : 'Hello.')] }, { lent });
    await throttled.say('Hello?');
    expect(throttled.state.turn.status).toMatchObject({ is: 'answered' });
    expect(throttled.model.requests).toHaveLength(2);
  });

  it("ends a model's request when it is stopped", async () => {
    const team = await inEngine(newProject(), { lead: [silence] }, { lent });
    await team.start();
    await eventually(() => team.model.requests.length);
    await team.do({ type: 'stop' });
    await eventually(() => team.model.requests[0].closed);
    expect(team.state.turn.status.is).toBe('stopped');
  });
});

it('mirrors a long transcript whole when its run is opened', async () => {
  const project = newProject({ f: 'f' });
  const here = await newTeam(project, { lead: [Array.from({ length: 600 }, (_, offset) => call('read_file', { path: 'f', offset })), 'Done.'] });
  await here.say('Read.');
  const there = await (await inEngine(project, {})).do({ type: 'open' });
  expect(here.state.agents.lead.messages.length).toBeGreaterThan(600);
  expect(there.state.agents.lead.messages).toEqual(here.state.agents.lead.messages);
});

it("gives commands the editor's variables as they are at each message", async () => {
  vi.stubEnv('SET_EARLY', 'early');
  const team = await inEngine(newProject(), { lead: [bash('echo "[$SET_EARLY|$SET_LATE]"'), 'Done.'] });
  await team.session.root();
  vi.stubEnv('SET_EARLY', undefined).stubEnv('SET_LATE', 'late');
  await team.say('Look.');
  expect(team.model.report()).toContain('[|late]');
});

describe('an unsaved document', () => {
  it('is merged with, and landed in', async () => {
    const project = newProject({ 'f.txt': 'one\n2\n3\n4\nfive\n' });
    let text = 'ONE\n2\n3\n4\nfive\n';
    const buffers = { ...noBuffers, unsaved: async () => new Map([[project.path('f.txt'), new TextEncoder().encode(text)]]), replace: async (_, __, next) => !!(text = Buffer.from(next).toString()) };
    await (await inEngine(project, { lead: [task(['a']), 'Done.'], a: [edit('f.txt', 'five', 'FIVE'), 'Done.'] }, { buffers })).run();
    expect([text, project.read('f.txt')]).toEqual(['ONE\n2\n3\n4\nFIVE\n', 'one\n2\n3\n4\nfive\n']);
  });
});

describe("the network, which is the editor's", () => {
  const asking = (calls) => ({ lead: [calls, 'Done.'] });

  it("carries a provider's requests, with the key, and tells a broken stream from a finished one", async () => {
    const sent = vi.spyOn(http, 'request');
    const team = await inEngine(newProject(), { lead: [(request) => (request.try === 1 ? brokenOff : 'Hello.')] });
    await team.say('Hello?');
    expect(team.state.agents.lead.messages.at(-1).parts).toMatchObject([{ text: 'Hello.' }]);
    expect(sent).toHaveBeenCalledTimes(2);
    expect(team.model.requests[0].headers.authorization).toBe('Bearer the-key');
  });

  it('fetches pages through redirects, and says why one cannot be had', async () => {
    const origin = await serve((request, response) => {
      if (request.url === '/old') return response.writeHead(302, { location: '/new' }).end();
      if (request.url === '/cut') return request.socket.destroy();
      response.writeHead(200, { 'content-type': 'text/plain' }).write('first half, ');
      setImmediate(() => response.end('second half'));
    });
    const fetched = vi.spyOn(globalThis, 'fetch');
    const team = await inEngine(newProject(), asking(['old', 'cut'].map((page) => call('web_fetch', { url: `${origin}/${page}` }))), { answer: () => 'yes' });
    await team.say('Look.');
    expect(team.model.of('lead')[1].results).toEqual([expect.stringContaining('first half, second half'), expect.stringContaining('other side closed')]);
    expect(fetched.mock.calls.map(([url]) => new URL(url).pathname).sort()).toEqual(['/cut', '/new', '/old']);
  });

  it('passes on answers with an unusual status line', async () => {
    const origin = await serve(({ url, socket }) => socket.end(`HTTP/1.1 ${url === '/odd' ? '999 Denied' : '200 成功'}\r\ncontent-type: text/plain\r\nconnection: close\r\n\r\nhello`));
    const team = await inEngine(newProject(), asking(['fine', 'odd'].map((page) => call('web_fetch', { url: `${origin}/${page}` }))), { answer: () => 'yes' });
    await team.say('Look.');
    expect(team.model.of('lead')[1].results).toEqual([expect.stringContaining('hello'), expect.stringContaining('HTTP 999')]);
  });

  it('drops a page that is still arriving when it is stopped', async () => {
    const [asked, dropped] = [gate(), gate()];
    const origin = await serve((_, response) => response.on('close', dropped.open).writeHead(200, { 'content-type': 'text/plain' }).write('and on', asked.open));
    const team = await inEngine(newProject(), asking(call('web_fetch', { url: origin })), { answer: () => 'yes' });
    await team.session.send({ type: 'say', text: 'Look.' });
    await asked.opened;
    await team.do({ type: 'stop' });
    await dropped.opened;
    expect(team.state.turn.status.is).toBe('stopped');
  });

  it.each([['http', 'streamableHttp', '/mcp'], ['sse', 'sse', '/sse']])('reaches an MCP server of type %s', async (type, mode, route) => {
    const project = newProject({ '.vscode/mcp.json': JSON.stringify({ servers: { ref: { type, url: (await listening(mode)) + route } } }) });
    const team = await inEngine(project, asking(call('mcp__ref__get-sum', { a: 2, b: 40 })), { answer: () => 'yes' });
    await team.say('Add.');
    expect(team.model.report()).toContain('42');
  });
});

describe('the end of the engine', () => {
  const marker = `sleep 600.${process.pid}`;
  const midway = async (project) => {
    const team = await inEngine(project, { lead: [task(['a']), 'Done.'], a: [write('a.txt', 'kept'), bash(marker), 'Done.'] });
    await team.start();
    await eventually(() => isRunning(marker));
    return team;
  };
  const resumes = async (project, { model }) => {
    await (await inEngine(project, model)).do({ type: 'resume' });
    expect(project.read('a.txt')).toBe('kept');
  };

  it('follows that of the editor: commands end, and the run can be resumed', async () => {
    const project = newProject();
    const team = await midway(project);
    team.engine.child.disconnect();
    expect(await once(team.engine.child, 'exit')).toEqual([0, null]);
    expect(isRunning(marker)).toBe(false);
    await resumes(project, team);
  });

  it('leaves a landing that the editor walked out of to be finished, so that undo takes back all of it', async () => {
    const [names, saved, typed] = [['a', 'b', 'c'], numbered(9), numbered(9, { 1: 'typed' })];
    const project = newProject(Object.fromEntries(names.map((name) => [name, saved])));
    const documents = new Map(['b', 'c'].map((name) => [project.path(name), Buffer.from(typed)]));
    const buffers = { ...noBuffers, unsaved: async () => documents, replace: async (file, _, next) => !!documents.set(file, Buffer.from(next)) };
    const leaving = { ...buffers, replace: (file, ...rest) => (file.endsWith('c') ? new Promise(() => team.engine.child.disconnect()) : buffers.replace(file, ...rest)) };
    const team = await inEngine(project, { lead: [task(['a']), 'Done.'], a: [names.map((name) => edit(name, 'line 8', 'child')), 'Done.'] }, { buffers: leaving });
    await Promise.all([once(team.engine.child, 'exit'), team.start()]);

    const next = await (await inEngine(project, team.model, { buffers })).do({ type: 'resume' });
    expect(next.state.landings.map(({ files }) => files.map((file) => file.path))).toEqual([names]);
    await next.do({ type: 'undo' });
    expect([project.read('a'), ...[...documents.values()].map(String)]).toEqual([saved, typed, typed]);
  });

  it("records what the lead's command did by then, and nothing that the user does later", async () => {
    const project = newProject({ mine: 'old' });
    const team = await inEngine(project, { lead: [bash(`touch made; ${marker}`), 'Done.'] });
    await team.session.send({ type: 'say', text: 'Go.' });
    await eventually(() => project.has('made'));
    team.engine.child.disconnect();
    await once(team.engine.child, 'exit');
    project.write({ mine: 'typed the next day' });
    const next = await (await inEngine(project, team.model)).do({ type: 'resume' });
    expect(next.state.landings.map(({ files }) => files.map((file) => file.path))).toEqual([['made']]);
  });

  it('is reported when it was not asked for, and loses no work', async () => {
    const project = newProject();
    const team = await inEngine(project, { lead: [task(['a']), 'Done.'], a: [write('a.txt', 'kept'), (request) => (request.try === 1 ? silence : 'Done.')] });
    await team.start();
    await eventually(() => team.model.of('a').length === 2);
    const waiting = team.session.idle();
    team.engine.child.kill('SIGKILL');
    await expect(waiting).rejects.toThrow(/ended unexpectedly \(SIGKILL\)/);
    expect(team.losses).toHaveLength(1);
    await eventually(() => team.model.of('a')[1].closed);
    await expect(team.session.status()).rejects.toThrow('no longer open');
    await resumes(project, team);
  });
});

it.each([
  [{ type: 'answer', id: 1, answer: { choice: 'maybe' } }, /answer\.choice/],
  [{ type: 'say', text: ['Hello'] }, /text/],
  [{ type: 'constructor' }, /type/],
  [undefined, /malformed/],
])('refuses the malformed command %j, as a page could send it', async (command, cause) => {
  const team = await inEngine(newProject(), {});
  await expect(team.session.send(command)).rejects.toMatchObject({ code: 'usage', message: expect.stringMatching(cause) });
  expect(team.events).toEqual([]);
});

describe('a stream that comes word by word', () => {
  const words = Array.from({ length: 40 }, (_, index) => `${index} `);
  const frame = (data) => `data: ${JSON.stringify(data)}\n\n`;
  const chunk = (delta, finish_reason?) => frame({ choices: [{ index: 0, delta, finish_reason }] });

  async function streamed(last, end) {
    const baseUrl = await serve(async (request, response) => {
      response.writeHead(200, { 'content-type': 'text/event-stream' });
      for (const text of [...words.map((content) => chunk({ content })), last]) await new Promise((resolve) => response.write(text, () => setTimeout(resolve, 3)));
      end(response);
    });
    const team = await inEngine(newProject(), {}, { host: { model: async () => ({ provider: 'openai-compatible', id: 'slow', baseUrl }) } });
    await team.say('Count.');
    return team;
  }

  it('is passed on whole and in order', async () => {
    const { events } = await streamed(chunk({}, 'stop'), (response) => response.end());
    expect(events.filter(({ type }) => type === 'delta').map(({ text }) => text)).toEqual(words);
  });

  it('gives the reason that the provider sent just before it hung up', async () => {
    const { state } = await streamed(frame({ error: { message: 'You exceeded your current quota', code: 'insufficient_quota' } }), (response) => response.socket.end());
    expect(state.turn.status).toMatchObject({ is: 'failed', text: expect.stringContaining('quota') });
    expect(state.usage.requests).toBe(1);
  });
});
