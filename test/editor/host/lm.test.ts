import assert from 'node:assert/strict';
import * as vscode from 'vscode';
import { lmModel } from '../../../extension/editor/lm';
import type { ModelRequest } from '../../../extension/models/model';
import { answerWith } from './model';

const question: ModelRequest = {
  system: 'Be brief.',
  messages: [{ role: 'user', from: 'user', text: 'Hello' }],
  tools: [{ name: 'read_file', description: 'Reads.', schema: { type: 'object' } }],
};

async function complete(request: ModelRequest, { id = 'model', delta = (_: string, text: string): unknown => text, signal = new AbortController().signal } = {}) {
  const [chat] = await vscode.lm.selectChatModels({ vendor: 'scripted', id });
  return lmModel(chat!).complete(request, { alive() {}, delta }, signal);
}

describe('the vscode.lm adapter', () => {
  it('streams text, joins it and returns calls', async () => {
    await answerWith(() => [{ text: 'One ' }, { text: 'two.' }, { id: 'c1', name: 'read_file', input: { path: 'a' } }]);
    let streamed = '';
    const reply = await complete(question, { delta: (_, text) => (streamed += text) });
    assert.equal(streamed, 'One two.');
    assert.deepEqual(reply, {
      message: { role: 'assistant', finish: 'stop', parts: [{ type: 'text', text: 'One two.' }, { type: 'call', id: 'c1', name: 'read_file', input: '{"path":"a"}' }] },
    });
  });

  it('sends the system prompt first, and results right after their calls', async () => {
    let sent: any;
    await answerWith((request) => ((sent = request), [{ text: 'ok' }]));
    await complete({ ...question, messages: [
      ...question.messages,
      { role: 'assistant', finish: 'stop', parts: [{ type: 'reasoning', text: 'hm' }, { type: 'call', id: 'a', name: 'read_file', input: '{"path":"a"}' }, { type: 'call', id: 'b', name: 'read_file', input: '{broken' }] },
      { role: 'tool', call: 'b', name: 'read_file', text: 'B', failed: true },
      { role: 'user', from: 'host', text: 'Mail' },
      { role: 'tool', call: 'a', name: 'read_file', text: 'A', failed: false },
    ] });
    assert.deepEqual(sent, { tools: ['read_file'], messages: [
      { role: 'user', parts: [{ text: 'Be brief.' }] },
      { role: 'user', parts: [{ text: 'Hello' }] },
      { role: 'assistant', parts: [{ id: 'a', name: 'read_file', input: { path: 'a' } }, { id: 'b', name: 'read_file', input: {} }] },
      { role: 'user', parts: [{ id: 'a', result: 'A' }, { id: 'b', result: 'B' }] },
      { role: 'user', parts: [{ text: 'Mail' }] },
    ] });
  });

  it('sends a reply as one text and its calls, with ids and names that every provider takes', async () => {
    let sent: any;
    await answerWith((request) => ((sent = request), [{ text: 'ok' }]));
    await complete({ ...question, messages: [
      ...question.messages,
      { role: 'assistant', finish: 'stop', parts: [{ type: 'text', text: 'One.' }, { type: 'call', id: 'functions.a:0', name: 'read file', input: '[1]' }, { type: 'text', text: 'Two.' }] },
      { role: 'tool', call: 'functions.a:0', name: 'read file', text: '', failed: false },
    ] });
    assert.deepEqual(sent.messages.slice(2), [
      { role: 'assistant', parts: [{ text: 'One.\n\nTwo.' }, { id: 'functions_a_0', name: 'read_file', input: {} }] },
      { role: 'user', parts: [{ id: 'functions_a_0', result: '(no output)' }] },
    ]);
  });

  it('keeps a reply that Copilot ends as too long', async () => {
    // The editor passes parts on in batches, and an error discards the batch that is waiting.
    let arrived!: () => void;
    const streamed = new Promise<void>((resolve) => (arrived = resolve));
    await answerWith(async function* () {
      yield { text: 'Half' };
      await streamed;
      yield { error: 'Response too long.' };
    });
    const { message } = await complete(question, { delta: () => arrived() });
    assert.deepEqual(message, { role: 'assistant', finish: 'length', parts: [{ type: 'text', text: 'Half' }] });
  });

  it('takes the usage that a provider reports, unless it is damaged', async () => {
    await answerWith(() => [{ text: 'ok' }, { usage: '{"prompt_tokens":90,"completion_tokens":7,"prompt_tokens_details":{"cached_tokens":60}}' }]);
    assert.deepEqual((await complete(question)).tokens, { input: 90, output: 7, cacheRead: 60, cacheWrite: 0 });
    await answerWith(() => [{ text: 'ok' }, { usage: 'null' }]);
    assert.equal((await complete(question)).tokens, undefined);
  });

  it('passes the temperature on, and an image only to a model that takes one', async () => {
    await answerWith(({ temperature, messages }: any) => [{ text: `${temperature} ${messages.at(-1).parts[0].result}` }]);
    const request: ModelRequest = { ...question, temperature: 0, messages: [
      { role: 'assistant', finish: 'stop', parts: [{ type: 'call', id: 'a', name: 'read_file', input: '{}' }] },
      { role: 'tool', call: 'a', name: 'read_file', text: 'A', failed: false, image: { mediaType: 'image/png', base64: 'AAAA' } },
    ] };
    assert.deepEqual((await complete(request, { id: 'other' })).message.parts, [{ type: 'text', text: '0 A<image/png>' }]);
    assert.deepEqual((await complete(request)).message.parts, [{ type: 'text', text: '0 A\n(This model cannot be shown the image.)' }]);
  });

  it('offers no tools and takes no calls when the answer must be text', async () => {
    await answerWith(({ tools }) => [{ text: `${tools.length} tools` }, { name: 'read_file', input: {} }]);
    assert.deepEqual((await complete({ ...question, textOnly: true })).message.parts, [{ type: 'text', text: '0 tools' }]);
  });

  it('stops at the signal although the stream goes on', async () => {
    await answerWith(async function* () {
      yield { text: 'For ever' };
      await new Promise(() => {});
    });
    const controller = new AbortController();
    const reason = new Error('stopped');
    await assert.rejects(complete(question, { signal: controller.signal, delta: () => controller.abort(reason) }), (error) => error === reason);
  });

  it('classifies an error that arrives in the middle of the stream', async () => {
    await answerWith(() => [{ text: 'Half' }, { error: 'You have been rate-limited.' }]);
    await assert.rejects(complete(question), { kind: 'rate-limit', message: /^Scripted is limiting requests/ });
  });
});
