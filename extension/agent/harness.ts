import type { ModelRequest } from '../models/model';
import type { LiveEvent, StoredEvent } from '../protocol/events';
import type { AssistantMessage, Call } from '../protocol/messages';
import type { Agent } from '../protocol/state';
import type { Tool, ToolContext } from '../tools/tool';

/** What any loop needs from its owner, be it ours or an outside agent's. */
export interface Footing {
  /** Its part of the run's state, which `emit` keeps up to date. */
  agent: Agent;
  signal: AbortSignal;
  emit(event: StoredEvent | LiveEvent): void;
  /** Where in its messages the present piece of work begins. */
  from(): number;
  system(): string;
  /** The limit that it has reached, if any, given the steps since `from`. */
  limit(steps: number): string | undefined;
}

/** Everything that our loop needs from its owner. The lead and every child differ only in this. */
export interface Harness extends Footing {
  /** Sent after the conversation in one request only, so that it neither piles up nor breaks the cached prefix. */
  postscript(): string;
  temperature?: number;
  tools(): Tool[];
  /** `refuseMarks` throws for a call that would write what `hide` put in a secret's place. */
  secrets(): Promise<{ hide(text: string): string; refuseMarks(input: string): void }>;
  /** Why a tool that exists is not among `tools`. */
  refusal(name: string): string | undefined;
  watchesLoops: boolean;
  /** Whether the host needs it to stop between two steps. It carries on from there later. */
  yields(): boolean;
  /** What compaction must carry over word for word. */
  keep(): { brief: string; roster: string };

  /** Sends a request of about `size` tokens, with retries. `quiet` keeps the reply off the screen. */
  request(request: ModelRequest, size: number, quiet?: boolean): Promise<{ message: AssistantMessage; inputTokens?: number }>;
  /** The context window in tokens. `rejected` reports a request of that size which did not fit. */
  window(rejected?: number): number;
  /** Runs a call under the watchdog. */
  supervise<T>(call: Call, action: (context: ToolContext) => Promise<T>): Promise<T>;
  /** Whether this error of a tool's must end the agent, instead of being shown to the model. */
  isFatal(error: unknown): boolean;
}

export type Ending = { is: 'answered'; text: string } | { is: 'yielded' } | { is: 'incomplete'; cause: string; watchdog?: boolean };
