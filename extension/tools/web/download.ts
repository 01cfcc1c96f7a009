import { messageOf, Problem } from '../../protocol/problem';
import type { ToolContext } from '../tool';

/** Bytes read of one page, after decompression. */
export const PAGE_LIMIT = 5_000_000;
const MOST_REDIRECTS = 10;
const REDIRECTS = [301, 302, 303, 307, 308];
const TEXTUAL = /^(text\/[\w.+-]+|application\/([\w.-]+\+)?(x-)?(json|ndjson|xml|javascript|yaml|toml|sh))?$/;
const HEADERS = { accept: 'text/markdown, text/html;q=0.9, text/*;q=0.8, */*;q=0.5', 'user-agent': 'Fanout' };

export interface Download {
  /** Where the redirects led. */
  url: URL;
  status: number;
  /** The Content-Type header, in lower case. */
  type: string;
  bytes: Buffer;
  /** The page goes on past `PAGE_LIMIT`. */
  cut: boolean;
}

function checked(text: string, base?: URL): URL {
  const url = URL.canParse(text, base?.href) ? new URL(text, base) : undefined;
  const subject = base ? `${base.href} redirects to an address that` : 'The URL';
  if (url?.protocol !== 'http:' && url?.protocol !== 'https:') throw new Problem('usage', `${subject} does not start with http:// or https://.`);
  if (url.username || url.password) throw new Problem('refused', `${subject} holds a user name or password, which web_fetch does not send.`);
  return url;
}

async function readBody(url: URL, response: Response): Promise<Download> {
  const type = response.headers.get('content-type')?.toLowerCase() ?? '';
  const essence = type.split(/[;,]/)[0]?.trim() ?? '';
  if (!TEXTUAL.test(essence) && essence !== 'application/octet-stream') throw new Problem('refused', `${url.href} is ${essence}, and web_fetch reads only text.`);
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of (response.body ?? []) as AsyncIterable<Uint8Array>) {
    chunks.push(chunk);
    if ((size += chunk.length) > PAGE_LIMIT) break;
  }
  return { url, status: response.status, type, bytes: Buffer.concat(chunks, Math.min(size, PAGE_LIMIT)), cut: size > PAGE_LIMIT };
}

/** One request: the page, or where it has moved to. */
async function request(url: URL, timeoutMs: number, stop: AbortSignal): Promise<Download | URL> {
  const exchange = new AbortController();
  const timer = setTimeout(() => exchange.abort(), timeoutMs);
  try {
    const response = await fetch(url, { redirect: 'manual', headers: HEADERS, signal: AbortSignal.any([stop, exchange.signal]) });
    const location = REDIRECTS.includes(response.status) && response.headers.get('location');
    return location ? checked(location, url) : await readBody(url, response);
  } catch (error) {
    stop.throwIfAborted();
    if (error instanceof Problem) throw error;
    if (exchange.signal.aborted) throw new Problem('failed', `${url.host} did not send the page within ${timeoutMs / 1000} s.`);
    throw new Problem('failed', `${url.href} could not be fetched: ${messageOf((error as Error).cause ?? error) || messageOf(error)}.`);
  } finally {
    clearTimeout(timer);
    // Drops a body that was not read.
    exchange.abort();
  }
}

/** Follows redirects itself, so that no host is contacted before the user has allowed it. `timeoutMs` is for each request. */
export async function download(address: string, timeoutMs: number, context: Pick<ToolContext, 'ask' | 'signal' | 'deadline'>): Promise<Download> {
  const allowed = new Set<string>();
  let url = checked(address);
  for (let redirects = 0; redirects <= MOST_REDIRECTS; redirects++) {
    if (!allowed.has(url.host)) {
      const detail = redirects === 0 ? url.href : `${url.href}\nRedirected from ${address}`;
      const { choice, comment } = await context.ask({ kind: 'web', title: `Fetch pages from ${url.host}?`, detail, remember: [url.host] });
      if (choice === 'no') throw new Problem('refused', `The user did not allow fetching from ${url.host}${comment ? `, and said: ${comment}` : '. Do without it, or report what is needed.'}`);
      allowed.add(url.host);
    }
    context.deadline(timeoutMs);
    const answer = await request(url, timeoutMs, context.signal);
    if (!(answer instanceof URL)) return answer;
    url = answer;
  }
  throw new Problem('failed', `${address} redirects more than ${MOST_REDIRECTS} times.`);
}
