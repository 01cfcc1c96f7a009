import http from 'node:http';
import https from 'node:https';
import { errorCode, messageOf } from '../protocol/problem';
import { ownTurn } from '../system/pace';
import { Fault } from './errors';

export const CONNECT_TIMEOUT_MS = 20_000;
const MAX_ERROR_BYTES = 64 * 1024;

export interface Sending {
  url: string;
  headers: Record<string, string>;
  body: string;
}

/** A server's answer, whose body has yet to be read. */
export interface Answer {
  status: number;
  headers: http.IncomingHttpHeaders;
  /** The next bytes, or nothing at the end. */
  next: () => Promise<Uint8Array | undefined>;
  close: () => void;
}

export type Send = (request: Sending, signal?: AbortSignal) => Promise<Answer>;

/** As much of `fetch` as the SDKs use. Resolves only to a stream of events: any other answer, a redirect included, is thrown as a `Fault`. */
export async function post(answered: Promise<Answer>, alive: () => void): Promise<Response> {
  const { status, headers, close, ...body } = await answered;
  // A refusal is no sign of a reply, which would be counted as paid for.
  if (status < 300) alive();
  const next = async () => {
    const chunk = await body.next();
    if (chunk && status < 300) alive();
    return chunk;
  };

  // Content types are unreliable, but no event stream starts like a page or a JSON document.
  const first = await next().catch((error: unknown) => {
    if (status < 300) throw error;
    return undefined;
  });
  if (status >= 300 || /^\s*[<{[]/.test(Buffer.from(first?.subarray(0, 100) ?? []).toString())) {
    const chunks: Uint8Array[] = [];
    for (let chunk = first, size = 0; chunk && size < MAX_ERROR_BYTES; chunk = await next().catch(() => undefined)) {
      chunks.push(chunk);
      size += chunk.length;
    }
    close();
    throw new Fault('answer', Buffer.concat(chunks).toString('utf8', 0, MAX_ERROR_BYTES), status, headers);
  }

  await ownTurn();
  return responseOf(streamOf({ next, close }, first));
}

/** All that the SDKs read of a successful `Response`. A real one would load the whole of Node's `fetch`. */
export const responseOf = (body?: ReadableStream<Uint8Array>): Response => ({ ok: true, status: 200, headers: [], body }) as unknown as Response;

/** What is left of an answer's body, after `first` if that has been read already. */
export const streamOf = ({ next, close }: Pick<Answer, 'next' | 'close'>, first?: Uint8Array): ReadableStream<Uint8Array> => new ReadableStream({
  start: (controller) => first && controller.enqueue(first),
  async pull(controller) {
    const chunk = await next();
    if (chunk) controller.enqueue(chunk);
    else controller.close();
  },
  cancel: close,
});

/**
 * Over `node:http`, as Node's own `fetch` gives up on a server that is silent for 300 s, and takes far more memory.
 * The default agents keep connections alive, and are what VS Code's proxy settings apply to.
 */
export function send({ url, headers, body }: Sending, signal?: AbortSignal, agent?: http.Agent): Promise<Answer> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const options = { method: 'POST', headers: { ...headers, 'accept-encoding': 'identity' }, timeout: CONNECT_TIMEOUT_MS, ...(agent && { agent }) };
    const request = (url.startsWith('https:') ? https : http).request(url, options, (response) => resolve(answerOf(response)));
    const stop = () => {
      request.destroy();
      // A request that still waits for a proxy's tunnel reports nothing.
      reject(new Fault('stream', 'stopped'));
    };
    signal?.addEventListener('abort', stop, { once: true });
    request.on('close', () => signal?.removeEventListener('abort', stop));
    // Silence after connecting is for the watchdog to judge.
    request.on('timeout', () => {
      if (request.socket?.connecting) request.destroy(new Error('the connection timed out'));
    });
    request.on('error', (error) => reject(new Fault(['ECONNRESET', 'EPIPE'].includes(String(errorCode(error))) ? 'stream' : 'connection', describe(error))));
    // The agent would pass a proxy's refusal of a tunnel on as the provider's own answer.
    request.on('proxyConnect', ({ statusCode }: { statusCode?: number }) => {
      if (statusCode && statusCode !== 200) reject(new Fault('connection', `the proxy answered ${statusCode}`));
    });
    request.end(wellFormed(body));
  });
}

function answerOf(response: http.IncomingMessage): Answer {
  const chunks: AsyncIterator<Buffer, undefined> = response[Symbol.asyncIterator]();
  let fault: Fault | undefined;
  // The iterator drops what came just before a break, which is often the provider's reason for it.
  const rest = () => (response.read() as Buffer | null) ?? Promise.reject(fault as Fault);
  return {
    status: response.statusCode ?? 0,
    headers: response.headers,
    next: async () => (fault ? rest() : chunks.next().then(({ value }) => value, (error: unknown) => ((fault = new Fault('stream', describe(error))), rest()))),
    close: () => void response.destroy(),
  };
}

/** `JSON.stringify` escapes only the half of a surrogate pair that stands alone, and providers refuse it as invalid JSON. */
const wellFormed = (json: string): string =>
  json.includes('\\ud') ? json.replace(/\\(\\|ud[89a-f][\da-f]{2})/g, (escape) => (escape.length > 2 ? '\ufffd' : escape)) : json;

/** The error for a host with several addresses has a code but no message. */
const describe = (error: unknown): string => messageOf(error) || String(errorCode(error));
