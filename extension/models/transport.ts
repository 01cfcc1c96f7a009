import http from 'node:http';
import https from 'node:https';
import { errorCode, messageOf } from '../protocol/problem';
import { ownTurn } from '../system/pace';
import { Fault } from './errors';

const CONNECT_TIMEOUT_MS = 20_000;
const MAX_ERROR_BYTES = 64 * 1024;

/**
 * As much of `fetch` as the SDKs use, over `node:http`. Node's own gives up on a server that is
 * silent for 300 s, and takes far more memory. The default agents keep connections alive, and are
 * what VS Code's proxy settings apply to.
 *
 * Resolves only to a stream of events: any other answer, a redirect included, is thrown as a `Fault`.
 */
export async function post(url: string, init: RequestInit, alive: () => void): Promise<Response> {
  const response = await send(url, init);
  alive();
  const chunks: AsyncIterator<Buffer, undefined> = response[Symbol.asyncIterator]();
  const next = async () => {
    const { value } = await chunks.next().catch((error: unknown) => Promise.reject(new Fault('stream', describe(error))));
    if (value) alive();
    return value;
  };

  const status = response.statusCode ?? 0;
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

function send(url: string, { headers, body, signal }: RequestInit): Promise<http.IncomingMessage> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const options = { method: 'POST', headers: { ...(headers as Record<string, string>), 'accept-encoding': 'identity' }, timeout: CONNECT_TIMEOUT_MS };
    const request = (url.startsWith('https:') ? https : http).request(url, options, resolve);
    const stop = () => request.destroy();
    signal?.addEventListener('abort', stop, { once: true });
    request.on('close', () => signal?.removeEventListener('abort', stop));
    // Silence after connecting is for the watchdog to judge.
    request.on('timeout', () => {
      if (request.socket?.connecting) request.destroy(new Error('the connection timed out'));
    });
    request.on('error', (error) => reject(new Fault(['ECONNRESET', 'EPIPE'].includes(String(errorCode(error))) ? 'stream' : 'connection', describe(error))));
    request.end(body);
  });
}

/** The error for a host with several addresses has a code but no message. */
const describe = (error: unknown): string => messageOf(error) || String(errorCode(error));
