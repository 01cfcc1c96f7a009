// What the editor and its engine say to each other. Messages arrive in the order in which they were sent.
import { deserialize, serialize } from 'node:v8';
import { type BirpcReturn, createBirpc } from 'birpc';
import { Fault } from '../models/errors';
import type { HttpChoice } from '../models/http-model';
import { type Model, ModelError, type ModelRequest, type Reply } from '../models/model';
import type { Answer, Sending } from '../models/transport';
import type { Buffers } from '../protocol/buffers';
import type { RunEvent } from '../protocol/events';
import type { Part } from '../protocol/parts';
import { errorCode, Problem } from '../protocol/problem';
import type { Settings } from '../protocol/settings';
import type { RunState } from '../protocol/state';
import type { Host } from '../team/host';
import type { Session } from '../team/session';

export const METHODS = [
  'send', 'idle', 'root', 'status', 'runs', 'catalogue', 'differences', 'readFile', 'worktreeOf', 'applyHeld', 'clean',
  'planSetUp', 'applySetUp', 'loadBoard', 'importBeads', 'exportBeads', 'memoryFile',
] as const satisfies (keyof Session)[];

export type Method = (typeof METHODS)[number];

/** A host without its functions. */
export type Facts = Omit<Host, 'settings' | 'model' | 'models' | 'ripgrep' | 'buffers'>;

/** What the editor gives a session. It names an HTTP model, for the engine to load, and makes any other itself. */
export interface EditorHost extends Omit<Host, 'model' | 'buffers'> {
  model(settings: Settings): Promise<Model | HttpChoice>;
}

export type LentModel = Omit<Model, 'complete'> & { model: number };

export interface Fetching {
  url: string;
  init: Pick<RequestInit, 'method' | 'redirect'> & { headers: [string, string][]; body?: Uint8Array };
}

export interface Fetched {
  status: number;
  headers: [string, string][];
  hasBody: boolean;
}

/** Sessions and models are numbered by the editor, exchanges with a model or a server by the engine. */
export interface EngineSide {
  open(session: number, facts: Facts): void;
  call(session: number, method: Method, args: unknown[]): unknown;
  close(session: number): Promise<void>;
  /** Closes every session. The process ends soon after, whether that is done or not. */
  end(): Promise<void>;
  /** Without `text`, the model has only shown that it is alive. */
  heard(exchange: number, kind?: 'text' | 'reasoning', text?: string): void;
}

export interface EditorSide extends Buffers {
  event(session: number, event: RunEvent): void;
  /** The parts of another state, and then the rest of it. */
  part(session: number, part: Part): void;
  reset(session: number, rest: RunState): void;

  settings(session: number): ReturnType<Host['settings']>;
  /** Other extensions change it while the engine runs. */
  environment(): NodeJS.ProcessEnv;
  ripgrep(session: number): Promise<string>;
  models(session: number, settings: Settings): Promise<string[]> | undefined;
  model(session: number, settings: Settings): Promise<LentModel | HttpChoice>;
  forget(model: number): void;

  complete(exchange: number, model: number, request: ModelRequest): Promise<Reply>;
  send(exchange: number, request: Sending): Promise<Pick<Answer, 'status' | 'headers'>>;
  fetch(exchange: number, request: Fetching): Promise<Fetched>;
  /** The next bytes of an answer, or nothing at its end. */
  read(exchange: number): Promise<Uint8Array | undefined>;
  cancel(exchange: number): void;
}

export type Link<Remote extends object> = BirpcReturn<Remote, object>;

/** A process, seen from either side of its channel. */
interface Channel {
  /** Absent if the process could not be started. */
  send?(batch: Uint8Array[], done: () => void): unknown;
  on(event: 'message', listener: (batch: Uint8Array[]) => void): unknown;
}

/** A batch is read in one go, which must not take long. */
const BATCH_BYTES = 64 * 1024;

/** Waking the other process costs far more than a message does, so those of one turn of the event loop go together. */
function batching(channel: Channel): (message: Uint8Array) => void {
  const batch: Uint8Array[] = [];
  let bytes = 0;
  const flush = () => {
    bytes = 0;
    // Each side learns from the channel's own events that the other has gone, so a failure to send needs no handling.
    if (batch.length) channel.send?.(batch.splice(0), () => undefined);
  };
  return (message) => {
    if (batch.push(message) === 1) setImmediate(flush);
    if ((bytes += message.length) >= BATCH_BYTES) flush();
  };
}

export function link<Remote extends object>(channel: Channel, functions: EngineSide | EditorSide): Link<Remote> {
  return createBirpc<Remote, object>(functions, {
    post: batching(channel),
    on: (listener) => void channel.on('message', (batch) => batch.forEach((message) => void listener(message))),
    serialize: (message: { e?: unknown }) => serialize(message.e ? { ...message, e: flatten(message.e) } : message),
    deserialize(bytes: Uint8Array) {
      const message = deserialize(bytes) as { e?: Flat };
      return message.e ? { ...message, e: revive(message.e) } : message;
    },
    timeout: -1,
  });
}

/** Sends a message that has no answer, unless the other side has gone. */
export function tell<Name extends string, Args extends unknown[]>(remote: { $closed: boolean } & Record<NoInfer<Name>, { asEvent(...args: Args): Promise<void> }>, name: Name, ...args: NoInfer<Args>): void {
  if (!remote.$closed) void remote[name].asEvent(...args);
}

const OUR_ERRORS = [Problem, ModelError, Fault];

/** Cloning would strip an error of its class and its fields. */
interface Flat {
  /** Its place in `OUR_ERRORS`, or -1. */
  kind: number;
  fields: object;
  cause?: Flat;
}

function flatten(thrown: unknown): Flat {
  const error = thrown instanceof Error ? thrown : new Error(String(thrown));
  const { message, name, stack, cause, ...fields } = error;
  const kind = OUR_ERRORS.findIndex((known) => error instanceof known);
  // The fields of a library's error may hold what cannot be cloned.
  return { kind, fields: { ...(kind < 0 ? { code: errorCode(error) } : fields), message, name, stack }, cause: cause ? flatten(cause) : undefined };
}

function revive({ kind, fields, cause }: Flat): Error {
  const error = Object.setPrototypeOf(new Error(), (OUR_ERRORS[kind] ?? Error).prototype) as Error;
  return Object.assign(error, fields, cause && { cause: revive(cause) });
}
