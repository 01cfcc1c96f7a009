import fs from 'node:fs';
import http from 'node:http';
import { LLMock } from '@copilotkit/aimock';
import { afterAll, beforeAll, beforeEach, describe, expect, it } from 'vitest';
import { type ProviderName, providers } from '../../../extension/models/providers';
import { AssistantMessage } from '../../../extension/protocol/messages';
import { callsOf, textOf } from '../../../extension/protocol/speech';
import { fanout } from '../../support/cli';
import { newProject } from '../../support/team';
import { ask, failureOf, formats, KEY, providerNames, result, serve, user } from './wire';

const mock = new LLMock({ port: 0, host: '127.0.0.1' });
beforeAll(() => mock.start());
afterAll(() => mock.stop());
beforeEach(() => void mock.reset());

/** aimock's journal converts every format to one, so a relay records what was really sent. */
const connect = (provider: ProviderName) =>
  serve(provider, (response, { url, body }) => {
    const relayed = http.request(mock.url + url, { method: 'POST', headers: { 'content-type': 'application/json' } }, (answer) => {
      answer.on('error', () => response.destroy()).pipe(response.writeHead(answer.statusCode!, answer.headers));
    });
    response.on('close', () => relayed.destroy());
    relayed.on('error', () => response.destroy()).end(JSON.stringify(body));
  });

const read = (path: string) => ({ name: 'read_file', arguments: JSON.stringify({ path }) });
const long = 'word '.repeat(200);

describe.each(providerNames)('%s', (provider) => {
  it('streams text, and sends the key, the system prompt and the tools', async () => {
    mock.onMessage('hello', { content: 'Grüße from the mock model.' }, { chunkSize: 5 });
    const { model, requests } = await connect(provider);
    const deltas: string[] = [];
    const { message } = await ask(model, {}, { delta: (kind, text) => deltas.push(`${kind}:${text}`) });

    expect(textOf(message)).toBe('Grüße from the mock model.');
    expect(message.finish).toBe('stop');
    expect(deltas.slice(0, 2)).toEqual(['text:Grüße', 'text: from']);
    expect(JSON.stringify(requests[0]!.headers)).toContain(KEY);
    expect(requests[0]!.url).not.toContain(KEY);
    expect(mock.getLastRequest()!.body).toMatchObject({
      messages: [{ content: 'Be brief.' }, { role: 'user', content: 'hello' }],
      tools: [{ function: { name: 'read_file' } }],
    });
  });

  it("sends the same headers from the built CLI, which does not load Node's fetch", async () => {
    mock.onMessage('hello', { content: 'Hello.' });
    const { model, requests, host } = await connect(provider);
    await ask(model);
    const project = newProject();
    fs.writeFileSync(project.beside('spy.cjs'), "process.on('exit', () => console.log(process.moduleLoadList.some((name) => name.includes('undici'))));");
    const env = { [providers[provider].keyVariable]: `${KEY}\n`, NODE_OPTIONS: `--require ${JSON.stringify(project.beside('spy.cjs'))}` };
    const { code, stdout } = await fanout(project, ['run', '--model', `${provider}/${model.id}`, '--base-url', `http://${host}${formats[provider].root}`, '--mode', 'auto', 'hello'], { env });
    const [ours, built] = requests.map(({ headers }) => ({ ...headers, 'content-length': undefined, 'user-agent': headers['user-agent'].replace(/ runtime.*/, '') }));
    expect([code, stdout, built]).toEqual([0, 'Hello.\nfalse\n', ours]);
  });

  it('returns tool calls, and replays them with their results in the order of the calls', async () => {
    mock.on({ hasToolResult: false }, { toolCalls: [read('a.txt'), read('b.txt')] }).on({ hasToolResult: true }, { content: 'Both read.' });
    const { model } = await connect(provider);
    const { message } = await ask(model);
    const [a, b] = callsOf(message);
    expect(callsOf(message)).toMatchObject([{ name: 'read_file', input: '{"path":"a.txt"}' }, { name: 'read_file', input: '{"path":"b.txt"}' }]);

    const next = await ask(model, { messages: [user('hello'), message, result(b!.id, 'BETA'), result(a!.id, 'ALPHA')] });
    expect(textOf(next.message)).toBe('Both read.');
    const { messages } = mock.getLastRequest()!.body as any;
    expect(messages.flatMap((sent: any) => sent.tool_calls ?? [])).toMatchObject([{ function: read('a.txt') }, { function: read('b.txt') }]);
    expect(messages.slice(-2)).toMatchObject([
      { role: 'tool', content: expect.stringContaining('ALPHA') },
      { role: 'tool', content: expect.stringContaining('BETA') },
    ]);
  });

  it('streams reasoning apart from text', async () => {
    mock.onMessage('hello', { content: 'Yes.', reasoning: 'Let me think.' });
    const streamed = { text: '', reasoning: '' };
    const { message } = await ask((await connect(provider)).model, {}, { delta: (kind, text) => (streamed[kind] += text) });
    expect(streamed).toEqual({ text: 'Yes.', reasoning: 'Let me think.' });
    expect(message.parts).toMatchObject([{ type: 'reasoning', text: 'Let me think.' }, { type: 'text', text: 'Yes.' }]);
  });

  it('reports usage', async () => {
    const usage = { prompt_tokens: 120, completion_tokens: 7, input_tokens: 120, output_tokens: 7, promptTokenCount: 120, candidatesTokenCount: 7 };
    mock.onMessage('hello', { content: 'Hi.', usage });
    expect((await ask((await connect(provider)).model)).tokens).toEqual({ input: 120, output: 7, cacheRead: 0, cacheWrite: 0 });
  });

  it('rejects with the reason of a cancellation, and streams nothing after it', async () => {
    mock.onMessage('hello', { content: long }, { chunkSize: 5, latency: 20 });
    const stop = new AbortController();
    const reason = new Error('stopped');
    let deltas = 0;
    const reply = ask((await connect(provider)).model, {}, { delta: () => (deltas++, stop.abort(reason)) }, stop.signal);
    await expect(reply).rejects.toBe(reason);
    expect(deltas).toBe(1);
  });

  it.each([
    [401, 'auth', undefined],
    [400, 'invalid', undefined],
    [429, 'rate-limit', 7000],
    [500, 'server', undefined],
  ])('classifies HTTP %i as %s after a single request', async (status, kind, retryAfterMs) => {
    mock.onMessage('hello', { status, retryAfter: 7, error: { message: `No luck with ${KEY}` } });
    const { model, requests, host } = await connect(provider);
    const error = await failureOf(ask(model));
    expect(error).toMatchObject({ kind, retryAfterMs });
    expect(error.message).toContain(host);
    expect(error.message).toContain(`HTTP ${status}: No luck with ***`);
    expect(requests).toHaveLength(1);
  });

  it('calls a stream that is cut off broken', async () => {
    mock.onMessage('hello', { content: long }, { chunkSize: 5, latency: 5, truncateAfterChunks: 8 });
    expect((await failureOf(ask((await connect(provider)).model))).kind).toBe('broken');
  });
});

