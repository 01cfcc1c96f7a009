import type { Settings } from '../protocol/settings';
import { durationText } from '../protocol/wording';

const STREAM_TRIES = 3;

/** What the watchdog knows of an agent. Times are on the agent's own clock, which stands still while it waits or the host sleeps. */
export interface Vitals {
  /** Present while a request is out. `stalls` counts its earlier tries that went silent. */
  request?: { heardAt: number; stalls: number };
  activeAt: number;
  /** When a foreground tool last completed. */
  progressAt: number;
  foregroundTools: number;
  backgroundTools: number;
}

export type Verdict = { is: 'fine'; leftMs: number } | { is: 'retry' | 'abort'; reason: string };

export function verdict({ request, activeAt, progressAt, foregroundTools, backgroundTools }: Vitals, now: number, limits: Settings): Verdict {
  const rules: { due: number; is: 'retry' | 'abort'; reason: string }[] = [];
  if (!foregroundTools) rules.push({ due: activeAt + limits['watchdog.idleMs'], is: 'abort', reason: `it was idle for ${durationText(limits['watchdog.idleMs'])} (watchdog.idleMs)` });
  if (foregroundTools || !backgroundTools) {
    const limit = limits['watchdog.wallClockMs'];
    rules.push({ due: progressAt + limit, is: 'abort', reason: `it completed no tool call in ${durationText(limit)} (watchdog.wallClockMs)` });
  }
  if (request) {
    const patience = limits['watchdog.streamStallMs'] * 2 ** request.stalls;
    const last = request.stalls + 1 >= STREAM_TRIES;
    const reason = `the model's stream stalled for ${durationText(patience)}${last ? `, on the last of ${STREAM_TRIES} tries (watchdog.streamStallMs)` : ''}`;
    rules.push({ due: request.heardAt + patience, is: last ? 'abort' : 'retry', reason });
  }
  const broken = rules.find(({ due }) => due <= now);
  return broken ? { is: broken.is, reason: broken.reason } : { is: 'fine', leftMs: Math.min(...rules.map(({ due }) => due - now)) };
}

/** Counts only the time that the host is awake: however long it is between two ticks, at most `stepMs` passes. */
export class AwakeClock {
  private awake = 0;
  private tickedAt: number;

  constructor(private readonly stepMs: number, private readonly real: () => number) {
    this.tickedAt = real();
  }

  now(): number {
    return this.awake + Math.min(this.real() - this.tickedAt, this.stepMs);
  }

  tick(): void {
    this.awake = this.now();
    this.tickedAt = this.real();
  }
}
