import os from 'node:os';
import { Problem } from '../protocol/problem';
import { bytesText, plural } from '../protocol/wording';
import { resolveSettings } from '../team/settings';
import type { Invocation } from './arguments';
import { EXIT, SIGNALS } from './attend';
import { terminalHost } from './host';
import { print, tell } from './terminal';

const MOST_AT_ONCE = 256;

/** `fanout worker`, until it is interrupted. No repository's settings count, wherever it is started. */
export async function serve({ settings: overrides, values, switches }: Invocation): Promise<number> {
  const host = terminalHost(process.cwd(), overrides);
  const { settings } = resolveSettings(await host.settings());
  const { '--name': name = `${os.hostname().replace(/[^\w-].*/, '').slice(0, 50)}-${process.pid}`, '--concurrency': count = '1' } = values;
  const concurrency = Number(count);
  if (!Number.isInteger(concurrency) || concurrency < 1 || concurrency > MOST_AT_ONCE) throw new Problem('usage', `"--concurrency" needs a whole number from 1 to ${MOST_AT_ONCE}.`);
  if (!settings['workers.url']) throw new Problem('settings', 'A worker needs a Redis or Valkey address. Put it in FANOUT_WORKERS_URL, or set workers.url.');
  const unconfined = switches.has('--no-sandbox');
  if (settings.sandbox === 'off' && !unconfined) throw new Problem('settings', 'The sandbox setting is "off". A worker runs commands with no sandbox only if you pass --no-sandbox.');

  const { Server } = await import('../remote/server');
  const server = await Server.start({ address: { url: settings['workers.url'], ca: settings['workers.ca'] }, home: host.home, name, concurrency, unconfined, log: tell });
  const interrupted = new Promise((resolve) => SIGNALS.forEach((signal) => process.on(signal, resolve)));
  if (unconfined) tell('warning: There is no sandbox. Whoever can write to Redis runs commands here with all your rights.');
  tell(`Worker ${name} is ready, for ${plural(concurrency, 'command')} at a time.`);
  await interrupted;
  for (const signal of SIGNALS) process.on(signal, () => process.exit(EXIT.interrupted));
  tell('Stopping, and handing back its jobs. Interrupt again to quit at once.');
  await server.stop();
  // With Redis away, BullMQ would go on trying to reach it.
  process.exit(EXIT.ok);
}

/** The workers' part of `fanout clean`. False if none has run on this machine. */
export async function cleanWorkers({ settings, switches }: Invocation): Promise<boolean> {
  const dryRun = switches.has('--dry-run');
  const { cleanFolders } = await import('../remote/folders');
  const freed = await cleanFolders(terminalHost(process.cwd(), settings).home, dryRun);
  if (freed) print(`${dryRun ? 'Would free' : 'Freed'} ${bytesText(freed.bytes)}: ${plural(freed.projects, 'project')} that stopped workers kept.`);
  return !!freed;
}
