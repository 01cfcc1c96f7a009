import { EventEmitter, once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Job, WaitingError, Worker } from 'bullmq';
import type { Redis, RedisOptions } from 'ioredis';
import { Problem } from '../protocol/problem';
import { oneLine } from '../protocol/wording';
import type { Release } from '../store/lock';
import { Slots } from '../system/slots';
import { findSandbox } from '../tools/sandbox';
import { Depot } from './depot';
import { claimFolder } from './folders';
import { type Address, causeOf, connect, optionsOf, renewQueue, together } from './redis';
import { secretsOf } from './secrets';
import { type Station, Task } from './task';
import { BEAT_MS, channelOf, decode, EXPIRY_MS, HomePresence, Id, keys, newId, Order, PREFIX, PRESENCE_MS, PROTOCOL, queueOf, ToWorker, WorkerName } from './wire';

/** A dead worker's job goes back to the queue once its lock has lapsed and another worker has looked twice. BullMQ renews a lock at most `lockRenewTime` after the last time. */
const LOCK_MS = 4000;

/** Jobs of its own places that a worker takes at once. All but those that only look then wait for a slot. */
const MOST_WAITING = 256;

/** A shared job that comes this soon after a slot was handed on waits for the next, or busy places would starve it. */
const FAIR_TURN_MS = 100;

export interface ServerOptions {
  address: Address;
  /** The state folder. */
  home: string;
  name: string;
  concurrency: number;
  /** Runs commands with no sandbox. */
  unconfined: boolean;
  log: (line: string) => void;
}

/** `fanout worker`: takes jobs from the shared queue and from its own, and runs a fixed number at once. */
export class Server {
  private readonly stopping = new AbortController();
  private readonly tasks = new Map<Task, Promise<unknown>>();
  /** Ended for the worker's own reasons, so their homes may still want them. */
  private readonly interrupted = new WeakSet<Task>();
  /** Jobs that it has lately answered. BullMQ delivers one again whose lock lapsed while it ran. */
  private readonly answered = new Set<string>();
  private readonly depots = new Map<string, Promise<Depot>>();
  private readonly slots: Slots;
  private readonly events = new EventEmitter().setMaxListeners(0);
  private freedAt = -Infinity;
  private consumers: Worker[] = [];
  private beating?: Promise<void>;

  private constructor(private readonly options: ServerOptions, private readonly station: Station, private readonly subscriber: Redis, private readonly state: { folder: string; release: Release }) {
    this.slots = new Slots(options.concurrency);
  }

  /** Resolves once it takes jobs. */
  static async start(options: ServerOptions): Promise<Server> {
    const { address, name, unconfined } = options;
    if (!WorkerName.safeParse(name).success) throw new Problem('usage', "A worker's name is up to 64 letters, digits, dots, dashes and underscores.");
    if (!unconfined && !(await findSandbox())) {
      throw new Problem('settings', 'No sandbox works on this machine, so commands would run with all your rights. On Linux, install bubblewrap. If the machine is disposable, pass --no-sandbox.');
    }
    const connections: Redis[] = [];
    try {
      const redisOptions = optionsOf(address);
      while (connections.length < 2) connections.push(await connect(redisOptions, BEAT_MS));
      const [redis, subscriber] = connections as [Redis, Redis];
      const station = { id: newId(), name, redis, sandboxed: !unconfined, secrets: secretsOf(address.url) };
      await Promise.all([subscriber.subscribe(channelOf(station.id)), redis.exists(keys.workers)]).catch((error: unknown) => Promise.reject(new Problem('settings', causeOf(error))));
      const server = new Server(options, station, subscriber, await claimFolder(options.home));
      await server.listen(redisOptions);
      return server;
    } catch (error) {
      for (const connection of connections) connection.disconnect();
      throw error instanceof Problem ? new Problem(error.code, `The worker cannot start: ${error.message}.`) : error;
    }
  }

  /** Ends the running commands, and hands their jobs back. */
  async stop(): Promise<void> {
    const { redis, id } = this.station;
    this.stopping.abort();
    this.cancelAll();
    const closed = Promise.all(this.consumers.map((consumer) => consumer.close()));
    await Promise.allSettled([this.beating, ...this.tasks.values()]);
    await together(redis.pipeline().del(keys.worker(id)).srem(keys.workers, id)).catch(() => undefined);
    // BullMQ waits for a server that is gone.
    await Promise.race([closed, sleep(2 * BEAT_MS, undefined, { ref: false })]);
    for (const connection of [redis, this.subscriber]) connection.disconnect();
    await Promise.allSettled([...this.depots.values()].map(async (depot) => (await depot).close()));
    this.state.release();
  }

