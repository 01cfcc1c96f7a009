import type { Answer, Ask } from '../protocol/questions';
import type { Place } from './place';

export interface ShellOptions {
  sandbox: 'auto' | 'off';
  /** Asks the user. The host answers by itself when everything in `remember` was allowed before. */
  ask(question: Ask, signal: AbortSignal): Promise<Answer>;
}

export interface CommandRequest {
  command: string;
  place: Place;
  /** The command may not change the tree. */
  readOnly: boolean;
  timeoutMs: number;
  background?: boolean;
  network?: boolean;
  outside?: boolean;
  signal: AbortSignal;
  /** Wraps the start and end of an approved command that is not proven read-only. */
  around?<T>(action: () => Promise<T>): Promise<T>;
}

export type CommandResult =
  /** `output` is stdout and stderr together, cut in the middle to fit a tool result. */
  | { is: 'exited'; code: number; output: string }
  | { is: 'timed-out'; output: string }
  | { is: 'background'; log: string }
  /** Policy or the user said no; nothing ran. */
  | { is: 'refused'; reason: string };

/** Runs one agent's commands under the shell policy, and owns their processes. */
export declare class Shell {
  constructor(options: ShellOptions);
  /** On abort it ends the command's processes, and then rejects with the signal's reason. */
  run(request: CommandRequest): Promise<CommandResult>;
  /** How many background commands are running. */
  readonly background: number;
  /** Resolves once every process that it started has ended. */
  close(): Promise<void>;
}
