import { isStored, type LiveEvent, type RunEvent, type StoredEvent } from '../protocol/events';
import { apply } from '../protocol/reducer';
import { emptyState, type RunState } from '../protocol/state';
import type { Journal, Runs } from '../store/journal';

/** One run's events: each is journaled, folded into `state`, and then announced. */
export class Ledger {
  readonly state: RunState = emptyState();
  /** How much of the journal `state` covers. */
  length = 0;
  private writer?: { journal: Journal; failed(error: unknown): void };
  private readonly waiters = new Set<() => void>();

  constructor(private readonly announce: (event: RunEvent) => void = () => undefined) {}

  static async load(runs: Runs, run: string, announce?: (event: RunEvent) => void): Promise<Ledger> {
    const ledger = new Ledger(announce);
    ledger.length = await runs.read(run, (event) => apply(ledger.state, event));
    apply(ledger.state, { type: 'run.opened', at: Date.now() });
    return ledger;
  }

  /** Until `detach`, stored events go to the journal. A write that fails is reported, and tried again with the next. */
  attach(journal: Journal, failed: (error: unknown) => void): void {
    this.writer = { journal, failed };
  }

  detach(): void {
    if (!this.writer) return;
    this.length = this.writer.journal.length;
    this.writer.journal.close();
    this.writer = undefined;
  }

  /** Throws unless every event so far is in the journal. */
  flush(): void {
    this.writer?.journal.flush();
  }

  readonly emit = (event: StoredEvent | LiveEvent): void => {
    const stamped = { ...event, at: Date.now() };
    const stored = isStored(event);
    let failure;
    try {
      if (stored) this.writer?.journal.append(stamped);
    } catch (error) {
      failure = error;
    }
    apply(this.state, stamped);
    this.announce(stamped);
    if (stored) for (const waiter of [...this.waiters]) waiter();
    if (failure) this.writer?.failed(failure);
  };

  notice(level: 'info' | 'warning' | 'error', text: string): void {
    this.emit({ type: 'notice', level, text });
  }

  /** Resolves once `condition` holds after some event, or already does. */
  async until(condition: () => boolean, signal: AbortSignal): Promise<void> {
    signal.throwIfAborted();
    if (condition()) return;
    await new Promise<void>((resolve) => {
      const waiter = () => {
        if (!signal.aborted && !condition()) return;
        this.waiters.delete(waiter);
        signal.removeEventListener('abort', waiter);
        resolve();
      };
      this.waiters.add(waiter);
      signal.addEventListener('abort', waiter);
    });
    signal.throwIfAborted();
  }
}
