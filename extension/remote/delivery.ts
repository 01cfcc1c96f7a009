import { messageOf, Problem } from '../protocol/problem';
import { LONGEST_DELAY_MS } from '../protocol/settings';
import { oneLine } from '../protocol/wording';
import type { Follower, Link } from './link';
import { receiveParcel, sendParcel } from './redis';
import { type Ending, keys, newId, type Order, type ToHome } from './wire';

/** What a worker may take beyond a deadline, to end the processes and send the result. */
const GRACE_MS = 120_000;

/** What it may take, besides `setup`, to fetch and check out a tree. */
const READYING_MS = 1_800_000;

export interface Taker {
  worker: string;
  name: string;
}

export type Outcome =
  /** `files` are the bytes of its result. */
  | (Ending & Taker & { files?: Buffer })
  | { is: 'setup-failed'; name: string; output: string }
  /** The worker that it was meant for is gone or has let the place's worktree go, or with none named, every worker is gone. */
  | { is: 'deserted' };

export interface Observer {
  /** The objects of the order that a worker with these trees lacks. */
  pack(has: string[]): Promise<Buffer>;
  /** It is not running: what it is waiting for. */
  waiting(detail: string): void;
  started(name: string): void;
  output(text: string): void;
}

/** One job, as home sees it. BullMQ may deliver it more than once; only the latest attempt is heard, and only one outcome. */
export class Delivery implements Follower {
  private readonly job = newId();
  private readonly ending = new AbortController();
  private taker?: Taker & { attempt: string };
  private settle?: (outcome: Promise<Outcome> | Outcome) => void;
  private deadline?: NodeJS.Timeout;
  private missed = 0;

  constructor(private readonly link: Link, private readonly order: Order, private readonly worker: string | undefined, private readonly observer: Observer) {}

  /** Rejects with the signal's reason, or with a `Problem` that says why workers did not do the job. */
  async run(signal: AbortSignal): Promise<Outcome> {
    const { link, job } = this;
    const signals = [signal, link.signal];
    const leave = () => this.fail(signals.find(({ aborted }) => aborted)?.reason);
    for (const each of signals) each.throwIfAborted();
    for (const each of signals) each.addEventListener('abort', leave);
    let outcome: Outcome | undefined;
    try {
      this.observer.waiting('waiting for a worker');
      return (outcome = await new Promise<Outcome>((resolve, reject) => {
        this.settle = resolve;
        this.ending.signal.addEventListener('abort', () => reject(this.ending.signal.reason as Error));
        link.submit(job, this.order, this.worker, this).catch(reject);
      }));
    } finally {
      const unfinished = !outcome || outcome.is === 'deserted';
      if (unfinished) this.dismissTaker();
      this.ending.abort();
      clearTimeout(this.deadline);
      link.withdraw(job, unfinished);
      for (const each of signals) each.removeEventListener('abort', leave);
    }
  }

  hear({ attempt, report }: ToHome): void {
    const { order, observer } = this;
    if (!this.settle) return;
    if (report.is === 'taken') {
      this.dismissTaker();
      this.taker = { attempt, worker: report.worker, name: report.name };
      this.allow(READYING_MS + (order.setup?.timeoutMs ?? 0));
      return observer.waiting(`getting ready on ${report.name}`);
    }
    const { taker } = this;
    if (attempt !== taker?.attempt) return;
    switch (report.is) {
      case 'wants':
        return void this.supply(taker, report.has).catch((error: unknown) => this.fail(error));
      case 'vacated':
        return this.finish({ is: 'deserted' });
      case 'started':
        this.allow(order.timeoutMs + GRACE_MS);
        return observer.started(taker.name);
      case 'output':
        return observer.output(report.text);
      case 'setup-failed':
        return this.finish({ ...report, name: taker.name });
      case 'declined':
        return this.fail(new Problem('failed', `${taker.name} could not run a command: ${oneLine(report.reason, 300)}`));
      case 'ended':
        return this.finish(this.collect(taker, report));
    }
  }

  review(listed: boolean): void {
    const { workers } = this.link;
    if (this.worker ? !workers.has(this.worker) : !workers.size) return this.finish({ is: 'deserted' });
    // A finished job leaves the queue a moment before its report may arrive.
    this.missed = listed ? 0 : this.missed + 1;
    if (this.missed > 2 && this.settle) return this.fail(new Problem('failed', 'a job ended with no valid result'));
    if (this.taker && this.settle && !workers.has(this.taker.worker)) this.observer.waiting('waiting for another worker');
  }

  private async supply({ worker, attempt }: Taker & { attempt: string }, has: string[]): Promise<void> {
    const { link } = this;
    const bytes = await this.observer.pack(has);
    await sendParcel(link.redis, keys.parcel(attempt, 'objects'), bytes, this.ending.signal);
    link.reply(worker, attempt, { is: 'objects', bytes: bytes.length });
  }

  private async collect({ attempt, ...taker }: Taker & { attempt: string }, ending: Ending): Promise<Outcome> {
    const { result } = ending;
    if (result && this.order.kind !== 'change') throw new Problem('refused', `the result from ${taker.name} was refused: the command may change no file`);
    const files = result && (await receiveParcel(this.link.redis, keys.parcel(attempt, 'result'), result.bytes, this.ending.signal));
    return { ...ending, ...taker, files };
  }

  private allow(ms: number): void {
    clearTimeout(this.deadline);
    this.deadline = setTimeout(() => this.fail(new Problem('failed', `${this.taker?.name} did not answer in time`)), Math.min(ms, LONGEST_DELAY_MS));
  }

  private dismissTaker(): void {
    if (this.taker && !this.link.signal.aborted) this.link.reply(this.taker.worker, this.taker.attempt, { is: 'cancel' });
  }

  private finish(outcome: Promise<Outcome> | Outcome): void {
    this.settle?.(outcome);
    this.settle = undefined;
  }

  private fail(error: unknown): void {
    this.settle = undefined;
    this.ending.abort(error instanceof Error ? error : new Error(messageOf(error)));
  }
}
