import type { AssistantMessage, Message } from '../protocol/messages';

export interface ToolDefinition {
  name: string;
  description: string;
  /** JSON Schema of an object. */
  schema: Record<string, unknown>;
}

export interface ModelRequest {
  system: string;
  /** Every call has its result. Results may be in any order, and user messages may follow each other. */
  messages: Message[];
  tools: ToolDefinition[];
  /** The model must answer in text. `tools` still describes the calls in `messages`. */
  textOnly?: boolean;
  temperature?: number;
}

export interface Tokens {
  /** All input tokens, cached ones included. */
  input: number;
  output: number;
  cacheRead: number;
  cacheWrite: number;
}

export interface Reply {
  message: AssistantMessage;
  /** Absent when the model reports none. */
  tokens?: Tokens;
}

export interface StreamListener {
  /** Anything arrived from the model, even if it is not worth showing. */
  alive(): void;
  delta(kind: 'text' | 'reasoning', text: string): void;
}

/** The one port through which every model is used. */
export interface Model {
  provider: string;
  id: string;
  /** As the provider advertises it. */
  contextWindow?: number;
  /** One attempt, repeated only in another form, when the server's refusal says what to change. Rejects with a `ModelError`, or at once with the signal's reason when it aborts. */
  complete(request: ModelRequest, listener: StreamListener, signal: AbortSignal): Promise<Reply>;
}

export type ModelErrorKind =
  /** The key or the user's consent was refused, or the account has no credit. */
  | 'auth'
  /** The request itself was refused. */
  | 'invalid'
  /** The conversation does not fit the context window. */
  | 'overflow'
  | 'rate-limit'
  /** Overload or another fault of the server. */
  | 'server'
  /** The stream broke off. */
  | 'broken'
  | 'unreachable';

export class ModelError extends Error {
  constructor(readonly kind: ModelErrorKind, message: string, readonly retryAfterMs?: number) {
    super(message);
  }
}
