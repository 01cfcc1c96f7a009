import http from 'node:http';
import type { AddressInfo } from 'node:net';
import { onTestFinished } from 'vitest';
import { httpModel } from '../../../extension/models/http-model';
import { ModelError, type Model, type ModelRequest, type StreamListener } from '../../../extension/models/model';
import type { ProviderName } from '../../../extension/models/providers';
import type { Message } from '../../../extension/protocol/messages';

export const KEY = 'sk-test-0123456789abcdef';

export const formats = {
  anthropic: { id: 'claude-sonnet-4-5', root: '/v1' },
  openai: { id: 'gpt-5', root: '/v1' },
  google: { id: 'gemini-3-pro-preview', root: '/v1beta' },
  'openai-compatible': { id: 'deepseek-reasoner', root: '/v1' },
};
export const providerNames = Object.keys(formats) as ProviderName[];

export const readFile = {
  name: 'read_file',
  description: 'Reads a file.',
  schema: { type: 'object', properties: { path: { type: 'string' }, limit: { type: 'number' } }, required: ['path'] },
};

export const user = (text: string): Message => ({ role: 'user', from: 'user', text });
export const result = (call: string, text: string): Message => ({ role: 'tool', call, name: 'read_file', text, failed: false });

export interface Sent {
  url: string;
  headers: http.IncomingHttpHeaders;
  body: any;
  port: number | undefined;
}

/** A loopback server that records requests and lives as long as the test, with a model pointed at it. */
export async function serve(provider: ProviderName, answer: (response: http.ServerResponse, sent: Sent) => unknown, key = KEY, id = formats[provider].id) {
  const requests: Sent[] = [];
  const server = http.createServer(async (request, response) => {
    const body = JSON.parse(Buffer.concat(await request.toArray()).toString());
    const sent = { url: request.url!, headers: request.headers, body, port: request.socket.remotePort };
    requests.push(sent);
    answer(response, sent);
  });
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  const close = () => server.close().closeAllConnections();
  onTestFinished(close);
  const host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  const model = await httpModel({ provider, id, baseUrl: `http://${host}${formats[provider].root}`, key });
  return { model, requests, host, close };
}

export const events = (...list: object[]): string => list.map((event) => `data: ${JSON.stringify(event)}\n\n`).join('');

export const chunk = (delta: object, finish_reason: string | null = null, usage?: object) => ({ choices: [{ index: 0, delta, finish_reason }], usage });

export function ask(model: Model, request: Partial<ModelRequest> = {}, listener: Partial<StreamListener> = {}, signal = new AbortController().signal) {
  return model.complete({ system: 'Be brief.', messages: [user('hello')], tools: [readFile], ...request }, { alive() {}, delta() {}, ...listener }, signal);
}

export async function failureOf(reply: Promise<unknown>): Promise<ModelError> {
  const outcome = await reply.catch((error: unknown) => error);
  if (outcome instanceof ModelError) return outcome;
  throw new Error(`Expected a ModelError, got ${outcome instanceof Error ? outcome.stack : JSON.stringify(outcome)}`);
}
