// The name model.test exists only for the test's proxy, which takes everything to a loopback server.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import net, { type AddressInfo } from 'node:net';
import path from 'node:path';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { httpModel } from '../../../extension/models/http-model';
import { proxyFor } from '../../../extension/models/proxy';
import { fanout } from '../../support/cli';
import { Project } from '../../support/project';
import { ask, chunk, events, failureOf } from './wire';

const answer: http.RequestListener = (request, response) => void request.resume().on('end', () => response.end(events(chunk({ content: 'Through.' }, 'stop'))));

async function listen(server: net.Server): Promise<number> {
  const sockets: net.Socket[] = [];
  server.on('connection', (socket) => sockets.push(socket.on('error', () => {})));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return (server.address() as AddressInfo).port;
}

/** Answers plain requests itself, and hands tunnels to `tunnel`. */
async function proxy(tunnel: (socket: net.Socket) => unknown = () => {}) {
  const seen: { url?: string; headers: http.IncomingHttpHeaders }[] = [];
  const server = http.createServer((request, response) => (seen.push(request), answer(request, response)));
  server.on('connect', (request, socket: net.Socket) => (seen.push(request), tunnel(socket)));
  return { seen, host: `127.0.0.1:${await listen(server)}` };
}

const modelAt = (baseUrl: string, proxyVariables: NodeJS.ProcessEnv) => httpModel({ provider: 'openai-compatible', id: 'm', baseUrl, key: '', proxyVariables });

describe('the CLI and a server with a private certificate', () => {
  async function setUp() {
    const project = Project.create({ 'a.txt': 'a\n' });
    onTestFinished(() => fs.rmSync(path.dirname(project.root), { recursive: true, force: true }));
    const [key, cert] = [project.beside('key.pem'), project.beside('cert.pem')];
    execFileSync('openssl', ['req', '-x509', '-newkey', 'rsa:2048', '-nodes', '-subj', '/CN=model.test', '-addext', 'subjectAltName=DNS:model.test,IP:127.0.0.1', '-keyout', key, '-out', cert], { stdio: 'ignore' });
    const port = await listen(https.createServer({ key: fs.readFileSync(key), cert: fs.readFileSync(cert) }, answer));
    const { seen, host } = await proxy((socket) => {
      socket.write('HTTP/1.1 200 OK\r\n\r\n');
      socket.pipe(net.connect(port, '127.0.0.1').on('error', () => socket.destroy())).pipe(socket);
    });
    const run = (baseUrl: string, env = {}) => fanout(project, ['run', '--model', 'openai-compatible/m', '--base-url', baseUrl, 'Hello'], {
      env: { https_proxy: '', no_proxy: '', NO_PROXY: '', HTTPS_PROXY: `http://me:p%40ss@${host}`, OPENAI_COMPATIBLE_API_KEY: 'sk-private', ...env },
    });
    return { run, seen, cert, port };
  }

  it('talk through HTTPS_PROXY, which gets its login and not the key', async () => {
    const { run, seen, cert } = await setUp();
    expect(await run('https://model.test/v1', { NODE_EXTRA_CA_CERTS: cert })).toMatchObject({ code: 0, stdout: expect.stringContaining('Through.') });
    expect(seen).toMatchObject([{ url: 'model.test:443', headers: { 'proxy-authorization': `Basic ${btoa('me:p@ss')}` } }]);
    expect(JSON.stringify(seen[0]!.headers)).not.toContain('sk-private');
  });

  it('talk directly on loopback', async () => {
    const { run, seen, cert, port } = await setUp();
    expect(await run(`https://127.0.0.1:${port}/v1`, { NODE_EXTRA_CA_CERTS: cert })).toMatchObject({ code: 0, stdout: expect.stringContaining('Through.') });
    expect(seen).toEqual([]);
  });

  it('do not talk unless the certificate is trusted', async () => {
    const { stdout, stderr } = await (await setUp()).run('https://model.test/v1');
    expect(stdout).not.toContain('Through.');
    expect(stderr).toContain('NODE_EXTRA_CA_CERTS');
  });
});

it('sends a plain request to HTTP_PROXY, which may be written without a scheme', async () => {
  const { seen, host } = await proxy();
  const model = await modelAt('http://model.test/v1', { http_proxy: host });
  await ask(model);
  expect((await ask(model)).message.parts).toEqual([{ type: 'text', text: 'Through.' }]);
  expect(seen.map(({ url }) => url)).toEqual(Array(2).fill('http://model.test/v1/chat/completions'));
});

it.each([403, 407])('blames the proxy, and not the key, for its %i', async (status) => {
  const { host } = await proxy((socket) => socket.end(`HTTP/1.1 ${status} No\r\n\r\n`));
  const { kind, message } = await failureOf(ask(await modelAt('https://model.test/v1', { HTTPS_PROXY: `http://me:secret@${host}` })));
  expect(kind).toBe('unreachable');
  expect(message).toContain(`through the proxy at ${host} (the proxy answered ${status})`);
});

it('stops at once while the proxy is silent', async () => {
  const { seen, host } = await proxy();
  const stop = new AbortController();
  const outcome = ask(await modelAt('https://model.test/v1', { HTTPS_PROXY: host }), {}, {}, stop.signal).catch((error: unknown) => error);
  await vi.waitUntil(() => seen.length, 10_000);
  stop.abort('stopped');
  expect(await Promise.race([outcome, new Promise((resolve) => setTimeout(resolve, 5000, 'still waiting'))])).toBe('stopped');
});

it.each([
  ['*', false], ['model.test', false], ['.model.test', false], ['*.model.test', false], ['other.test, API.model.test', false], ['model.test:443', false],
  ['', true], ['del.test', true], ['model.test:8443', true], ['other.test,', true],
])('with NO_PROXY=%j, uses the proxy for api.model.test: %s', async (NO_PROXY, used) => {
  expect(Boolean(await proxyFor('https://api.model.test/v1', { ALL_PROXY: '127.0.0.1:1', NO_PROXY }))).toBe(used);
});

it('refuses a kind of proxy that it cannot use, without repeating the value', async () => {
  await expect(modelAt('https://model.test/v1', { ALL_PROXY: 'socks5://me:secret@127.0.0.1:1' })).rejects.toThrow(/^ALL_PROXY is not the URL of an http or https proxy(?!.*secret)/);
});
