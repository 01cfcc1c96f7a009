import { describe, expect, it } from 'vitest';
import type { ModelRequest } from '../../../extension/models/model';
import type { ProviderName } from '../../../extension/models/providers';
import type { Message, Part } from '../../../extension/protocol/messages';
import { ask, chunk, events, failureOf, KEY, providerNames, result, serve, user } from './wire';

async function sent(provider: ProviderName, request: Partial<ModelRequest> = {}, key = KEY, id?: string) {
  const { model, requests } = await serve(provider, (response) => response.writeHead(400).end(), key, id);
  await failureOf(ask(model, request));
  return requests[0]!;
}

const said = (...parts: Part[]): Message => ({ role: 'assistant', parts, finish: 'stop' });
const call = (id: string, input = '{"path":"a"}', name = 'read_file'): Part => ({ type: 'call', id, name, input });

describe('history', () => {
  it('has adjacent user messages joined, and empty messages and texts left out', async () => {
    const messages = [user('one'), said(), user('two'), said({ type: 'text', text: ' \n' }), user(''), user('three'), said({ type: 'text', text: '' }, call('c')), result('c', '')];
    expect((await sent('anthropic', { messages })).body.messages).toMatchObject([
      { role: 'user', content: [{ text: 'one\n\ntwo\n\nthree' }] },
      { role: 'assistant', content: [{ type: 'tool_use' }] },
      { role: 'user', content: [{ type: 'tool_result', content: '(no output)' }] },
    ]);
  });

  it('keeps results next to their calls when a user message came between', async () => {
    const messages = [user('go'), said(call('a'), call('b')), result('b', 'B'), user('mail'), result('a', 'A')];
    const { body } = await sent('openai-compatible', { messages });
    expect(body.messages.slice(3).map((message: any) => message.content)).toEqual(['A', 'B', 'mail']);
  });

  it('never ends on the assistant, which providers take as a prefill', async () => {
    const { body } = await sent('anthropic', { messages: [user('go'), said({ type: 'text', text: 'Half' })] });
    expect(body.messages.map((message: any) => message.role)).toEqual(['user', 'assistant', 'user']);
  });

  it('leaves out signed reasoning that led to nothing', async () => {
    const messages = [user('go'), said({ type: 'reasoning', text: 'Hm', meta: { anthropic: { signature: 's' } } }), user('again')];
    expect((await sent('anthropic', { messages })).body.messages).toHaveLength(1);
  });

  it.each(['{"path": "a', '[1]', 'null', '"text"', ''])('replays the arguments %j as an empty object', async (input) => {
    const messages = [user('go'), said(call('c', input)), result('c', 'Not valid.')];
    expect((await sent('anthropic', { messages })).body.messages[1].content[0].input).toEqual({});
    expect((await sent('google', { messages })).body.contents[1].parts[0].functionCall.args).toEqual({});
    expect((await sent('openai', { messages })).body.input[2].arguments).toBe('{}');
    expect((await sent('openai-compatible', { messages })).body.messages[2].tool_calls[0].function.arguments).toBe('{}');
  });

  it.each(providerNames)('shows %s none of the reasoning or signatures of another provider', async (provider) => {
    const other = provider === 'google' ? 'anthropic' : 'google';
    const meta = { [other]: { signature: 'FOREIGN', thoughtSignature: 'FOREIGN' } };
    const messages = [user('go'), said({ type: 'reasoning', text: 'FOREIGN', meta }, { ...call('c'), meta }), result('c', 'ALPHA')];
    const body = JSON.stringify((await sent(provider, { messages })).body);
    expect(body).toContain('ALPHA');
    expect(body).not.toContain('FOREIGN');
  });

  it('gives Anthropic plain, unique call ids and names, while a compatible server gets its own ids back', async () => {
    const id = 'functions.read_file:0';
    const messages = [user('go'), said(call(id, '{}', 'read file')), result(id, 'first'), said(call(id)), result(id, 'second')];
    const blocks = (await sent('anthropic', { messages })).body.messages.slice(1).map((message: any) => message.content[0]);
    expect(blocks).toMatchObject([
      { id: 'functions_read_file_0', name: 'read_file' },
      { tool_use_id: 'functions_read_file_0', content: 'first' },
      { id: 'call_1' },
      { tool_use_id: 'call_1', content: 'second' },
    ]);
    expect((await sent('openai-compatible', { messages })).body.messages.at(-1)).toMatchObject({ tool_call_id: id, content: 'second' });
  });
});

