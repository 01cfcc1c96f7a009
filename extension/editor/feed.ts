import type { RunEvent } from '../protocol/events';
import { excerptsOf, tailOf } from '../protocol/excerpts';
import type { Following } from '../protocol/from-panel';
import type { ToPanel } from '../protocol/panel';
import { takeApart } from '../protocol/parts';
import type { RunState } from '../protocol/state';
import { paced } from '../system/pace';
import { UnsentDrafts } from './unsent-drafts';

/** The least time between batches: one frame. The page could not show more than that, and a longer time only delays it. */
const BATCH_MS = 16;

/**
 * Keeps one page in step with a state that changes in place. Each event reaches the page exactly
 * once: inside a whole state or in a batch. Streamed text is the exception, and goes only when the page
 * follows its agent. `deliver` must serialise its message before it returns.
 */
export class Feed {
  /** `silent` until a page has loaded; `state` while the next message is a whole state, which will include any event. */
  private next: 'silent' | 'state' | RunEvent[] = 'silent';
  private drafts = new UnsentDrafts();
  private flushedAt = -Infinity;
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
    this.drafts = new UnsentDrafts();
    this.next = 'state';
    this.flush();
  }

  reset(): void {
    if (this.next === 'silent') return;
    this.next = 'state';
    this.schedule();
  }

  /** `event` has just been applied to the state. */
  push(event: RunEvent): void {
    if (typeof this.next === 'string') return;
    if (event.type === 'delta') this.drafts.add(event);
    else this.next.push(event);
    if ('agent' in event) {
      const draft = this.state().agents[event.agent]?.draft;
      if (!draft?.text && !draft?.reasoning) this.drafts.forget(event.agent);
    }
    if (this.next.length || this.drafts.hasDue) this.schedule();
  }

  follow(following: Following): void {
    this.drafts.follow(following, Date.now());
    if (this.drafts.hasDue) this.schedule();
  }

  /** Sends messages that the page lacks, after the events that it needs to place them. */
  fetch(id: string, from: number, to: number): void {
    const { agents } = this.state();
    const agent = Object.hasOwn(agents, id) ? agents[id] : undefined;
    if (!agent || this.next === 'silent') return;
    this.flush();
    this.post(...excerptsOf(agent, from, to).map((excerpt) => ({ type: 'excerpt', excerpt }) as const));
  }

  flush(): void {
    const { next } = this;
    this.stop();
    if (next === 'silent') return;
    this.next = [];
    this.flushedAt = performance.now();
    if (next === 'state') {
      this.drafts.forgetAll();
      const { parts, rest } = takeApart(this.state(), tailOf);
      return this.post(...parts.map((part) => ({ type: 'part', part }) as const), { type: 'state', state: rest });
    }
    // Text goes last, as any event that cleared a draft came before what is left of it.
    const events = [...next, ...this.drafts.take()];
    if (events.length) this.post({ type: 'events', events });
  }

  stop(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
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
    this.timer ??= setTimeout(() => this.flush(), Math.max(0, this.flushedAt + BATCH_MS - performance.now()));
  }
}