  private async listen(connection: RedisOptions): Promise<void> {
    const { station, options } = this;
    this.subscriber.on('close', () => this.cancelAll()).on('message', (_: string, text: string) => {
      const message = decode(ToWorker, text);
      for (const task of this.tasks.keys()) if (task.attempt === message?.attempt) task.hear(message.reply);
    });
    const consume = (queue: string, concurrency: number) => new Worker(queue, (job, token) => this.process(job, token, queue === queueOf()), {
      connection: { ...connection, maxRetriesPerRequest: null, retryStrategy: () => BEAT_MS },
      prefix: PREFIX, concurrency, skipVersionCheck: true,
      lockDuration: LOCK_MS, lockRenewTime: BEAT_MS, stalledInterval: BEAT_MS, maxStalledCount: 2, runRetryDelay: BEAT_MS, removeOnComplete: { count: 0 }, removeOnFail: { count: 0 },
    }).on('error', () => undefined);
    this.consumers = [consume(queueOf(), options.concurrency), consume(queueOf(station.id), MOST_WAITING)];
    await Promise.all(this.consumers.map((consumer) => consumer.waitUntilReady()));
    await this.announce();
    this.beating = this.beat();
  }

  private async process(job: Job<unknown>, token: string | undefined, shared: boolean): Promise<void> {
    const { signal } = this.stopping;
    const order = Order.safeParse(job.data).data;
    const id = Id.safeParse(job.id).data;
    if (!order || !id) return this.options.log('Dropped a job that is not valid.');
    const handBack = async (pause?: Promise<unknown>) => {
      await job.moveToWait(token);
      await pause;
      throw new WaitingError();
    };
    // Another worker may be free. Until a slot is, this one takes no more.
    if (shared && this.slots.isFull && performance.now() - this.freedAt > FAIR_TURN_MS) return handBack(once(this.events, 'freed', { signal }).catch(() => undefined));
    if (signal.aborted) return handBack();

    const task = new Task(this.station, id, order);
    const done = this.perform(task);
    this.tasks.set(task, done);
    const ended = await done.finally(() => this.tasks.delete(task));
    if (!ended && this.interrupted.has(task)) await handBack();
  }

  /** False if it was cancelled. */
  private async perform(task: Task): Promise<boolean> {
    const { order, job, signal } = task;
    const { log } = this.options;
    const giveBack = order.kind === 'look' ? undefined : await this.slots.take(signal).catch(() => undefined);
    try {
      if (signal.aborted || this.answered.has(job) || !(await this.presenceOf(order.home))?.jobs.includes(job)) return false;
      const title = `[${job.slice(0, 6)}] ${oneLine(order.command, 80)}`;
      log(title);
      log(`${title}: ${await task.run(this.depotOf(order))}`);
      if (signal.aborted) return false;
      this.answered.add(job);
      setTimeout(() => this.answered.delete(job), 2 * PRESENCE_MS).unref();
      return true;
    } finally {
      giveBack?.();
      if (giveBack) this.freedAt = performance.now();
      this.events.emit('freed');
    }
  }

  private depotOf({ project }: Order): Promise<Depot> {
    let depot = this.depots.get(project.id);
    if (!depot) {
      this.depots.set(project.id, (depot = Depot.open(fs.realpathSync.native(this.options.home), path.join(this.state.folder, project.id), project)));
      depot.catch(() => this.depots.delete(project.id));
    }
    return depot;
  }

  private async presenceOf(home: string): Promise<HomePresence | undefined> {
    return decode(HomePresence, await this.station.redis.get(keys.home(home)));
  }

  private async announce(): Promise<void> {
    const { redis, id, name } = this.station;
    const commands = redis.multi().set(keys.worker(id), JSON.stringify({ v: PROTOCOL, name }), 'PX', PRESENCE_MS).sadd(keys.workers, id).pexpire(keys.workers, EXPIRY_MS);
    await together(renewQueue(renewQueue(commands, queueOf()), queueOf(id)));
  }

  private async beat(): Promise<void> {
    const { signal } = this.stopping;
    let reachable = true;
    while (await sleep(BEAT_MS, true, { signal }).catch(() => false)) {
      try {
        await Promise.all([this.subscriber.ping().then(() => this.announce()), this.dropUnwanted()]);
        if (!reachable) this.options.log('Redis is back.');
        reachable = true;
      } catch (error) {
        this.cancelAll();
        if (reachable) this.options.log(`${causeOf(error)}. Trying again.`);
        reachable = false;
      }
    }
  }

  /** Ends the jobs, and frees the worktrees, that their homes have given up or died over. */
  private async dropUnwanted(): Promise<void> {
    const depots = await Promise.allSettled([...this.depots.values()]);
    const berths = depots.flatMap((depot) => (depot.status === 'fulfilled' ? depot.value.berths : []));
    const [tasks, held] = [[...this.tasks.keys()], berths.flatMap((berth) => (berth.holder ? [{ berth, holder: berth.holder }] : []))];
    for (const home of new Set([...tasks.map(({ order }) => order.home), ...held.map(({ holder }) => holder.home)])) {
      const [presence, [, listeners]] = await Promise.all([this.presenceOf(home), this.station.redis.pubsub('NUMSUB', channelOf(home))]);
      const wanted = listeners ? presence : undefined;
      for (const task of tasks) if (task.order.home === home && !wanted?.jobs.includes(task.job)) task.cancel();
      for (const { berth, holder } of held) if (holder.home === home && berth.holder === holder && !wanted?.places.includes(holder.place)) berth.release(holder.place);
    }
  }

  private cancelAll(): void {
    for (const task of this.tasks.keys()) {
      this.interrupted.add(task);
      task.cancel();
    }
  }
}
