import { plainText } from '../agent/history';
import type { Limiter } from '../models/limiter';
import type { Model, ModelRequest, Reply, Tokens } from '../models/model';
import { lookUp } from '../models/prices';
import { estimateTokens } from '../models/tokens';
import type { Activity } from '../protocol/events';
import type { Settings } from '../protocol/settings';
import { oneLine } from '../protocol/wording';
import type { Budget } from './budget';
import type { Ledger } from './ledger';
import { Stall, type Watch } from './watch';

const DEFAULT_WINDOW = 128_000;
/** Tokens of the budget that are held back for each reply on its way. */
const RESERVED_OUTPUT = 16_000;

export interface Caller {
  agent: string;
  watch: Watch;
  signal: AbortSignal;
}

/** What every model of a run has in common. */
interface Shared {
  ledger: Ledger;
  budget: Budget;
  limiter: Limiter;
}

/** The one way to a model for the whole tree: past the rate limiter and the budget, under the watchdog, with usage recorded. */
export class Gateway {
  private constructor(
    private readonly model: Model,
    private readonly price: ((tokens: Tokens) => number) | undefined,
    private contextWindow: number,
    private readonly shared: Shared,
  ) {}

  static async open(model: Model, settings: Settings, shared: Shared): Promise<Gateway> {
    const listed = await lookUp(model, settings.baseUrl);
    return new Gateway(model, listed.price, settings.contextWindow || model.contextWindow || listed.contextWindow || DEFAULT_WINDOW, shared);
  }

  /** A model may reject less than it advertises. Every agent then goes by what was rejected. */
  window(rejected = Infinity): number {
    return (this.contextWindow = Math.min(this.contextWindow, Math.max(2000, Math.floor(rejected * 0.95))));
  }

  async request(caller: Caller, request: ModelRequest, size: number, quiet = false): Promise<Reply> {
    const { watch, signal } = caller;
    let resume: (() => void) | undefined;
    const wait = (activity?: Activity) => {
      const previous = resume;
      resume = activity && watch.pause(activity);
      previous?.();
    };
    for (let stalls = 0; ; stalls++) {
      try {
        return await this.shared.limiter.run(() => (wait(), this.attempt(caller, request, size, stalls, quiet)), {
          signal,
          onWait: (why) => wait(why.is === 'throttled' ? why : { is: 'backoff', detail: `try ${why.attempt} failed: ${oneLine(why.cause, 140)}`, until: Date.now() + why.ms }),
        });
      } catch (error) {
        if (!(error instanceof Stall)) throw error;
      } finally {
        wait();
      }
    }
  }

  private async attempt({ agent, watch, signal }: Caller, request: ModelRequest, size: number, stalls: number, quiet: boolean): Promise<Reply> {
    const { budget, ledger } = this.shared;
    const estimate = (output: string): Tokens => ({ input: size, output: estimateTokens(output), cacheRead: 0, cacheWrite: 0 });
    const spend = { requests: 1, tokens: size + RESERVED_OUTPUT, usd: this.price?.({ ...estimate(''), output: RESERVED_OUTPUT }) ?? 0 };
    let admitted;
    while (!(admitted = budget.tryAdmit(spend))) {
      await watch.paused(budget.isSpent() ? { is: 'asking' } : { is: 'throttled', detail: 'waiting, as the budget is nearly spent' }, () => budget.wait(signal));
    }
    let reply: Reply | undefined;
    let streamed: string | undefined;
    const activity: Activity = { is: quiet ? 'compacting' : 'starting', detail: stalls ? `the stream stalled; try ${stalls + 1}` : undefined };
    try {
      return (reply = await watch.request(stalls, activity, (attempt, heard) => this.model.complete(request, {
        alive: () => {
          streamed ??= '';
          if (!attempt.aborted) heard();
        },
        delta: (kind, text) => {
          streamed = (streamed ?? '') + text;
          if (attempt.aborted) return;
          heard();
          if (!quiet) ledger.emit({ type: 'delta', agent, kind, text });
        },
      }, attempt)));
    } finally {
      admitted();
      // A reply that broke off is paid for too; a request that was turned away is not.
      const billed = !!reply || streamed !== undefined;
      const tokens = reply?.tokens ?? (billed ? estimate(reply ? plainText(reply.message) : (streamed ?? '')) : { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 });
      const usage = { ...tokens, requests: Number(billed), usd: this.price?.(tokens) ?? 0, estimated: billed && !reply?.tokens, unpriced: billed && !this.price };
      ledger.emit({ type: 'usage', agent, usage });
    }
  }
}
