import { setMaxListeners } from 'node:events';
import { Queue } from 'bullmq';
import type { Redis } from 'ioredis';
import { Problem } from '../protocol/problem';
import { type Address, causeOf, connect, optionsOf, renewQueue, together } from './redis';
import { BEAT_MS, channelOf, decode, EXPIRY_MS, type HomePresence, Id, keys, type Order, PREFIX, PRESENCE_MS, PROTOCOL, queueOf, type Reply, ToHome, WorkerPresence } from './wire';

/** Follows one job for as long as home wants it. */
export interface Follower {
  hear(message: ToHome): void;
  /** Called at each beat, with whether Redis still has the job in its queue. */
  review(listed: boolean): void;
}

/** Home's connection to Redis. It ends for good at the first failure, so that nothing is left waiting on it. */
export class Link {
  private readonly ending = new AbortController();
  /** Aborts with a `Problem` that gives the cause. */
  readonly signal = this.ending.signal;
  /** The ids of the workers that were there at the last beat, and whether any were that speak another protocol. */
  workers = new Set<string>();
  foreign = false;
  private readonly queues = new Map<string, Queue>();
  private readonly jobs = new Map<string, { queue: string; follower: Follower }>();
  private timer?: NodeJS.Timeout;

  private constructor(readonly redis: Redis, private readonly subscriber: Redis, private readonly home: string, private readonly places: () => string[]) {
    setMaxListeners(0, this.signal);
    for (const connection of [redis, subscriber]) connection.on('close', () => this.fail(new Problem('failed', 'the connection to Redis was lost')));
    subscriber.on('message', (_: string, text: string) => {
      const message = decode(ToHome, text);
      if (message) this.jobs.get(message.job)?.follower.hear(message);
    });
  }

  /** `places` are those whose worktrees the workers are to keep. */
  static async open(address: Address, home: string, places: () => string[]): Promise<Link> {
    const options = optionsOf(address);
    const redis = await connect(options);
    const subscriber = await connect(options).catch((error: unknown) => {
      redis.disconnect();
      throw error;
    });
    const link = new Link(redis, subscriber, home, places);
    await link.guard(Promise.all([subscriber.subscribe(channelOf(home)), link.survey()]));
    link.schedule();
    return link;
  }

  /** Ends the link if these commands fail. */
  async guard<T>(commands: Promise<T>): Promise<T> {
    try {
      return await commands;
    } catch (error) {
      this.fail(error);
      throw this.signal.reason;
    }
  }

  async survey(): Promise<void> {
    const ids = (await this.guard(this.redis.smembers(keys.workers))).filter((id) => Id.safeParse(id).success);
    const found = ids.length ? (await this.guard(this.redis.mget(ids.map(keys.worker)))).map((text) => decode(WorkerPresence, text)) : [];
    this.workers = new Set(ids.filter((_, index) => found[index]?.v === PROTOCOL));
    this.foreign = found.some((presence) => presence && presence.v !== PROTOCOL);
    const gone = ids.filter((_, index) => !found[index]);
    if (gone.length) await this.guard(together(gone.reduce((commands, id) => renewQueue(commands, queueOf(id)), this.redis.pipeline().srem(keys.workers, gone))));
  }

  /** Queues a job for one worker, or for any. */
  async submit(job: string, order: Order, worker: string | undefined, follower: Follower): Promise<void> {
    const queue = queueOf(worker);
    this.jobs.set(job, { queue, follower });
    // One connection keeps the order, so no worker sees the job before it can see that home wants it.
    await this.guard(Promise.all([this.announce(), this.queue(queue).add('command', order, { jobId: job, removeOnComplete: true, removeOnFail: true, stackTraceLimit: 0 })]));
    await this.guard(together(renewQueue(this.redis.pipeline(), queue).pexpire(`${PREFIX}:${queue}:${job}`, EXPIRY_MS)));
  }

  /** A worker drops a job that its home no longer wants. One that is `unfinished` also leaves the queue, unless a worker has it. */
  withdraw(job: string, unfinished: boolean): void {
    const queue = this.jobs.get(job)?.queue;
    this.jobs.delete(job);
    if (unfinished && queue && !this.signal.aborted) this.send(Promise.all([this.announce(), this.queue(queue).remove(job)]));
  }

  reply(worker: string, attempt: string, reply: Reply): void {
    this.send(this.redis.publish(channelOf(worker), JSON.stringify({ v: PROTOCOL, attempt, reply })));
  }

  async close(): Promise<void> {
    clearTimeout(this.timer);
    await together([...this.queues.keys()].reduce(renewQueue, this.redis.pipeline().del(keys.home(this.home)))).catch(() => undefined);
    this.fail(new Problem('failed', 'the run has ended'));
  }

  private fail(error: unknown): void {
    if (this.signal.aborted) return;
    this.ending.abort(new Problem('failed', causeOf(error)));
    clearTimeout(this.timer);
    for (const connection of [this.redis, this.subscriber]) connection.disconnect();
  }

  private send(commands: Promise<unknown>): void {
    commands.catch((error: unknown) => this.fail(error));
  }

  private queue(name: string): Queue {
    let queue = this.queues.get(name);
    if (!queue) {
      queue = new Queue(name, { connection: this.redis, prefix: PREFIX, skipVersionCheck: true, streams: { events: { maxLen: 10 } } });
      this.queues.set(name, queue.on('error', (error) => this.fail(error)));
    }
    return queue;
  }

  private announce(): Promise<unknown> {
    const presence: HomePresence = { v: PROTOCOL, jobs: [...this.jobs.keys()], places: this.places() };
    // Twice a worker's patience: a busy laptop must not lose its jobs.
    return this.redis.set(keys.home(this.home), JSON.stringify(presence), 'PX', 2 * PRESENCE_MS);
  }

  private schedule(): void {
    if (!this.signal.aborted) this.timer = setTimeout(() => this.send(this.beat().then(() => this.schedule())), BEAT_MS);
  }

  private async beat(): Promise<void> {
    const jobs = [...this.jobs];
    // A Redis that is short of memory may evict a job, or a list that names it. In one transaction, no job is between lists.
    const renewals = this.redis.multi();
    for (const [job, { queue }] of jobs) renewals.pexpire(`${PREFIX}:${queue}:${job}`, EXPIRY_MS).lpos(`${PREFIX}:${queue}:wait`, job).lpos(`${PREFIX}:${queue}:active`, job);
    for (const queue of this.queues.keys()) renewQueue(renewals, queue);
    const [replies] = await Promise.all([together(renewals), this.announce(), this.survey(), this.subscriber.ping()]);
    for (const [job] of jobs) {
      const [stored, ...positions] = replies.splice(0, 3);
      this.jobs.get(job)?.follower.review(stored === 1 && positions.some((position) => position !== null));
    }
  }
}
