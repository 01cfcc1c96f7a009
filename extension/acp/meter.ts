import type { UsageUpdate } from '@agentclientprotocol/sdk';
import type { Usage } from '../protocol/messages';
import { noUsage } from '../protocol/usage';
import type { OutsideHarness } from './harness';
import type { Ended } from './link';

/** Records what one session of an outside agent says that it has spent. */
export class Meter {
  /** The size of its context, as last reported. */
  private context?: number;
  private priced = false;

  /** `usd` is the session's cost so far. */
  constructor(private readonly harness: OutsideHarness, private usd: number) {}

  /** The cost is a running total, which some agents start afresh in each process. */
  take({ used, cost }: UsageUpdate): void {
    this.context = used;
    if (cost?.currency.toUpperCase() !== 'USD' || cost.amount < 0) return;
    this.priced = true;
    // Sums of fractions differ in their last digits.
    const more = cost.amount < this.usd - 1e-9 ? cost.amount : cost.amount - this.usd;
    this.usd = cost.amount;
    if (more > 0) this.record({ usd: more });
  }

  /** A turn counts as one request. `guess` stands in for what the agent does not report. */
  endTurn(usage: Ended['usage'], guess: { input: number; output: number }): void {
    const [cacheRead, cacheWrite] = [usage?.cachedReadTokens ?? 0, usage?.cachedWriteTokens ?? 0];
    const tokens = usage ? { input: (usage.inputTokens ?? 0) + cacheRead + cacheWrite, output: usage.outputTokens ?? 0 } : { input: this.context ?? guess.input, output: guess.output };
    this.record({ ...tokens, cacheRead, cacheWrite, requests: 1, estimated: !usage, unpriced: !this.priced });
  }

  private record(usage: Partial<Usage>): void {
    this.harness.emit({ type: 'usage', agent: this.harness.agent.id, usage: { ...noUsage(), ...usage } });
  }
}