describe('reasoning, once stored, goes back', () => {
  async function replayed(provider: ProviderName, extra: object = {}) {
    mock.on({}, { toolCalls: [read('a.txt')], reasoning: 'I should read it.', ...extra });
    const { model, requests } = await connect(provider);
    const stored = AssistantMessage.parse(JSON.parse(JSON.stringify((await ask(model)).message)));
    await ask(model, { messages: [user('hello'), stored, result(callsOf(stored)[0]!.id, 'ALPHA')] });
    return requests[1]!.body;
  }

  it('to Anthropic with its signature and redacted blocks', async () => {
    const body = await replayed('anthropic', { reasoningSignature: 'SIGNED', redactedThinking: ['HIDDEN'] });
    expect(body.messages[1].content).toMatchObject([
      { type: 'redacted_thinking', data: 'HIDDEN' },
      { type: 'thinking', thinking: 'I should read it.', signature: 'SIGNED' },
      { type: 'tool_use' },
    ]);
  });

  it('to OpenAI encrypted, with nothing stored on the server', async () => {
    const body = await replayed('openai');
    expect(body).toMatchObject({ store: false, include: ['reasoning.encrypted_content'] });
    expect(body.input.slice(2)).toMatchObject([{ type: 'reasoning', encrypted_content: expect.any(String) }, { type: 'function_call' }, { type: 'function_call_output' }]);
  });

  it('to a compatible server as reasoning_content', async () => {
    expect((await replayed('openai-compatible')).messages[2].reasoning_content).toBe('I should read it.');
  });
});
