import { once } from 'node:events';
import type { ServerResponse } from 'node:http';
import { describe, expect, it, vi } from 'vitest';
import type { ProviderName } from '../../../extension/models/providers';
import { callsOf } from '../../../extension/protocol/speech';
import { ask, chunk, events, failureOf, providerNames, result, serve, user } from './wire';

const streaming = (provider: ProviderName, ...list: object[]) => serve(provider, (response) => response.end(events(...list)));
const replyTo = async (provider: ProviderName, ...list: object[]) => ask((await streaming(provider, ...list)).model);

const HALF = '{"path": "a';
const callDelta = (input: string, extra = {}) => ({ tool_calls: [{ index: 0, id: 'c', function: { name: 'read_file', arguments: input }, ...extra }] });
const gemini = (parts: object[], finishReason?: string) => ({ candidates: [{ content: { role: 'model', parts }, finishReason }] });
const opened = (usage = {}) => ({ type: 'message_start', message: { id: 'm', usage: { input_tokens: 10, ...usage } } });
const stopped = (stop_reason: string) => [{ type: 'message_delta', delta: { stop_reason }, usage: { output_tokens: 5 } }, { type: 'message_stop' }];
const incomplete = (reason: string) => ({ type: 'response.incomplete', response: { incomplete_details: { reason }, usage: { input_tokens: 10, output_tokens: 5 } } });

const halfCall: Record<ProviderName, object[]> = {
  anthropic: [
    opened(),
    { type: 'content_block_start', index: 0, content_block: { type: 'tool_use', id: 'c', name: 'read_file', input: {} } },
    { type: 'content_block_delta', index: 0, delta: { type: 'input_json_delta', partial_json: HALF } },
  ],
  openai: [
    { type: 'response.output_item.added', output_index: 0, item: { type: 'function_call', id: 'i', call_id: 'c', name: 'read_file', arguments: '' } },
    { type: 'response.function_call_arguments.delta', item_id: 'i', output_index: 0, delta: HALF },
  ],
  google: [gemini([{ text: 'I will read' }])],
  'openai-compatible': [chunk(callDelta(HALF))],
};

describe('tool calls', () => {
  it.each<[ProviderName, object[]]>([
    ['anthropic', stopped('max_tokens')],
    ['openai', [incomplete('max_output_tokens')]],
    ['openai-compatible', [chunk({}, 'length')]],
  ])('from %s arrive even when the length limit cuts them', async (provider, ending) => {
    const { message } = await replyTo(provider, ...halfCall[provider], ...ending);
    expect(message).toMatchObject({ finish: 'length', parts: [{ type: 'call', id: 'c', name: 'read_file', input: HALF }] });
  });

  it.each([[HALF, HALF], ['', '{}']])('with the arguments %j arrive as %j', async (input, expected) => {
    const { message } = await replyTo('openai-compatible', chunk(callDelta(input), 'tool_calls'));
    expect(message).toMatchObject({ finish: 'stop', parts: [{ input: expected }] });
  });

  it('that Gemini withholds as malformed leave the reply incomplete', async () => {
    expect((await replyTo('google', gemini([], 'MALFORMED_FUNCTION_CALL'))).message.finish).toBe('length');
  });

  it('are left out when only text was asked for', async () => {
    const { model } = await streaming('openai-compatible', chunk({ content: 'So far.' }), chunk(callDelta('{}'), 'tool_calls'));
    expect((await ask(model, { textOnly: true })).message.parts).toEqual([{ type: 'text', text: 'So far.' }]);
  });
});

