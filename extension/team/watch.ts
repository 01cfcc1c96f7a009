import type { Activity } from '../protocol/events';
import { LONGEST_DELAY_MS, type Settings } from '../protocol/settings';
import { Scope } from '../system/abort';
import { Dismissal } from './interruptions';
import { AwakeClock, verdict, type Vitals } from './verdict';

/** Aborts one try of a request, which is then sent again. */
export class Stall extends Error {}

/** The watchdog's eye on one agent. It also tells the agent's card why it is quiet, and for how long it may be. */
export class Watch {
  private readonly clock: AwakeClock;
  private readonly timer?: NodeJS.Timeout;
  private readonly vitals: Vitals = { activeAt: 0, progressAt: 0, foregroundTools: 0, backgroundTools: 0 };
  private readonly pauses = new Set<Activity>();
  private pausedAt = 0;
  private pausedFor = 0;
  private attempt?: Scope;
  private doing?: Activity;
  private shownUntil?: number;

  constructor(
    private readonly settings: Settings,
    private readonly scope: Scope,
    private readonly show: (activity?: Activity) => void,
    private readonly backgroundTools: () => number,
  ) {
    const step = Math.min(settings['watchdog.checkMs'], LONGEST_DELAY_MS);
    this.clock = new AwakeClock(step * 1.5, () => performance.now());
    if (settings['watchdog.enabled']) this.timer = setInterval(() => this.check(), step);
  }

  /** One try of a request. `heard` is to be called whenever anything arrives. */
  async request<T>(stalls: number, activity: Activity, action: (signal: AbortSignal, heard: () => void) => Promise<T>): Promise<T> {
    const attempt = (this.attempt = new Scope(this.scope.signal));
    const request = (this.vitals.request = { heardAt: (this.vitals.activeAt = this.now()), stalls });
    this.do(activity);
    try {
      return await action(attempt.signal, () => {
        request.heardAt = this.vitals.activeAt = this.now();
        if (this.doing?.is === 'starting') this.do({ is: 'answering' });
      });
    } finally {
      attempt.dispose();
      this.attempt = this.vitals.request = undefined;
    }
  }

  async tool<T>(detail: string, action: () => Promise<T>): Promise<T> {
    this.vitals.foregroundTools++;
    this.do({ is: 'tool', detail });
    try {
      return await action();
    } finally {
      this.vitals.foregroundTools--;
      this.vitals.activeAt = this.vitals.progressAt = this.now();
    }
  }

  /** A sign of life from an agent whose requests we do not see. */
  heard(activity: Activity): void {
    this.vitals.activeAt = this.now();
    if (!this.vitals.foregroundTools && this.doing?.is !== activity.is) this.do(activity);
  }

  /** The running tool will be cut off in `ms`. */
  deadline(ms: number): void {
    if (this.doing) this.do({ ...this.doing, until: Date.now() + ms });
  }

  /** Stops the agent's clocks until the returned function is called. */
  pause(activity: Activity): () => void {
    if (!this.pauses.size) this.pausedAt = this.clock.now();
    this.pauses.add(activity);
    this.refresh();
    return () => {
      if (!this.pauses.delete(activity)) return;
      if (!this.pauses.size) this.pausedFor += this.clock.now() - this.pausedAt;
      this.refresh();
    };
  }

  async paused<T>(activity: Activity, action: () => Promise<T>): Promise<T> {
    const resume = this.pause(activity);
    try {
      return await action();
    } finally {
      resume();
    }
  }

  close(): void {
    clearInterval(this.timer);
    this.show(undefined);
  }

  private now(): number {
    return (this.pauses.size ? this.pausedAt : this.clock.now()) - this.pausedFor;
  }

  private judge() {
    return verdict({ ...this.vitals, backgroundTools: this.backgroundTools() }, this.now(), this.settings);
  }

  private check(): void {
    this.clock.tick();
    if (this.pauses.size) return;
    const found = this.judge();
    if (found.is === 'abort') this.scope.abort(new Dismissal({ is: 'failed', cause: found.reason, watchdog: true }));
    else if (found.is === 'retry') this.attempt?.abort(new Stall(found.reason));
    else if (Math.abs((this.until() ?? 0) - (this.shownUntil ?? 0)) > 1000) this.refresh();
  }

  private do(activity: Activity): void {
    this.doing = activity;
    this.refresh();
  }

  private until(): number | undefined {
    const found = this.timer && this.judge();
    const until = Math.min(this.doing?.until ?? Infinity, found?.is === 'fine' ? Date.now() + found.leftMs : Infinity);
    return Number.isFinite(until) ? Math.round(until) : undefined;
  }

  private refresh(): void {
    this.shownUntil = this.until();
    this.show([...this.pauses].at(-1) ?? (this.doing && { ...this.doing, until: this.shownUntil }));
  }
}
