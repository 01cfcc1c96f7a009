// Servers with a rule that they show only by refusing a request.
import { expect, it } from 'vitest';
import type { ProviderName } from '../../../extension/models/providers';
import type { Call, Message } from '../../../extension/protocol/messages';
import { ask, chunk, events, failureOf, KEY, result, type Sent, serve, user } from './wire';

const endings: Record<ProviderName, string> = {
  anthropic: events({ type: 'message_start', message: { id: 'm', usage: { input_tokens: 1 } } }, { type: 'message_delta', delta: { stop_reason: 'end_turn' }, usage: { output_tokens: 1 } }, { type: 'message_stop' }),
  openai: events({ type: 'response.completed', response: { usage: { input_tokens: 1, output_tokens: 1 } } }),
  google: events({ candidates: [{ content: { role: 'model', parts: [{ text: 'Hi' }] }, finishReason: 'STOP' }] }),
  'openai-compatible': events(chunk({ content: 'Hi' }, 'stop')),
};

/** `refusal` gives the server's words for a request that breaks its rule. */
const strict = (provider: ProviderName, refusal: (sent: Sent) => string | false, { status = 400, id = undefined as string | undefined } = {}) =>
  serve(provider, (response, sent) => {
    const message = refusal(sent);
    if (message) response.writeHead(status).end(JSON.stringify({ error: { message } }));
    else response.end(endings[provider]);
  }, KEY, id);

function history(meta?: Call['meta'], id = 'call_from_elsewhere'): Message[] {
  return [user('go'), { role: 'assistant', finish: 'stop', parts: [{ type: 'reasoning', text: '', meta }, { type: 'call', id, name: 'read_file', input: '{}', meta }] }, result(id, 'ALPHA'), user('mail')];
}

const holds = ({ body }: Sent, text: string) => JSON.stringify(body).includes(text);
const BOUND = 'messages.1.content.0: Invalid `signature` in `thinking` block. The block is bound to a different conversation. Remove the block, or set `thinking.block_binding.prefix_mismatch_behavior` to "drop_block".';
const signed = { anthropic: { signature: 'SIGNED' } };

it('lets Anthropic drop thinking whose prefix has changed, from the first refusal on', async () => {
  const { model, requests } = await strict('anthropic', ({ body }) => !body.thinking && BOUND, { id: 'claude-sonnet-5-5' });
  await Promise.all([ask(model, { messages: history(signed) }), ask(model, { messages: history(signed) })]);
  const before = requests.length;
  await ask(model, { messages: history(signed) });
  expect(requests).toHaveLength(before + 1);
  const last = requests.at(-1)!;
  expect(last.body.thinking).toEqual({ block_binding: { prefix_mismatch_behavior: 'drop_block' } });
  expect(last.headers['anthropic-beta']).toContain('thinking-binding-controls');
  expect(holds(last, 'SIGNED')).toBe(true);
});

it('leaves such thinking out for a gateway that cannot be asked to drop it', async () => {
  const { model, requests } = await strict('anthropic', (sent) => (sent.body.thinking ? 'thinking.block_binding: Extra inputs are not permitted' : holds(sent, 'SIGNED') && BOUND));
  await ask(model, { messages: history(signed) });
  expect(requests.at(-1)!.body.messages[1].content).toMatchObject([{ type: 'tool_use' }]);
});

it.each<[ProviderName, Record<string, string>, string]>([
  ['anthropic', { signature: 'SIGNED' }, 'messages.1.content.0: Invalid `signature` in `thinking` block'],
  ['anthropic', { signature: 'SIGNED' }, '`thinking` or `redacted_thinking` blocks in the latest assistant message cannot be modified.'],
  ['openai', { itemId: 'rs_1', reasoningEncryptedContent: 'SIGNED' }, 'The encrypted content for item rs_1 could not be verified.'],
  ['google', { thoughtSignature: 'SIGNED' }, 'Corrupted thought signature.'],
])('stops sending %s the reasoning that it cannot read, but not later reasoning', async (provider, meta, words) => {
  const { model, requests } = await strict(provider, (sent) => holds(sent, 'SIGNED') && words);
  const messages = history({ [provider]: meta });
  await ask(model, { messages });
  await ask(model, { messages: [...messages, ...history(JSON.parse(JSON.stringify({ [provider]: meta }).replace('SIGNED', 'FRESH')), 'next').slice(1)] });
  expect(requests.map((sent) => [holds(sent, 'SIGNED'), holds(sent, 'FRESH'), holds(sent, 'ALPHA')])).toEqual([[true, false, true], [false, false, true], [false, true, true]]);
});

