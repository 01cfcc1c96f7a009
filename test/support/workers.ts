// A Redis of the test's own on a free loopback port, and worker processes from the built CLI.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { Redis } from 'ioredis';
import { onTestFinished } from 'vitest';
import { leasePort } from '../../extension/tools/ports';
import { fanout } from './cli';
import { eventually } from './team';

const SERVER = process.env.FANOUT_REDIS_SERVER ?? 'redis-server';

/** `options` gives the server's arguments for its port. With no such program the test fails. */
export async function startRedis(options = (port) => ['--port', String(port)]) {
  const port = await leasePort();
  let child;
  const server = {
    port,
    url: `redis://127.0.0.1:${port}`,
    async start() {
      child = spawn(SERVER, ['--bind', '127.0.0.1', '--save', '', '--appendonly', 'no', ...options(port)], { stdio: ['ignore', 'pipe', 'inherit'] });
      let log = '';
      await new Promise((resolve, reject) => {
        child.stdout.on('data', (text) => /Ready to accept/.test((log += text)) && resolve(undefined));
        child.on('error', (error) => reject(new Error(`These tests need ${SERVER} on the PATH: ${error.message}`))).on('exit', () => reject(new Error(log)));
      });
    },
    signal: (name) => child.kill(name),
    async stop() {
      if (child.kill('SIGKILL')) await once(child, 'exit');
    },
    client() {
      const client = new Redis({ host: '127.0.0.1', port, retryStrategy: () => null }).on('error', () => undefined);
      onTestFinished(() => client.disconnect());
      return client;
    },
  };
  onTestFinished(server.stop);
  await server.start();
  return server;
}

/** Stands in front of a Redis, and keeps every byte that is sent to it. */
export async function tap({ port }) {
  const chunks = [];
  const server = net.createServer({ noDelay: true }, (client) => {
    const upstream = net.connect({ port, host: '127.0.0.1', noDelay: true });
    for (const [from, to] of [[client, upstream], [upstream, client]]) from.on('error', () => undefined).on('close', () => to.destroy()).pipe(to);
    client.on('data', (chunk) => chunks.push(chunk));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return { url: `redis://127.0.0.1:${server.address().port}`, sent: () => Buffer.concat(chunks) };
}

/** A worker with a state folder of its own. Its commands find its name in `$WHERE`. */
export async function startWorker(project, url, name, { args = [], env = {}, cli = undefined } = {}) {
  const home = project.beside(`state-${name}`);
  // The sandbox hides the temp folder, but for what is on the PATH.
  const gates = project.beside('gates');
  fs.mkdirSync(gates, { recursive: true });
  const running = fanout(project, ['worker', '--name', name, ...args], {
    cli,
    cwd: path.dirname(home),
    env: { FANOUT_HOME: home, FANOUT_WORKERS_URL: url, WHERE: name, GATES: gates, PATH: `${process.env.PATH}${path.delimiter}${gates}`, ...env },
  });
  const { child, output } = running;
  await eventually(() => output.stderr.includes('is ready') || child.exitCode !== null);
  if (child.exitCode !== null) throw new Error(output.stderr);
  const end = (signal) => (child.kill(signal), running);
  onTestFinished(() => end('SIGKILL').then(() => undefined));
  return { name, home, child, output, end };
}

/** On a worker, this command waits until the gate is opened. */
export const waitAt = (gate) => `while [ -n "$WHERE" ] && [ -d "$GATES" ] && [ ! -e "$GATES/${gate}" ]; do sleep 0.05; done`;
export const openGate = (project, gate) => fs.writeFileSync(project.beside(`gates/${gate}`), '');
