// Reaching Redis, and moving bytes through it. No message made here holds the address or its password.
import fs from 'node:fs';
import { isIP } from 'node:net';
import { type ChainableCommander, Redis, type RedisOptions } from 'ioredis';
import { errorCode, messageOf, Problem } from '../protocol/problem';
import { EXPIRY_MS, PREFIX, PRESENCE_MS } from './wire';

const CONNECT_MS = 3000;
const CHUNK_BYTES = 256 * 1024;

export interface Address {
  url: string;
  /** The path of a PEM file, or empty for the authorities that Node trusts. */
  ca: string;
}

export function optionsOf({ url, ca }: Address): RedisOptions {
  const { protocol, hostname, port, username, password, pathname } = new URL(url);
  const host = hostname.replace(/^\[|\]$/g, '');
  if (ca && protocol !== 'rediss:') throw new Problem('settings', 'workers.ca is set, so workers.url must begin with rediss://');
  if (ca && !fs.existsSync(ca)) throw new Problem('settings', `workers.ca names ${ca}, which does not exist`);
  return {
    host,
    port: Number(port || 6379),
    db: Number(pathname.slice(1)),
    username: decodeURIComponent(username) || undefined,
    password: decodeURIComponent(password) || undefined,
    tls: protocol === 'rediss:' ? { ca: ca ? fs.readFileSync(ca) : undefined, servername: isIP(host) ? undefined : host } : undefined,
    connectTimeout: CONNECT_MS,
    disconnectTimeout: 100,
  };
}

/** The system's own messages name the host, and a server's can quote what it was sent. */
export function causeOf(error: unknown): string {
  const [code, message] = [errorCode(error), messageOf(error)];
  if (error instanceof Problem) return message;
  if (/^(WRONGPASS|NOAUTH)|invalid (username-)?password/.test(message)) return 'Redis did not accept the user or password';
  if (typeof code === 'string') return /CERT|SIGNATURE|TLS|SSL/.test(code) ? `the TLS certificate of Redis was not accepted, ${code}; see workers.ca` : `Redis cannot be reached, ${code}`;
  const refusal = /^[A-Z]{3,}(?= )/.exec(message)?.[0];
  return refusal ? `Redis refused a command with ${refusal}` : 'Redis does not answer';
}

/** A connection whose commands fail instead of waiting for a server that is gone. `retryMs` makes it connect again once it is lost. */
export async function connect(options: RedisOptions, retryMs?: number): Promise<Redis> {
  const redis = new Redis({ ...options, lazyConnect: true, enableOfflineQueue: false, maxRetriesPerRequest: 0, commandTimeout: PRESENCE_MS, retryStrategy: () => retryMs });
  let failure: unknown;
  redis.on('error', (error) => (failure ??= error));
  try {
    await redis.connect();
    return redis;
  } catch (error) {
    redis.disconnect();
    throw new Problem('settings', causeOf(failure ?? error));
  }
}

/** The replies to several commands that are sent at once. */
export async function together(commands: ChainableCommander): Promise<unknown[]> {
  return ((await commands.exec()) ?? []).map(([error, reply]) => {
    if (error) throw error;
    return reply;
  });
}

/** BullMQ's keys have no expiry of their own. */
export function renewQueue(commands: ChainableCommander, queue: string): ChainableCommander {
  for (const key of ['wait', 'active', 'stalled', 'marker', 'meta', 'events', 'id']) commands.pexpire(`${PREFIX}:${queue}:${key}`, EXPIRY_MS);
  return commands;
}

/** One chunk at a time, so that other commands on the connection get their turn. */
export async function sendParcel(redis: Redis, key: string, bytes: Buffer, signal: AbortSignal): Promise<void> {
  for (let start = 0; start < bytes.length; start += CHUNK_BYTES) {
    signal.throwIfAborted();
    await together(redis.multi().rpush(key, bytes.subarray(start, start + CHUNK_BYTES)).pexpire(key, EXPIRY_MS));
  }
}

/** Takes it out of Redis. */
export async function receiveParcel(redis: Redis, key: string, length: number, signal: AbortSignal): Promise<Buffer> {
  const chunks: Buffer[] = [];
  for (let left = length; left > 0; ) {
    signal.throwIfAborted();
    const [chunk] = await together(redis.pipeline().lpopBuffer(key).pexpire(key, EXPIRY_MS));
    if (!Buffer.isBuffer(chunk) || !chunk.length || chunk.length > left) throw new Problem('failed', 'what came through Redis was incomplete');
    chunks.push(chunk);
    left -= chunk.length;
  }
  return Buffer.concat(chunks);
}