it('gives up on a refusal that outlasts every remedy', async () => {
  const { model, requests } = await strict('anthropic', () => BOUND);
  expect((await failureOf(ask(model, { messages: history(signed) }))).kind).toBe('invalid');
  expect(requests).toHaveLength(3);
});

it.each([
  [400, "Unexpected role 'user' after role 'tool'"],
  [500, 'After the optional system message, conversation roles must alternate user and assistant roles except for tool calls and results.'],
])('puts a reply between results and a user message for a Mistral model that answers %i', async (status, words) => {
  const roles = ({ body }: Sent) => body.messages.map(({ role }: any) => role).join(' ');
  const { model, requests } = await strict('openai-compatible', (sent) => roles(sent).includes('tool user') && words, { status });
  await ask(model, { messages: history() });
  expect(roles(requests[1]!)).toBe('system user assistant tool assistant user');
});

it('gives Mistral call ids of nine letters and digits', async () => {
  const { model, requests } = await strict('openai-compatible', (sent) => holds(sent, 'call_from') && 'Tool call id was call_from_elsewhere but must be a-z, A-Z, 0-9, with a length of 9.');
  await ask(model, { messages: [...history(), ...history(undefined, 'Abc123xyz').slice(1)] });
  const { messages } = requests[1]!.body;
  expect(messages[2].tool_calls[0].id).toMatch(/^[a-z\d]{9}$/);
  expect(messages[3].tool_call_id).toBe(messages[2].tool_calls[0].id);
  expect(messages[6].tool_call_id).toBe('Abc123xyz');
});

it('gives DeepSeek an empty reasoning_content for a reply that had none', async () => {
  const { model, requests } = await strict('openai-compatible', ({ body }) => !('reasoning_content' in body.messages[2]) && 'The `reasoning_content` in the thinking mode must be passed back to the API.');
  const thought: Message = { role: 'assistant', finish: 'stop', parts: [{ type: 'reasoning', text: 'Hm.', meta: { 'openai-compatible': { field: 'reasoning_content' } } }, { type: 'text', text: 'Done.' }] };
  await ask(model, { messages: [...history(), thought, user('more')] });
  expect(requests[1]!.body.messages.filter(({ role }: any) => role === 'assistant').map((message: any) => message.reasoning_content)).toEqual(['', 'Hm.']);
});

it('sends no cache breakpoints to a gateway that refuses them', async () => {
  const { model, requests } = await strict('openai', (sent) => holds(sent, 'prompt_cache_breakpoint') && "Unknown parameter: 'input[0].content[0].prompt_cache_breakpoint'.", { id: 'gpt-6-luna' });
  await ask(model);
  expect(requests.map((sent) => holds(sent, 'prompt_cache_breakpoint'))).toEqual([true, false]);
});

it('asks a gateway to cache Claude, unless the request ends in a snapshot or the gateway refuses', async () => {
  const { model, requests } = await strict('openai-compatible', () => false, { id: 'anthropic/claude-sonnet-5.5' });
  await ask(model);
  await ask(model, { messages: [user('hello'), { role: 'user', from: 'host', text: 'The board.', cue: 'snapshot' }] });
  expect(requests.map(({ body }) => body.cache_control)).toEqual([{ type: 'ephemeral' }, undefined]);

  const refusing = await strict('openai-compatible', ({ body }) => !!body.cache_control && 'Unknown parameter: cache_control', { id: 'anthropic/claude-sonnet-5.5' });
  await ask(refusing.model);
  expect(refusing.requests.map(({ body }) => 'cache_control' in body)).toEqual([true, false]);
});
