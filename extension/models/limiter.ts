import { ModelError } from './model';

export type Wait =
  /** Held back because the provider is limiting requests. */
  | { is: 'throttled' }
  /** Try number `attempt` failed, and the next comes in `ms` at the earliest. */
  | { is: 'backoff'; ms: number; cause: string; attempt: number };

export interface RunOptions {
  signal: AbortSignal;
  /** A wait lasts until the next wait or the next try. */
  onWait(wait: Wait): void;
}

const RETRIES = {
  'rate-limit': { times: 8, firstMs: 1000 },
  server: { times: 5, firstMs: 500 },
  /** A server that never answered is most likely misnamed or not running, and the user should hear so soon. */
  unreachable: { times: 2, firstMs: 250 },
};
type Retry = keyof typeof RETRIES;

/** A provider that names its own delay needs little more from us. */
const FIRST_TOLD_MS = 125;
const LONGEST_BACKOFF_MS = 30_000;
const LONGEST_RETRY_AFTER_MS = 5 * 60_000;
const MAX_CAUTION = 16;

/** Retries and paces the requests of a whole tree of agents to one provider. */
export class Limiter {
  private readonly random: () => number;
  private readonly queue = new Set<() => void>();
  private active = 0;
  private limit = Infinity;
  private pausedUntil = 0;
  /** Set only while somebody is queued. */
  private timer: NodeJS.Timeout | undefined;
  /** Counts bursts of refusals. A request sent before the latest burst says nothing about the present limit. */
  private burst = 0;
  private burstsInARow = 0;
  private successes = 0;
  /** Rounds of successes needed to widen. It grows when widening is what brought the refusal. */
  private caution = 1;
  private lastChange: 'narrowed' | 'widened' = 'narrowed';
  private answered = false;

  constructor({ random = Math.random }: { random?: () => number } = {}) {
    this.random = random;
  }

  async run<T>(attempt: () => Promise<T>, options: RunOptions): Promise<T> {
    const failures: Record<Retry, number> = { 'rate-limit': 0, server: 0, unreachable: 0 };
    for (let tries = 1; ; tries++) {
      try {
        return await this.tryOnce(attempt, options);
      } catch (error) {
        options.signal.throwIfAborted();
        if (!(error instanceof ModelError)) throw error;
        const retry = this.retryFor(error);
        if (!retry) throw error;

        const { kind, message, retryAfterMs } = error;
        const giveUp = (why = '') => new ModelError(kind, `${message} Gave up after ${tries} ${tries === 1 ? 'try' : 'tries'}${why}.`, retryAfterMs);
        if (asksTooLong(error)) throw giveUp(`: the provider asks for a wait of ${Math.ceil((retryAfterMs ?? 0) / 60_000)} minutes`);
        if (++failures[retry] > RETRIES[retry].times) throw giveUp();

        // This wait holds no slot and ends at the back of the queue, so one refused caller cannot starve the rest.
        const firstMs = retryAfterMs === undefined ? RETRIES[retry].firstMs : FIRST_TOLD_MS;
        const ms = (retryAfterMs ?? 0) + this.backoff(firstMs, failures[retry]);
        options.onWait({ is: 'backoff', ms, cause: message, attempt: tries });
        await sleep(ms, options.signal);
      }
    }
  }

  private async tryOnce<T>(attempt: () => Promise<T>, options: RunOptions): Promise<T> {
    await this.enter(options);
    const burst = this.burst;
    try {
      options.signal.throwIfAborted();
      const result = await attempt();
      this.answered = true;
      if (burst === this.burst) this.widen();
      return result;
    } catch (error) {
      if (error instanceof ModelError && error.kind !== 'unreachable') this.answered = true;
      if (error instanceof ModelError && error.kind === 'rate-limit' && !asksTooLong(error)) {
        if (burst === this.burst) this.narrow();
        const ms = error.retryAfterMs ?? this.backoff(RETRIES['rate-limit'].firstMs, Math.max(1, this.burstsInARow));
        this.pausedUntil = Math.max(this.pausedUntil, performance.now() + ms);
      }
      throw error;
    } finally {
      this.active--;
      this.admit();
    }
  }

  private retryFor({ kind }: ModelError): Retry | undefined {
    if (kind === 'rate-limit') return kind;
    if (kind === 'unreachable') return this.answered ? 'server' : kind;
    return kind === 'server' || kind === 'broken' ? 'server' : undefined;
  }

  private backoff(firstMs: number, failures: number): number {
    return Math.round(Math.min(LONGEST_BACKOFF_MS, firstMs * 2 ** (failures - 1)) * (1 + this.random() / 2));
  }

  private narrow(): void {
    this.burst++;
    this.burstsInARow++;
    this.limit = Math.ceil(Math.min(this.limit, this.active) / 2);
    this.successes = 0;
    if (this.lastChange === 'widened') this.caution = Math.min(MAX_CAUTION, this.caution * 2);
    this.lastChange = 'narrowed';
  }

  private widen(): void {
    this.burstsInARow = 0;
    if (++this.successes < this.limit * this.caution) return;
    this.limit++;
    this.successes = 0;
    if (this.lastChange === 'widened') this.caution = 1;
    this.lastChange = 'widened';
  }

  /** Takes a slot, first come first served. */
  private async enter(options: RunOptions): Promise<void> {
    options.signal.throwIfAborted();
    if (this.queue.size > 0 || this.active >= this.limit || performance.now() < this.pausedUntil) options.onWait({ is: 'throttled' });
    await waitFor(options.signal, (start) => {
      this.queue.add(start);
      this.admit();
      return () => {
        this.queue.delete(start);
        this.admit();
      };
    });
  }

  private admit(): void {
    clearTimeout(this.timer);
    const pause = this.pausedUntil - performance.now();
    if (pause > 0) {
      if (this.queue.size > 0) this.timer = setTimeout(() => this.admit(), Math.ceil(pause));
      return;
    }
    for (const start of this.queue) {
      if (this.active >= this.limit) return;
      this.queue.delete(start);
      this.active++;
      start();
    }
  }
}

const asksTooLong = ({ retryAfterMs = 0 }: ModelError): boolean => retryAfterMs > LONGEST_RETRY_AFTER_MS;

const sleep = (ms: number, signal: AbortSignal): Promise<void> =>
  waitFor(signal, (done) => {
    const timer = setTimeout(done, ms);
    return () => clearTimeout(timer);
  });

/** `begin` starts a wait and returns what cancels it. An abort cancels it and rejects with the signal's reason. */
function waitFor(signal: AbortSignal, begin: (done: () => void) => () => void): Promise<void> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const abort = () => {
      cancel();
      reject(signal.reason as Error);
    };
    signal.addEventListener('abort', abort, { once: true });
    const cancel = begin(() => {
      signal.removeEventListener('abort', abort);
      resolve();
    });
  });
}