describe('options', () => {
  it('gives Gemini tool schemas as they are, also those that OpenAPI cannot express', async () => {
    const schema = { type: 'object', properties: { mixed: { enum: ['a', 1] }, url: { type: 'string', format: 'uri' }, paths: { type: ['string', 'array'], items: {} } } };
    const { body } = await sent('google', { tools: [{ name: 'odd', description: 'Odd.', schema }] });
    expect(body.tools).toEqual([{ functionDeclarations: [{ name: 'odd', description: 'Odd.', parametersJsonSchema: schema }] }]);
    expect((await sent('google', { tools: [] })).body).not.toHaveProperty('tools');
  });

  it('replaces half a surrogate pair, and nothing that only looks like one', async () => {
    const { body } = await sent('anthropic', { messages: [user('\ud83d 😀 \\ud83d \\\ude00')] });
    expect(body.messages[0].content[0].text).toBe('\ufffd 😀 \\ud83d \\\ufffd');
  });

  it.each<[ProviderName, object]>([
    ['anthropic', { tool_choice: { type: 'none' } }],
    ['openai', { tool_choice: 'none' }],
    ['google', { toolConfig: { functionCallingConfig: { mode: 'NONE' } } }],
    ['openai-compatible', { tool_choice: 'none' }],
  ])('textOnly forbids calls to %s but keeps the definitions', async (provider, choice) => {
    const { body } = await sent(provider, { textOnly: true });
    expect(body).toMatchObject(choice);
    expect(body.tools).toHaveLength(1);
    expect((await sent(provider)).body).not.toMatchObject(choice);
  });

  it('gives Anthropic an output limit and four cache breakpoints: tools, system, the last tail and the new one', async () => {
    const messages = [user('go'), said(call('a')), result('a', 'A'), said(call('b')), result('b', 'B')];
    const { body } = await sent('anthropic', { messages });
    expect(body.max_tokens).toBe(32_000);
    expect(body.tools[0].cache_control).toEqual({ type: 'ephemeral' });
    expect(body.system[0].cache_control).toEqual({ type: 'ephemeral' });
    expect(body.messages.map((message: any) => 'cache_control' in message.content.at(-1))).toEqual([false, false, true, false, true]);
  });

  it('gives OpenAI one cache key for siblings, and tools that are not strict', async () => {
    const { body } = await sent('openai', { messages: [user('job one')] });
    expect(body.tools[0].strict).toBe(false);
    expect((await sent('openai', { messages: [user('job two')] })).body.prompt_cache_key).toBe(body.prompt_cache_key);
    expect((await sent('openai', { system: 'Another seat.' })).body.prompt_cache_key).not.toBe(body.prompt_cache_key);
  });

  it('asks a compatible server for usage, and sends no key when there is none', async () => {
    const { url, body, headers } = await sent('openai-compatible', {}, '');
    expect(url).toBe('/v1/chat/completions');
    expect(body.stream_options).toEqual({ include_usage: true });
    expect(headers.authorization).toBeUndefined();
  });

  it('trims the key', async () => {
    expect((await sent('anthropic', {}, ` ${KEY}\n`)).headers['x-api-key']).toBe(KEY);
  });
});

