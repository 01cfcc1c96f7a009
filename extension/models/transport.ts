import http from 'node:http';
import https from 'node:https';
import { errorCode, messageOf } from '../protocol/problem';
import { ownTurn } from '../system/pace';
import { Fault } from './errors';

export const CONNECT_TIMEOUT_MS = 20_000;
const MAX_ERROR_BYTES = 64 * 1024;

/**
 * As much of `fetch` as the SDKs use, over `node:http`. Node's own gives up on a server that is
 * silent for 300 s, and takes far more memory. The default agents keep connections alive, and are
 * what VS Code's proxy settings apply to.
 *
 * Resolves only to a stream of events: any other answer, a redirect included, is thrown as a `Fault`.
 */
export async function post(url: string, init: RequestInit, alive: () => void, agent?: http.Agent): Promise<Response> {
  const response = await send(url, init, agent);
  const status = response.statusCode ?? 0;
  // A refusal is no sign of a reply, which would be counted as paid for.
  if (status < 300) alive();
  const chunks: AsyncIterator<Buffer, undefined> = response[Symbol.asyncIterator]();
  const next = async () => {
    const { value } = await chunks.next().catch((error: unknown) => Promise.reject(new Fault('stream', describe(error))));
    if (value && status < 300) alive();
    return value;
  };

  // Content types are unreliable, but no event stream starts like a page or a JSON document.
  const first = await next().catch((error: unknown) => {
    if (status < 300) throw error;
    return undefined;
  });
  if (status >= 300 || /^\s*[<{[]/.test(first?.toString('utf8', 0, 100) ?? '')) {
    const body: Buffer[] = [];
    for (let chunk = first, size = 0; chunk && size < MAX_ERROR_BYTES; chunk = await next().catch(() => undefined)) {
      body.push(chunk);
      size += chunk.length;
    }
    response.destroy();
    throw new Fault('answer', Buffer.concat(body).toString('utf8', 0, MAX_ERROR_BYTES), status, response.headers);
  }

  await ownTurn();
  return new Response(new ReadableStream<Uint8Array>({
    start: (controller) => first && controller.enqueue(first),
    async pull(controller) {
      const chunk = await next();
      if (chunk) controller.enqueue(chunk);
      else controller.close();
    },
    cancel: () => void response.destroy(),
  }));
}

function send(url: string, { headers, body, signal }: RequestInit, agent?: http.Agent): Promise<http.IncomingMessage> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const options = { method: 'POST', headers: { ...(headers as Record<string, string>), 'accept-encoding': 'identity' }, timeout: CONNECT_TIMEOUT_MS, ...(agent && { agent }) };
    const request = (url.startsWith('https:') ? https : http).request(url, options, resolve);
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
    request.end(wellFormed(body as string));
  });
}

/** `JSON.stringify` escapes only the half of a surrogate pair that stands alone, and providers refuse it as invalid JSON. */
const wellFormed = (json: string): string =>
  json.includes('\\ud') ? json.replace(/\\(\\|ud[89a-f][\da-f]{2})/g, (escape) => (escape.length > 2 ? '\ufffd' : escape)) : json;

/** The error for a host with several addresses has a code but no message. */
const describe = (error: unknown): string => messageOf(error) || String(errorCode(error));
