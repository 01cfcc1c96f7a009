import type { RunEvent } from '../protocol/events';
import type { ToPanel } from '../protocol/panel';
import { takeApart } from '../protocol/parts';
import type { RunState } from '../protocol/state';
import { paced } from '../system/pace';

/** One frame. The page could not show more batches than that, and longer ones only delay it. */
const BATCH_MS = 16;

type Delta = Extract<RunEvent, { type: 'delta' }>;

/**
 * Keeps one page in step with a state that changes in place. Each event reaches the page exactly
 * once: inside a whole state or in a batch. `deliver` must serialise its message before it returns.
 */
export class Feed {
  /** `silent` until a page has loaded; `state` while the next message is a whole state, which will include any event. */
  private next: 'silent' | 'state' | RunEvent[] = 'silent';
  /** Each agent's last event in the batch, if that is a delta and can take more text. */
  private readonly growing = new Map<string, Delta>();
  private timer?: NodeJS.Timeout;
  /** Present while a long run is on its way, which is sent between turns of the event loop. Whatever follows it waits here. */
  private outbox?: ToPanel[];

  constructor(private readonly state: () => RunState, private readonly deliver: (message: ToPanel) => void) {}

  post(...messages: ToPanel[]): void {
    if (this.outbox) return void this.outbox.push(...messages);
    this.outbox = messages;
    void paced(this.drain(messages), this.deliver);
  }

  /** A page has loaded. */
  start(): void {
    this.outbox?.splice(0);
    this.next = 'state';
    this.flush();
  }

  reset(): void {
    if (this.next === 'silent') return;
    this.next = 'state';
    this.schedule();
  }

  push(event: RunEvent): void {
    if (typeof this.next === 'string') return;
    this.schedule();
    if (event.type !== 'delta') {
      if ('agent' in event) this.growing.delete(event.agent);
      this.next.push(event);
      return;
    }
    const last = this.growing.get(event.agent);
    if (last?.kind === event.kind) last.text += event.text;
    else {
      const copy = { ...event };
      this.growing.set(event.agent, copy);
      this.next.push(copy);
    }
  }

  flush(): void {
    const { next } = this;
    this.stop();
    if (next === 'silent') return;
    this.next = [];
    if (next === 'state') {
      const { parts, rest } = takeApart(this.state());
      this.post(...parts.map((part) => ({ type: 'part', part }) as const), { type: 'state', state: rest });
    } else if (next.length) this.post({ type: 'events', events: next });
  }

  stop(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    this.growing.clear();
    this.next = 'silent';
  }

  private *drain(outbox: ToPanel[]): Iterable<ToPanel> {
    try {
      for (let message; (message = outbox.shift()); ) yield message;
    } finally {
      this.outbox = undefined;
    }
  }

  private schedule(): void {
    this.timer ??= setTimeout(() => this.flush(), BATCH_MS);
  }
}
