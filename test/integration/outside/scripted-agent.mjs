// An outside agent that follows a script. Its argument is its home, which holds `script.json` and gets a log of what it was sent.
import childProcess from 'node:child_process';
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { Readable, Writable } from 'node:stream';
import { agent, ndJsonStream, PROTOCOL_VERSION, RequestError } from '@agentclientprotocol/sdk';

const home = process.argv[2];
const { turns, remembers, loggedOut } = JSON.parse(fs.readFileSync(path.join(home, 'script.json'), 'utf8'));
const logFile = path.join(home, 'log.jsonl');
const log = (entry) => fs.appendFileSync(logFile, `${JSON.stringify(entry)}\n`);
const logged = () => fs.readFileSync(logFile, 'utf8').trim().split('\n').map((line) => JSON.parse(line));
const options = ['allow_always', 'allow_once', 'reject_always', 'reject_once'].map((kind) => ({ optionId: kind, name: kind, kind }));

/** What a turn of the script is given. */
function kitFor(client, sessionId, text) {
  const update = (sessionUpdate, fields) => client.notify('session/update', { sessionId, update: { sessionUpdate, ...fields } });
  const request = (method, fields) => client.request(method, { sessionId, ...fields });
  let calls = 0;
  return {
    text, fs, home, update, request, childProcess,
    say: (said) => update('agent_message_chunk', { content: { type: 'text', text: said } }),
    ask: async (toolCall) => (await request('session/request_permission', { toolCall: { toolCallId: `call-${++calls}`, ...toolCall }, options })).outcome.optionId,
    async call(kind, rawInput, action = () => 'done') {
      const toolCallId = `call-${++calls}`;
      await update('tool_call', { toolCallId, title: kind, kind, status: 'pending', rawInput: {} });
      await update('tool_call_update', { toolCallId, status: 'in_progress', rawInput, locations: rawInput.file && [{ path: path.resolve(rawInput.file) }] });
      const output = String(await action());
      await update('tool_call_update', { toolCallId, status: 'completed', content: [{ type: 'content', content: { type: 'text', text: output } }] });
    },
    hang: () => new Promise(() => undefined),
    outcome: (action) => Promise.resolve().then(action).then(() => 'allowed', (error) => (typeof error.code === 'string' ? error.code : error.message)),
  };
}

async function reopen({ method, params: { sessionId }, client }) {
  log({ method });
  if (remembers === 'nothing') throw RequestError.resourceNotFound(sessionId);
  if (method === 'session/load') await kitFor(client, sessionId).say('A replay of what was said.');
  return {};
}

agent()
  .onRequest('initialize', () => ({
    protocolVersion: PROTOCOL_VERSION,
    agentCapabilities: { loadSession: !!remembers, sessionCapabilities: remembers === 'resume' ? { resume: {} } : {} },
    authMethods: [{ id: 'login', name: 'Log in', description: 'Run `scripted login`' }],
  }))
  .onRequest('session/new', ({ method }) => {
    if (loggedOut) throw RequestError.authRequired();
    log({ method });
    return { sessionId: randomUUID() };
  })
  .onRequest('session/load', reopen)
  .onRequest('session/resume', reopen)
  .onRequest('session/prompt', async ({ method, params: { sessionId, prompt: [{ text }] }, client }) => {
    const turn = logged().filter((entry) => entry.method === method).length;
    log({ method, text });
    const kit = kitFor(client, sessionId, text);
    const result = await new Function(`return ${turns[Math.min(turn, turns.length - 1)]}`)()(kit);
    if (typeof result === 'string') await kit.say(result);
    return { stopReason: 'end_turn', ...(typeof result === 'object' && result) };
  })
  .connect(ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin)));
