import { Problem } from '../protocol/problem';
import type { Endpoint } from './dialect';
import { isLoopback } from './loopback';
import { CONNECT_TIMEOUT_MS } from './transport';

/** The proxy that the usual variables name for a server. A server on this machine never has one. */
export async function proxyFor(baseUrl: string, env: NodeJS.ProcessEnv): Promise<Endpoint['proxy']> {
  const target = new URL(baseUrl);
  const secure = target.protocol === 'https:';
  const read = (name: string) => (env[name.toLowerCase()] || env[name] || '').trim();
  const variable = [secure ? 'HTTPS_PROXY' : 'HTTP_PROXY', 'ALL_PROXY'].find(read);
  if (!variable || isLoopback(baseUrl) || isListed(target, read('NO_PROXY'))) return undefined;

  const text = read(variable).includes('://') ? read(variable) : `http://${read(variable)}`;
  const url = URL.canParse(text) ? new URL(text) : undefined;
  // The message never repeats the value, which may hold a password.
  if (url?.protocol !== 'http:' && url?.protocol !== 'https:') throw new Problem('settings', `${variable} is not the URL of an http or https proxy. Correct it, or add ${target.hostname} to NO_PROXY.`);
  const options = { keepAlive: true, timeout: CONNECT_TIMEOUT_MS };
  const agent = secure ? new (await import('https-proxy-agent')).HttpsProxyAgent(url, options) : new (await import('http-proxy-agent')).HttpProxyAgent(url, options);
  return { host: url.host, agent };
}

/** A name in the list covers its subdomains, and may have a port. */
function isListed({ hostname, port, protocol }: URL, list: string): boolean {
  const names = [`.${hostname}`, `.${hostname}:${port || (protocol === 'https:' ? 443 : 80)}`];
  return list.toLowerCase().split(/[\s,]+/).some((entry) => entry === '*' || names.some((name) => name.endsWith(`.${entry.replace(/^\*?\./, '')}`)));
}
