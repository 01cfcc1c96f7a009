import type * as z from 'zod';
import type { Buffers } from '../protocol/buffers';
import type { ToolMessage } from '../protocol/messages';
import type { Answer, Ask } from '../protocol/questions';
import type { Place } from './place';
import type { Shell } from './shell';

/** Bytes in a tool's result. */
export const RESULT_LIMIT = 30_000;

export interface ToolContext {
  signal: AbortSignal;
  /** The id of the call. */
  call: string;
  /** The agent may not change its tree. */
  readOnly: boolean;
  /** Resolves once the agent's tree exists. */
  place(): Promise<Place>;
  shell: Shell;
  /** Present when the tree is the user's checkout in an editor. File tools then prefer an unsaved document to the disk. */
  buffers?: Buffers;
  /**
   * Wraps whatever changes the tree: one file, by its `/`-separated path from the root, or with no path, any.
   * The host may refuse, and records the change for undo and overlap warnings.
   */
  change<T>(path: string | undefined, action: () => Promise<T>): Promise<T>;
  /** Asks the user, with the agent's clocks stopped. The host answers by itself when everything in `remember` was allowed before. */
  ask(question: Ask): Promise<Answer>;
  /** Call just before an effect that must not be repeated. After a crash, a call that has not begun is simply run again. */
  begin(): void;
  /** Tells the card when the call will be cut off, in milliseconds from now. */
  deadline(ms: number): void;
  /** Stops the agent's clocks, and tells the card why, until the returned function is called. */
  pause?(detail: string): () => void;
}

export type ToolResult = Pick<ToolMessage, 'text' | 'image' | 'waiting'>;

export interface Tool<Input = unknown> {
  name: string;
  description: string;
  input: z.ZodType<Input>;
  /** The JSON Schema to show the model, where it does not follow from `input`. */
  schema?: Record<string, unknown>;
  /** Never offered to a read-only agent. */
  writes?: boolean;
  /** Whether the call may run at the same time as neighbouring calls that also may. */
  concurrent(input: Input): boolean | Promise<boolean>;
  /** A `Problem` becomes a failed result, so its message should tell the model what to do next. */
  run(input: Input, context: ToolContext): Promise<string | ToolResult>;
}

/** Infers the type of the input from its schema. */
export const defineTool = <Input>(tool: Tool<Input>): Tool => tool;