describe('replay', () => {
  async function secondRequest(provider: ProviderName, ...list: object[]) {
    const { model, requests } = await streaming(provider, ...list);
    const { message } = await ask(model);
    await ask(model, { messages: [user('hello'), message, result(callsOf(message)[0]!.id, 'ALPHA')] });
    return requests[1]!.body;
  }

  it('returns a thought signature to Gemini', async () => {
    const body = await secondRequest('google', gemini([{ functionCall: { name: 'read_file', args: {} }, thoughtSignature: 'SIGNED' }], 'STOP'));
    expect(body.contents[1].parts[0].thoughtSignature).toBe('SIGNED');
  });

  it('returns a thought signature to Gemini behind a compatible server', async () => {
    const extra_content = { google: { thought_signature: 'SIGNED' } };
    const body = await secondRequest('openai-compatible', chunk(callDelta('{}', { extra_content }), 'tool_calls'));
    expect(body.messages[2].tool_calls[0].extra_content).toEqual(extra_content);
  });

  it('returns encrypted reasoning to OpenRouter', async () => {
    const encrypted = { type: 'reasoning.encrypted', id: 'c', data: 'SIGNED', format: 'google-gemini-v1' };
    const thought = chunk({ reasoning: 'Hm.', reasoning_details: [{ type: 'reasoning.text', text: 'Hm.' }] });
    const body = await secondRequest('openai-compatible', thought, chunk({ ...callDelta('{}'), reasoning_details: [encrypted] }, 'tool_calls'));
    expect(body.messages[2].reasoning_details).toEqual([encrypted]);
    expect(body.messages[2]).not.toHaveProperty('reasoning_content');
  });

  it('sends no reasoning_content to a server that does not use that field', async () => {
    const body = await secondRequest('openai-compatible', chunk({ reasoning: 'Hm.' }), chunk(callDelta('{}'), 'tool_calls'));
    expect(body.messages[2]).not.toHaveProperty('reasoning_content');
  });
});

it('joins text whose item id changes with every event', async () => {
  const delta = (item_id: string, text: string) => ({ type: 'response.output_text.delta', item_id, output_index: 0, delta: text });
  const { message } = await replyTo('openai', delta('a', 'One'), delta('b', ' '), delta('c', 'part'), incomplete('max_output_tokens'));
  expect(message.parts).toEqual([{ type: 'text', text: 'One part' }]);
});

it('reads reasoning whose item id changes with every event, however the stream is split', async () => {
  const summary = (type: string, item_id: string, more = {}) => ({ type: `response.reasoning_summary_${type}`, item_id, output_index: 0, summary_index: 0, ...more });
  const bytes = Buffer.from(events(
    { type: 'response.output_item.added', output_index: 0, item: { type: 'reasoning', id: 'a' } },
    summary('part.added', 'b'), summary('text.delta', 'c', { delta: 'Hm…' }), summary('part.done', 'd'),
    { type: 'response.output_item.done', output_index: 0, item: { type: 'reasoning', id: 'e', encrypted_content: 'SECRET' } },
    incomplete('max_output_tokens'),
  ));
  const cut = bytes.indexOf('…') + 1;
  const { model } = await serve('openai', (response) => response.write(bytes.subarray(0, cut), () => setTimeout(() => response.end(bytes.subarray(cut)), 20)));
  expect((await ask(model)).message.parts).toEqual([{ type: 'reasoning', text: 'Hm…', meta: { openai: { itemId: 'a', reasoningEncryptedContent: 'SECRET' } } }]);
});

it('counts the cache writes that OpenRouter reports', async () => {
  const usage = { prompt_tokens: 100, completion_tokens: 5, prompt_tokens_details: { cached_tokens: 30, cache_write_tokens: 60 } };
  expect((await replyTo('openai-compatible', chunk({ content: 'Hi' }, 'stop', usage))).tokens).toEqual({ input: 100, output: 5, cacheRead: 30, cacheWrite: 60 });
});

