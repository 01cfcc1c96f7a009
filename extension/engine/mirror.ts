import type { RunEvent } from '../protocol/events';
import { type Part, putTogether } from '../protocol/parts';
import { apply } from '../protocol/reducer';
import { emptyState, type RunState } from '../protocol/state';
import type { Listener, Session as Core } from '../team/session';
import { type Method, METHODS } from './link';

type Calls = { [Name in Method]: (...args: Parameters<Core[Name]>) => Promise<Awaited<ReturnType<Core[Name]>>> };

/** A session that runs in the engine. When a call resolves, `state` holds all that it did. */
export type Session = Calls & Pick<Core, 'state' | 'subscribe' | 'close'>;

/** The editor's copy of a session's state, folded from the same events. */
export class Mirror {
  private state = emptyState();
  private readonly listeners = new Set<Listener>();
  private readonly parts: Part[] = [];

  apply(event: RunEvent): void {
    apply(this.state, event);
    for (const listener of this.listeners) listener.event(event);
  }

  add(part: Part): void {
    this.parts.push(part);
  }

  reset(rest: RunState): void {
    this.state = putTogether(this.parts.splice(0), rest);
    for (const listener of this.listeners) listener.reset?.();
  }

  session(call: (method: Method, args: unknown[]) => Promise<unknown>, close: () => Promise<void>): Session {
    const state = () => this.state;
    return {
      ...(Object.fromEntries(METHODS.map((method) => [method, (...args: unknown[]) => call(method, args)])) as Calls),
      get state() {
        return state();
      },
      subscribe: (listener) => {
        this.listeners.add(listener);
        return () => this.listeners.delete(listener);
      },
      close,
    };
  }
}
