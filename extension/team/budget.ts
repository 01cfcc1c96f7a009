import { agentOf, type Job, LEAD, type RunState, type Turn } from '../protocol/state';
import { tokensOf } from '../protocol/usage';
import { countText, plural, usageText } from '../protocol/wording';
import { unlessAborted } from '../system/abort';
import type { Approvals } from './approvals';
import { Halt } from './interruptions';
import type { Ledger } from './ledger';

export interface Spend {
  requests: number;
  tokens: number;
  usd: number;
}

/** The cap that the turn's spending, with `reserved` on top, has reached. */
export function capReached({ usage, settings, allowance }: Pick<Turn, 'usage' | 'settings' | 'allowance'>, reserved: Spend[] = []): string | undefined {
  const spent = { requests: usage.requests, tokens: tokensOf(usage), usd: usage.usd };
  const words = { requests: (cap: number) => plural(cap, 'request'), tokens: (cap: number) => `${countText(cap)} tokens`, usd: (cap: number) => `$${cap}` };
  for (const kind of ['requests', 'tokens', 'usd'] as const) {
    const cap = settings[`budget.${kind}`] * allowance;
    if (reserved.reduce((sum, spend) => sum + spend[kind], spent[kind]) >= cap) return `${words[kind](cap)} (budget.${kind})`;
  }
  return undefined;
}

/** The `budgetTokens` of this job, or of one that it works for, which that job and its helpers have spent. */
export function exhaustedBudget(state: RunState, job?: Job): number | undefined {
  if (!job) return undefined;
  const spent = ({ id }: Job): number => Object.values(state.jobs).reduce((sum, other) => sum + (other.parent === id ? spent(other) : 0), tokensOf(agentOf(state, id).usage));
  const { budgetTokens } = job.spec;
  return budgetTokens !== undefined && spent(job) >= budgetTokens ? budgetTokens : exhaustedBudget(state, state.jobs[job.parent]);
}

/** Admits the requests of the whole tree. Near the cap it lets them out one at a time, so that many children cannot overshoot it together. */
export class Budget {
  private readonly inFlight = new Set<Spend>();
  private raising?: { turn: Turn; answer: Promise<void> };

  constructor(private readonly ledger: Ledger, private readonly approvals: Approvals, private readonly signal: AbortSignal) {}

  /** Undefined if the request must wait; else the function to call when it ends, just before its usage is emitted. */
  tryAdmit(spend: Spend): (() => void) | undefined {
    if (capReached(this.turn(), [...this.inFlight])) return undefined;
    this.inFlight.add(spend);
    return () => this.inFlight.delete(spend);
  }

  isSpent(): boolean {
    return !!capReached(this.turn());
  }

  /** Waits for the requests in flight, or at the cap for the user to raise it. Rejects with a `Halt` if they do not. */
  async wait(signal: AbortSignal): Promise<void> {
    const turn = this.turn();
    const cap = capReached(turn);
    if (!cap) return this.ledger.until(() => this.isSpent() || !capReached(this.turn(), [...this.inFlight]), signal);
    if (this.raising?.turn !== turn) this.raising = { turn, answer: this.raise(turn, cap) };
    return unlessAborted(this.raising.answer, signal);
  }

  private async raise(turn: Turn, cap: string): Promise<void> {
    const detail = `Spent on this message: ${usageText(turn.usage)}, ${plural(turn.usage.requests, 'request')}. All work is kept either way.`;
    const { choice } = await this.approvals.ask(LEAD, { kind: 'budget', title: `The budget of ${cap} is spent. Allow as much again?`, detail }, this.signal);
    if (choice === 'no') throw new Halt('paused', `The budget of ${cap} is spent. All work is kept; raise the budget and resume the run to carry on.`);
    this.raising = undefined;
    this.ledger.emit({ type: 'budget.raised' });
  }

  private turn(): Turn {
    return this.ledger.state.turn as Turn;
  }
}
