import { expect, it, vi } from 'vitest';
import type { ProviderName } from '../../../extension/models/providers';
import { ask, chunk, events, failureOf, KEY, serve } from './wire';

async function answered(status: number, body: string | object, headers = {}, provider: ProviderName = 'openai-compatible') {
  const { model } = await serve(provider, (response) => response.writeHead(status, headers).end(typeof body === 'string' ? body : JSON.stringify(body)));
  return failureOf(ask(model));
}

const quota = 'You exceeded your current quota, please check your plan and billing details.';

it.each([
  ['an empty OpenAI account', 429, { error: { code: 'insufficient_quota', message: quota } }, 'auth', 'no credit'],
  ['an empty Anthropic account', 400, { error: { message: 'Your credit balance is too low' } }, 'auth', 'no credit'],
  ['an OpenAI spending limit', 429, { error: { code: 'project_spend_limit_exceeded', message: 'Limit reached' } }, 'auth', 'spending limit'],
  ['an OpenAI balance of nothing', 429, { error: { code: 'credit_balance_exhausted', message: 'None left' } }, 'auth', 'no credit'],
  ['the spending cap of an Anthropic tier', 429, { error: { type: 'rate_limit_error', details: { error_code: 'enforced_spend_limit_reached' } } }, 'auth', 'spending limit'],
  ['an Anthropic limit that the user set', 400, { error: { message: 'You have reached your specified workspace API usage limits.' } }, 'auth', 'spending limit'],
  ['a daily Google quota', 429, { error: { message: quota, details: [{ violations: [{ quotaId: 'GenerateRequestsPerDayPerProjectPerModel' }] }, { retryDelay: '34s' }] } }, 'auth', 'for the day'],
  ['a request larger than a minute allows', 429, { error: { message: 'Request too large for gpt-5 in organization o on tokens per min (TPM): Limit 30000, Requested 41000.' } }, 'overflow', 'Limit 30000'],
  ['what the provider behind OpenRouter said', 400, { error: { message: 'Provider returned error', metadata: { raw: '{"error":{"message":"No such tool"}}' } } }, 'invalid', '(HTTP 400: No such tool)'],
  ['a proxy that wants a login', 407, '', 'auth', 'proxy'],
  ['a Google rate limit', 429, { error: { status: 'RESOURCE_EXHAUSTED', message: quota } }, 'rate-limit', 'limiting'],
  ['a bad Google key', 400, [{ error: { message: 'API key not valid.' } }], 'auth', 'OPENAI_COMPATIBLE_API_KEY'],
  ['an unknown model', 404, { error: 'model not found' }, 'invalid', '"deepseek-reasoner"'],
  ['an overflow sent as a fault', 500, { error: { message: 'the request exceeds the available context size' } }, 'overflow', 'too long'],
  ['a body too large', 413, '', 'overflow', 'HTTP 413'],
  ['a gateway page', 502, '<html><title>Bad Gateway</title></html>', 'server', '(HTTP 502: Bad Gateway)'],
  ['a web page in place of a stream', 200, '<!doctype html><p>Welcome', 'invalid', 'base URL'],
  ['an error sent as a success', 200, { error: { code: 429, message: 'Slow down' } }, 'rate-limit', 'Slow down'],
])('explains %s', async (_, status, body, kind, words) => {
  expect(await answered(status, body)).toMatchObject({ kind, message: expect.stringContaining(words) });
});

it('points to openai-compatible when a server answers openai in that format', async () => {
  const error = await answered(200, events(chunk({ content: 'Hi' }, 'stop')), {}, 'openai');
  expect(error).toMatchObject({ kind: 'invalid', message: expect.stringContaining('openai-compatible') });
});

it.each([
  [{ 'retry-after': '1.5' }, '', 1500],
  [{ 'retry-after': '2', 'retry-after-ms': '1250' }, '', 1250],
  [{ 'retry-after': 'Wed, 21 Oct 2015 07:28:00 GMT' }, '', 0],
  [{ 'retry-after': 'soon' }, '', undefined],
  [{ 'retry-after': '-5' }, '', undefined],
  [{}, { error: { details: [{ retryDelay: '34s' }] } }, 34_000],
])('reads the delay from %j %j', async (headers, body, ms) => {
  expect((await answered(429, body, headers)).retryAfterMs).toBe(ms);
});

it('reads a Retry-After date as the time until then', async () => {
  const day = 86_400_000;
  const { retryAfterMs } = await answered(503, '', { 'retry-after': new Date(Date.now() + day).toUTCString() });
  expect(retryAfterMs! / day).toBeCloseTo(1, 1);
});

it('keeps a huge answer that echoes the key short, plain and free of it', async () => {
  const { message } = await answered(401, `\u001b[2J${`${KEY}\n`.repeat(50_000)}`);
  expect(message.length).toBeLessThan(700);
  expect(message).not.toMatch(/sk-|\p{Cc}/u);
});

it('does not take the key along a redirect', async () => {
  const { model, requests } = await serve('anthropic', (response) => response.writeHead(307, { location: '/elsewhere' }).end());
  expect(await failureOf(ask(model))).toMatchObject({ kind: 'invalid', message: expect.stringContaining('redirected to /elsewhere') });
  expect(requests).toHaveLength(1);
});

it('shows no sign of life for a refusal, which would be counted as paid for', async () => {
  const { model } = await serve('anthropic', (response) => response.writeHead(429).end('{"error":{"message":"Slow down"}}'));
  const alive = vi.fn();
  await failureOf(ask(model, {}, { alive }));
  expect(alive).not.toHaveBeenCalled();
});

it('names a server that is not running', async () => {
  const { model, host, close } = await serve('openai-compatible', () => {});
  close();
  expect(await failureOf(ask(model))).toMatchObject({ kind: 'unreachable', message: expect.stringContaining(`${host} cannot be reached`) });
});

it('calls a connection that is dropped before any answer broken', async () => {
  const { model } = await serve('openai-compatible', (response) => response.destroy());
  expect((await failureOf(ask(model))).kind).toBe('broken');
});