describe('endings', () => {
  it.each(providerNames)('a stream from %s that closes cleanly without a finish is broken', async (provider) => {
    expect((await failureOf(replyTo(provider, ...halfCall[provider]))).kind).toBe('broken');
    expect((await failureOf(replyTo(provider))).kind).toBe('broken');
  });

  it.each<[ProviderName, object[]]>([
    ['anthropic', [opened(), ...stopped('refusal')]],
    ['openai', [incomplete('content_filter')]],
    ['google', [{ promptFeedback: { blockReason: 'SAFETY' } }]],
    ['openai-compatible', [chunk({}, 'content_filter')]],
  ])('a filter at %s is a refusal', async (provider, list) => {
    expect((await replyTo(provider, ...list)).message.finish).toBe('refusal');
  });

  it.each<[ProviderName, string, object]>([
    ['anthropic', 'server', { type: 'error', error: { type: 'overloaded_error', message: 'Sorry' } }],
    ['anthropic', 'rate-limit', { type: 'error', error: { type: 'rate_limit_error', message: 'Sorry' } }],
    ['openai', 'auth', { type: 'error', sequence_number: 1, error: { type: 'insufficient_quota', code: 'insufficient_quota', message: 'Sorry' } }],
    ['openai', 'overflow', { type: 'response.failed', sequence_number: 1, response: { error: { code: 'context_length_exceeded', message: 'Sorry' } } }],
    ['google', 'rate-limit', { error: { code: 429, status: 'RESOURCE_EXHAUSTED', message: 'Sorry' } }],
    ['openai-compatible', 'server', { error: { code: 502, message: 'Sorry' } }],
    ['openai-compatible', 'server', { error: 'Sorry' }],
  ])('an error event from %s is %s, first or later in the stream', async (provider, kind, event) => {
    for (const before of [[], halfCall[provider]]) {
      expect(await failureOf(replyTo(provider, ...before, event))).toMatchObject({ kind, message: expect.stringContaining('(Sorry)') });
    }
  });

  it('a finish reason that tells of a fault is not an answer', async () => {
    expect((await failureOf(replyTo('openai-compatible', chunk({ content: 'Half' }, 'error')))).kind).toBe('broken');
  });
});

describe('usage', () => {
  it('is absent when the server reports none, or only zeros', async () => {
    expect(await replyTo('openai-compatible', chunk({ content: 'Hi' }, 'stop'))).not.toHaveProperty('tokens');
    expect(await replyTo('openai-compatible', chunk({ content: 'Hi' }, 'stop', { prompt_tokens: 0, completion_tokens: 0 }))).not.toHaveProperty('tokens');
  });

  it('counts cached tokens as input', async () => {
    const { tokens } = await replyTo('anthropic', opened({ cache_read_input_tokens: 200, cache_creation_input_tokens: 30 }), ...stopped('end_turn'));
    expect(tokens).toEqual({ input: 240, output: 5, cacheRead: 200, cacheWrite: 30 });
  });

  it('counts reasoning that shows only in the total as output', async () => {
    const { tokens } = await replyTo('openai-compatible', chunk({ content: 'Hi' }, 'stop', { prompt_tokens: 10, completion_tokens: 1, total_tokens: 311 }));
    expect(tokens?.output).toBe(301);
  });
});

describe.each(providerNames)('a connection to %s', (provider) => {
  async function pending() {
    let response: ServerResponse | undefined;
    const { model } = await serve(provider, (open) => (response = open));
    const stop = new AbortController();
    const alive = vi.fn();
    const outcome = ask(model, {}, { alive }, stop.signal).catch((error: unknown) => error);
    return { response: await vi.waitUntil(() => response, 30_000), stop, alive, outcome };
  }

  it('shows life for headers, comments and argument deltas, and not before', async () => {
    const { response, stop, alive, outcome } = await pending();
    expect(alive).not.toHaveBeenCalled();
    for (const send of [() => response.flushHeaders(), () => response.write(': ping\n\n'), () => response.write(events(...halfCall[provider]))]) {
      alive.mockClear();
      send();
      await vi.waitUntil(() => alive.mock.calls.length, 30_000);
    }
    stop.abort('stopped');
    expect(await outcome).toBe('stopped');
  });

  it('is closed by a cancellation while the server is still silent', async () => {
    const { response, stop, outcome } = await pending();
    const closed = once(response, 'close');
    stop.abort('stopped');
    expect(await outcome).toBe('stopped');
    await closed;
  });
});

it('uses one connection for requests that follow each other', async () => {
  const { model, requests } = await streaming('openai-compatible', chunk({ content: 'Hi' }, 'stop'));
  await ask(model);
  await ask(model);
  expect(requests[1]!.port).toBe(requests[0]!.port);
});
