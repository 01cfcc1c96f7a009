import type { IncomingHttpHeaders } from 'node:http';
import type { Endpoint } from './dialect';
import { ModelError, type ModelErrorKind } from './model';

const MAX_DETAIL = 400;

/** A failed exchange before it is classified: no connection, an answer that is no stream, or a stream that broke. */
export class Fault extends Error {
  constructor(readonly at: 'connection' | 'answer' | 'stream', text: string, readonly status?: number, readonly headers: IncomingHttpHeaders = {}) {
    super(text);
  }
}

const OVERFLOW = new RegExp([
  /(prompt|input) (is )?too long/, // Anthropic, Ollama, Bedrock
  /request_too_large/, // Anthropic
  /context[_ ](length|window)[_ ]exceeded/, // OpenAI
  /maximum (context|prompt|model) length/, // OpenAI, vLLM, OpenRouter, xAI
  /exceed(s|ed)? [\w' ]{0,30}context (window|length|size|limit)/, // OpenAI, Anthropic, Ollama, llama.cpp
  /context (size|length|window) has been exceeded/, // llama.cpp
  /(greater|longer|larger) than the [\w' ]{0,20}context/, // LM Studio
  /context length is only/, // vLLM
  /token count.{0,40}exceeds the (maximum|limit)/, // Google, Copilot
  /message exceeds token limit|no lowest priority node found/, // VS Code
  /context window exceeds limit/, // MiniMax
  /exceeded model token limit/, // Kimi
  /reduce the length of the messages/, // Groq
].map((pattern) => pattern.source).join('|'), 'i');

/** Whether a provider's words say that the conversation does not fit the context window. */
export const isOverflow = (text: string): boolean => OVERFLOW.test(text);

// Google words its passing rate limits like OpenAI's empty account, so "exceeded your quota" decides nothing.
const NO_CREDIT = /insufficient_quota|billing_error|billing_hard_limit|credit balance is too low|insufficient (balance|credits)|credit_balance_exhausted|(spend|usage)_limit_(exceeded|reached)|reached your specified [\w ]*usage limits/i;
/** Google names the quota, and gives a delay of seconds even for one that lasts until the next day. */
const DAILY_QUOTA = /"quotaId"\s*:\s*"[^"]*PerDay/;
/** OpenAI's 429 for one request that is larger than a whole minute's allowance. Only a shorter one can pass. */
const OVER_ALLOWANCE = /Request too large for .* tokens per min/;
const BAD_KEY = /API_KEY_INVALID|API key (not valid|expired)|incorrect API key|invalid_api_key/i;
const NO_IMAGES = /image|\bvision|multi-?modal|content.{0,20} must be a string/i;

const imageRefused = ({ id }: Endpoint): [cause: string, next: string] =>
  ['refused an image that a tool returned', `"${id}" may read only text, or the image may be damaged or too large. Choose a model that reads images, or start again without it.`];

/** Errors inside a stream often have a type in place of a status. */
const STATUS_OF_TYPE: [RegExp, number][] = [
  [/rate_limit|RESOURCE_EXHAUSTED/i, 429],
  [/authentication_error|permission_error/i, 401],
  [/invalid_request|not_found_error/i, 400],
];

/** Classifies whatever an SDK threw or streamed as an error. The message is bounded and never holds the key. */
export function toModelError(error: unknown, endpoint: Endpoint, sentImage = false): ModelError {
  const fault = faultOf(error);
  const { message, status = fault.status } = parseBody(fault);
  const general = kindOf(fault, status);
  // llama.cpp and Ollama refuse an image with a 500, which no retry mends.
  const refusesImage = sentImage && (general === 'invalid' || general === 'server') && NO_IMAGES.test(message);
  const kind = refusesImage ? 'invalid' : general;
  const said = quote(fault.headers.location ? `redirected to ${fault.headers.location}` : message, endpoint.key);
  const detail = [fault.status && `HTTP ${fault.status}`, said].filter(Boolean).join(': ');
  const [cause, next] = refusesImage ? imageRefused(endpoint) : explain(kind, fault, status, endpoint);
  const retryAfter = kind === 'rate-limit' || kind === 'server' ? retryAfterMs(fault) : undefined;
  return new ModelError(kind, `${endpoint.title} at ${new URL(endpoint.baseUrl).host} ${cause}${detail && ` (${detail})`}. ${next}`, retryAfter);
}

const fieldsOf = (value: unknown): Record<string, unknown> => (typeof value === 'object' && value !== null ? (value as Record<string, unknown>) : {});

function faultOf(error: unknown): Fault {
  for (let cause = error; cause instanceof Error; cause = cause.cause) {
    if (cause instanceof Fault) return cause;
  }
  if (!(error instanceof Error)) return new Fault('answer', JSON.stringify(error ?? ''));
  // The SDKs wrap a provider's error event in an error of their own, and reject one in a shape they do not know.
  const { responseBody, data, value } = fieldsOf(error);
  if (fieldsOf(data).choices) return new Fault('answer', 'it speaks Chat Completions, as the provider openai-compatible does', 200);
  if (typeof responseBody === 'string') return new Fault('answer', responseBody);
  if (fieldsOf(value).error) return new Fault('answer', JSON.stringify(value));
  return new Fault('stream', error.message);
}

/** The words of an error body, and its own status where the response had none that tells of failure. */
function parseBody({ message: body, status }: Fault): { message: string; status?: number } {
  let json: unknown;
  try {
    json = JSON.parse(body);
  } catch {
    return { message: /^\s*</.test(body) ? (/<title>([^<]*)/i.exec(body)?.[1] ?? 'a web page') : body };
  }
  const outer = fieldsOf(Array.isArray(json) ? json[0] : json);
  const inner = fieldsOf(outer.error ?? fieldsOf(outer.response).error ?? outer);
  // OpenRouter says only "Provider returned error", and has that provider's own body beside it.
  const { raw } = fieldsOf(inner.metadata);
  const upstream = typeof raw === 'string' && raw ? parseBody(new Fault('answer', raw)).message : undefined;
  const message = [upstream, inner.message, outer.error, outer.detail].find((text) => typeof text === 'string') ?? body;
  if (status !== undefined && (status >= 300 || !outer.error)) return { message };
  const code = Number(inner.code);
  return { message, status: code >= 400 && code < 600 ? code : (STATUS_OF_TYPE.find(([type]) => type.test(body))?.[1] ?? 500) };
}

function kindOf({ at, message: text }: Fault, status = 500): ModelErrorKind {
  if (at === 'connection') return 'unreachable';
  if (at === 'stream') return 'broken';
  if (status < 400) return 'invalid';
  if (NO_CREDIT.test(text) || DAILY_QUOTA.test(text) || BAD_KEY.test(text) || [401, 402, 403, 407].includes(status)) return 'auth';
  if (status === 429) return OVER_ALLOWANCE.test(text) ? 'overflow' : 'rate-limit';
  if (status === 413 || isOverflow(text)) return 'overflow';
  return status >= 500 || status === 408 || status === 409 ? 'server' : 'invalid';
}

function explain(kind: ModelErrorKind, fault: Fault, status: number | undefined, { id, key, keyVariable, proxy }: Endpoint): [cause: string, next: string] {
  switch (kind) {
    case 'auth':
      if (status === 402 || NO_CREDIT.test(fault.message)) return ['says that the account has no credit or has reached its spending limit', 'Check its billing, or choose another model.'];
      if (DAILY_QUOTA.test(fault.message)) return ['says that the quota for the day is used up', 'Check its plan, or choose another model.'];
      if (status === 407) return ['is behind a proxy that wants a login', 'Check the user name and password in the proxy settings.'];
      return [key ? 'refused the API key' : 'needs an API key', `Check ${keyVariable}, or run "Team: Set API Key" in the editor.`];
    case 'invalid':
      if (status !== undefined && status < 400) return ['did not answer with a stream in this provider\'s format', 'Check the provider and the base URL, which often ends in /v1.'];
      return ['refused the request', `Check the model id "${id}" and the base URL.`];
    case 'overflow':
      return ['says that the conversation is too long for the model', 'Start a new run, or choose a model with a larger context window.'];
    case 'rate-limit':
      return ['is limiting requests', 'Try again later, or lower maxConcurrent.'];
    case 'server':
      return ['failed', 'Try again later.'];
    case 'broken':
      return ['broke off its reply', 'Check the connection and try again.'];
    case 'unreachable':
      if (/certificate/i.test(fault.message)) return ['has a certificate that is not trusted', 'Check the base URL, or name a private certificate authority in NODE_EXTRA_CA_CERTS.'];
      if (proxy) return [`cannot be reached through the proxy at ${proxy.host}`, 'Check HTTPS_PROXY, HTTP_PROXY and NO_PROXY.'];
      return ['cannot be reached', 'Check the base URL, the network and that the server is running.'];
  }
}

function retryAfterMs({ headers, message: body }: Fault): number | undefined {
  const after = headers['retry-after'] ?? '';
  const number = (text: unknown) => (typeof text === 'string' && text.trim() ? Number(text) : NaN);
  return [
    number(headers['retry-after-ms']),
    number(after) * 1000,
    /[a-z]/i.test(after) ? Math.max(0, Date.parse(after) - Date.now()) : NaN,
    number(/"retryDelay"\s*:\s*"([\d.]+)s"/.exec(body)?.[1]) * 1000,
  ].find((ms) => Number.isFinite(ms) && ms >= 0);
}

/** A server's words on one short line. The key goes first, so that the cut cannot leave part of it. */
function quote(text: string, key: string): string {
  const spellings = key ? [key, JSON.stringify(key).slice(1, -1), encodeURIComponent(key)] : [];
  const line = spellings.reduce((rest, spelling) => rest.split(spelling).join('***'), text).replace(/[\s\p{Cc}]+/gu, ' ').trim().replace(/\.$/, '');
  return line.length > MAX_DETAIL ? `${line.slice(0, MAX_DETAIL)}…` : line;
}