describe('images', () => {
  const shot = (id: string, mediaType = 'image/png'): Message => ({ role: 'tool', call: id, name: 'read_file', text: 'A shot.', failed: false, image: { mediaType, base64: 'AAAA' } });
  const messages = [user('go'), said(call('a'), call('b')), shot('a'), result('b', 'B'), user('mail')];
  const url = 'data:image/png;base64,AAAA';

  it('go inside the tool result where the API allows it', async () => {
    expect((await sent('anthropic', { messages })).body.messages[2].content[0].content).toMatchObject([{ text: 'A shot.' }, { type: 'image', source: { media_type: 'image/png', data: 'AAAA' } }]);
    expect((await sent('openai', { messages })).body.input[4].output).toMatchObject([{ text: 'A shot.' }, { type: 'input_image', image_url: url }]);
    expect((await sent('google', { messages })).body.contents[2].parts[0].functionResponse.parts).toEqual([{ inlineData: { mimeType: 'image/png', data: 'AAAA' } }]);
  });

  it('follow all the results in Chat Completions, in one user message', async () => {
    expect((await sent('openai-compatible', { messages })).body.messages.slice(3)).toMatchObject([
      { role: 'tool', content: 'A shot.' },
      { role: 'tool', content: 'B' },
      { role: 'user', content: [{ text: 'The image from read_file, call a:' }, { image_url: { url } }, { text: 'mail' }] },
    ]);
  });

  it('become a note for a provider that refuses their type', async () => {
    const body = JSON.stringify((await sent('google', { messages: [user('go'), said(call('a')), shot('a', 'image/gif')] })).body);
    expect(body).toContain('cannot be shown image/gif');
    expect(body).not.toContain('AAAA');
  });

  it.each([400, 500])('are named as the cause when a text-only model answers %i', async (status) => {
    const { model } = await serve('openai-compatible', (response) => response.writeHead(status).end('{"error":{"message":"image input is not supported"}}'));
    expect(await failureOf(ask(model, { messages }))).toMatchObject({ kind: 'invalid', message: expect.stringMatching(/refused an image.*may read only text/) });
    expect((await failureOf(ask(model))).message).not.toContain('refused an image');
  });
});

describe('temperature', () => {
  it('is sent, except to a model known to refuse it', async () => {
    expect((await sent('anthropic', { temperature: 0 })).body.temperature).toBe(0);
    expect((await sent('google', { temperature: 0.2 })).body.generationConfig.temperature).toBe(0.2);
    expect((await sent('openai-compatible', { temperature: 0.2 })).body.temperature).toBe(0.2);
    expect((await sent('openai', { temperature: 0.2 })).body).not.toHaveProperty('temperature');
  });

  it('is left out from the first refusal on', async () => {
    const { model, requests } = await serve('openai-compatible', (response, { body }) =>
      'temperature' in body
        ? response.writeHead(400).end('{"error":{"message":"Unsupported value: temperature"}}')
        : response.writeHead(200, { 'content-type': 'text/event-stream' }).end(events(chunk({ content: 'Hi' }, 'stop'))));
    await ask(model, { temperature: 0.2 });
    await ask(model, { temperature: 0.2 });
    expect(requests.map(({ body }) => body.temperature)).toEqual([0.2, undefined, undefined]);
  });
});

describe('a snapshot', () => {
  const snapshot: Message = { role: 'user', from: 'host', text: 'BOARD', cue: 'snapshot' };

  it.each([[[user('go')]], [[user('go'), said(call('a')), result('a', 'A')]], [[user('go'), said(call('a')), result('a', 'A'), user('mail')]]])('follows what Anthropic caches, and changes none of it (%#)', async (messages) => {
    const expected = (await sent('anthropic', { messages })).body.messages;
    expected.at(-1).content.push({ type: 'text', text: 'BOARD' });
    expect((await sent('anthropic', { messages: [...messages, snapshot] })).body.messages).toEqual(expected);
  });

  const shot: Message = { role: 'tool', call: 'a', name: 'read_file', text: 'A', failed: false, image: { mediaType: 'image/png', base64: 'AAAA' } };
  const marked = ({ input }: any) => input.map((item: any) => JSON.stringify(item).includes('"prompt_cache_breakpoint":{"mode":"explicit"}'));

  it.each([
    [[user('go')], [true, true, false]],
    [[user('go'), said(call('a')), result('a', 'A')], [true, false, false, true, false]],
    [[user('go'), said(call('a')), shot], [true, false, false, true, false]],
  ])('follows a breakpoint at OpenAI, as the system prompt has one (%#)', async (messages, expected) => {
    expect(marked((await sent('openai', { messages: [...messages, snapshot] }, KEY, 'gpt-6.1-sol')).body)).toEqual(expected);
  });

  it.each([['gpt-5.5', false], ['gpt-5-mini', false], ['o3', false], ['gpt-5.6-sol', true], ['gpt-6-luna', true]])('gives %s breakpoints: %s', async (id, expected) => {
    expect(marked((await sent('openai', { messages: [user('go'), snapshot] }, KEY, id)).body)).toEqual([expected, expected, false]);
  });

  it('keeps turns alternating for a compatible server', async () => {
    expect((await sent('openai-compatible', { messages: [user('go'), snapshot] })).body.messages.slice(1)).toEqual([{ role: 'user', content: 'go\n\nBOARD' }]);
  });
});
