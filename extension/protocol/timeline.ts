import type { RunEvent } from './events';
import type { RunState } from './state';

/** A stretch of an agent's time. The last one has no `to` while it lasts. */
export interface Span {
  is: 'thinking' | 'tools' | 'waiting' | 'merging';
  from: number;
  to?: number;
}

/** Keeps each agent's spans up to date. `event` has been applied already. */
export function trackTimeline(state: RunState, event: RunEvent): void {
  if (event.type !== 'job.moved') return;
  const last = state.agents[event.job]?.spans.at(-1);
  if (last) last.to ??= event.at;
}
