// Reading a reactive field is slow, and views count, sort and sum all of a run's jobs. They do that on a plain copy, folded from the same events.
import type { RunEvent } from '../extension/protocol/events';
import { type Part, putTogether } from '../extension/protocol/parts';
import { apply } from '../extension/protocol/reducer';
import { emptyState, type RunState } from '../extension/protocol/state';

let plain = $state.raw({ run: emptyState() });
const parts: Part[] = [];

/** The run, without its drafts. Whatever reads it runs again after every batch of events, so it is for lists and totals, not for their rows. */
export const survey = (): RunState => plain.run;

export const surveyor = {
  part({ excerpts, ...rest }: Part): void {
    parts.push({ ...structuredClone(rest), excerpts });
  },
  state(rest: RunState): void {
    plain = { run: putTogether(parts.splice(0), structuredClone(rest)) };
  },
  events(events: RunEvent[]): void {
    const steps = events.filter(({ type }) => type !== 'delta');
    for (const event of steps) apply(plain.run, event);
    if (steps.length) plain = { ...plain };
  },
};
