import type { Command } from '../protocol/commands';
import type { RunEvent } from '../protocol/events';
import type { FileChange } from '../protocol/jobs';
import type { RunState } from '../protocol/state';
import type { Host } from './host';

/** `FANOUT_HOME`, else the platform's folder for application state. */
export declare function stateHome(env: NodeJS.ProcessEnv): string;

/** Copies the demo project from `media` (the package's media folder) to a new repository in the temp folder. */
export declare function createDemo(media: string): Promise<{ folder: string; argument: string; host: Pick<Host, 'model' | 'settings' | 'allowed'> }>;

export interface RunSummary { run: string; startedAt: number; brief: string; status: 'running' | 'interrupted' | 'answered' | 'failed' | 'stopped' | 'paused'; jobs: number; unlanded: number }

/** A changed file with the trees that hold its two sides. */
export interface Difference extends FileChange { agent: string; before: string; after: string }

export interface Cleanup { worktrees: number; runs: number; bytes: number; /** Runs kept because they hold unlanded work or can be resumed. */ kept: RunSummary[] }

export interface Conflict { path: string; /** Trees. */ base: string; current: string; incoming: string }

/** One front end's view of one repository. Constructing it touches nothing. */
export declare class Session {
  constructor(host: Host);
  readonly state: RunState;
  /** `event` has been applied to `state` already. `reset` means that `state` is another object. Returns the unsubscriber. */
  subscribe(listener: { event(event: RunEvent): void; reset?(): void }): () => void;
  /** Resolves once the command is accepted (a turn then goes on by itself). Rejects with a `Problem`. */
  send(command: Command): Promise<void>;
  /** Resolves when nothing is running. */
  idle(): Promise<void>;
  /** The root of the checkout. */
  root(): Promise<string>;
  /** One line on the mode, the model and the progress. Never rejects. */
  status(): Promise<string>;
  /** Newest first. */
  runs(): Promise<RunSummary[]>;
  /** One agent's changes, landed or not; without one, those of the whole run. */
  differences(agent?: string): Promise<Difference[]>;
  /** Undefined when the tree has no such file. */
  readFile(tree: string, path: string): Promise<Uint8Array | undefined>;
  /** Lands what merges cleanly of a held job, leaves conflicted files as the user has them, and returns those for a merge editor. */
  applyHeld(job: string): Promise<Conflict[]>;
  /** Frees idle worktrees and finished runs' stored work; with `unlanded`, kept runs too. `dryRun` only measures. */
  clean(options: { dryRun?: boolean; unlanded?: boolean }): Promise<Cleanup>;
  /** Stops everything, saves work and releases locks. */
  close(): Promise<void>;
}
