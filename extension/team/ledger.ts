import { isStored, type LiveEvent, type RunEvent, type StoredEvent } from '../protocol/events';
import { apply } from '../protocol/reducer';
import { emptyState, type RunState } from '../protocol/state';
import type { Journal, Runs } from '../store/journal';

interface Writer {
  journal: Journal;
  /** A write failed. It is tried again with the next. */
  failed(error: unknown): void;
  /** Follows each stored event at once, before anything that waits on the state sees it. */
  react?(event: RunEvent): void;
}

/** One run's events: each is journaled, folded into `state`, and then announced. */
export class Ledger {
  readonly state: RunState = emptyState();
  /** How much of the journal `state` covers. */
  length = 0;
  private writer?: Writer;
  private readonly waiters = new Set<() => void>();

  constructor(private readonly announce: (event: RunEvent) => void = () => undefined) {}

  static async load(runs: Runs, run: string, announce?: (event: RunEvent) => void): Promise<Ledger> {
    const ledger = new Ledger(announce);
    ledger.length = await runs.read(run, (event) => apply(ledger.state, event));
    apply(ledger.state, { type: 'run.opened', at: Date.now() });
    return ledger;
  }

  /** Acts on a loaded run that nobody is using, under its lock. Does nothing if another process has added to it since. */
  async borrow(runs: Runs, action: () => Promise<void>): Promise<void> {
    const journal = runs.own(this.state.run as string, this.length);
    if (!journal) return;
    this.attach({ journal, failed: () => undefined });
    try {
      await action();
    } finally {
      this.detach();
    }
  }

  /** Until `detach`, stored events go to the journal. */
  attach(writer: Writer): void {
    this.writer = writer;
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
    if (failure) this.writer?.failed(failure);
    if (!stored) return;
    this.writer?.react?.(stamped);
    for (const waiter of [...this.waiters]) waiter();
  };

  notice(level: 'info' | 'warning' | 'error', text: string): void {
    this.emit({ type: 'notice', level, text });
  }

  /** Resolves once `condition` holds, or when `timeoutMs` have passed. */
  async until(condition: () => boolean, signal: AbortSignal, timeoutMs?: number): Promise<void> {
    let late = false;
    let wake = (): void => undefined;
    const waiter = () => wake();
    const timer = timeoutMs === undefined ? undefined : setTimeout(() => {
      late = true;
      wake();
    }, timeoutMs);
    this.waiters.add(waiter);
    signal.addEventListener('abort', waiter);
    // Looking only between bursts of events, it never sees a state that the host is halfway through changing.
    try {
      while (!signal.aborted && !late && !condition()) await new Promise<void>((resolve) => (wake = resolve));
    } finally {
      clearTimeout(timer);
      this.waiters.delete(waiter);
      signal.removeEventListener('abort', waiter);
    }
    signal.throwIfAborted();
  }
}
