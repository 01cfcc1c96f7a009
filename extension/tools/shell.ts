import { resolve } from 'node:path';
import { messageOf, Problem } from '../protocol/problem';
import type { Answer, Ask } from '../protocol/questions';
import { LONGEST_DELAY_MS } from '../protocol/settings';
import { ownTurn } from '../system/pace';
import { within } from '../system/paths';
import { commandEnvironment } from './environment';
import { sandboxHint } from './hints';
import { Capture, Log } from './output';
import { resolveLinks } from './paths';
import type { Place } from './place';
import { analyse, decide, type Analysis } from './policy';
import { leasePort, releasePort } from './ports';
import { startUnconfined, type Launch, type Running } from './processes';
import { interpret } from './programs';
import { aimAtOwnTree } from './rewrite';
import { findSandbox, type Sandbox } from './sandbox';
import { loadParser } from './syntax';
import { RESULT_LIMIT } from './tool';

export { isReadOnlyCommand } from './policy';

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
  /** Wraps the start and end of an approved command that is not proven read-only, or with `path`, the change to one file that it made elsewhere. */
  around?<T>(action: () => Promise<T>, path?: string): Promise<T>;
  /** Called when `timeoutMs` starts to count, after any question and after the tree is prepared. */
  onStart?(): void;
  onOutput?(chunk: Buffer): void;
  /** The id of the tool call. A check has none, and nobody keeps what it changes. */
  call?: string;
  /** Stops the agent's clocks while the command waits its turn, until the returned function is called. */
  pause?(detail: string): (() => void) | undefined;
}

/** An approved command that has yet to run. */
export interface Errand extends CommandRequest {
  analysis: Analysis;
  /** Runs it on this machine, by default once the tree is prepared. */
  here(options?: { prepare: boolean }): Promise<CommandResult>;
}

export type CommandResult =
  /** `output` is stdout and stderr together, cut in the middle to fit a tool result. */
  | { is: 'exited'; code: number; output: string }
  | { is: 'timed-out'; output: string }
  | { is: 'background'; log: string }
  /** Policy or the user said no; nothing ran. */
  | { is: 'refused'; reason: string };

/** Leaves room in a tool result for hints and the exit status. */
export const OUTPUT_LIMIT = RESULT_LIMIT - 1000;

/** A command that may run. */
interface Approved {
  start(onOutput: Launch['onOutput']): Running;
  /** Lines for the model, to follow the command's output. */
  notes(output: string): string[];
}

/** What the policy has let through. */
interface Permit {
  command: string;
  analysis: Analysis;
  sandbox: Sandbox | undefined;
  port: number;
  signal: AbortSignal;
}

/** Whether an argument leaves the tree through a symbolic link, which the text of a command cannot show. */
async function followsLinkOut({ paths, folders }: Analysis, root: string): Promise<boolean> {
  const bases = [root, ...folders.flatMap((folder, index) => [resolve(root, folder), resolve(root, ...folders.slice(0, index + 1))])];
  const candidates = new Set(bases.flatMap((base) => paths.map((path) => resolve(base, path))));
  const targets = await Promise.all([...candidates].map((path) => resolveLinks(path).catch(() => path)));
  return targets.some((target) => !within(root, target));
}

/** The exit status, or undefined if the deadline came first. */
async function supervise(running: Running, timeoutMs: number, signal: AbortSignal): Promise<number | undefined> {
  let late = false;
  const kill = (): void => running.kill();
  const timer = setTimeout(() => {
    late = true;
    kill();
  }, Math.min(timeoutMs, LONGEST_DELAY_MS));
  signal.addEventListener('abort', kill);
  if (signal.aborted) kill();
  try {
    const code = await running.ended;
    signal.throwIfAborted();
    return late ? undefined : code;
  } finally {
    clearTimeout(timer);
    signal.removeEventListener('abort', kill);
  }
}

/** Runs one agent's commands under the shell policy, and owns their processes. */
export class Shell {
  private readonly closing = new AbortController();
  /** Each settles when a command's processes have ended. */
  private readonly commands = new Set<Promise<unknown>>();
  private inBackground = 0;
  private sandbox: Promise<Sandbox | undefined> | undefined;
  private port: Promise<number> | undefined;
  private closed: Promise<void> | undefined;

  constructor(private readonly options: ShellOptions) {}

  /** How many background commands are running. */
  get background(): number {
    return this.inBackground;
  }

  /** On abort it ends the command's processes, and then rejects with the signal's reason. */
  async run(request: CommandRequest): Promise<CommandResult> {
    const permit = await this.permit(request);
    if ('reason' in permit) return permit;
    const { command, analysis, signal } = permit;
    const here = async ({ prepare } = { prepare: !analysis.onlyGit }): Promise<CommandResult> => {
      if (prepare) await request.place.prepare();
      return this.runHere(request, permit);
    };
    return request.place.route ? this.own(request.place.route({ ...request, command, analysis, signal, here })) : here();
  }

  /** Puts a command to the policy and the user as `run` does, and runs nothing. */
  async allows(request: CommandRequest): Promise<boolean> {
    return !('reason' in (await this.permit(request)));
  }

  /** Resolves once every process that it started has ended. */
  close(): Promise<void> {
    this.closing.abort(new Problem('failed', 'The shell has been closed.'));
    return (this.closed ??= this.release());
  }

  private async permit(request: CommandRequest): Promise<Permit | Extract<CommandResult, { is: 'refused' }>> {
    const { place, readOnly, network = false, outside = false } = request;
    const signal = AbortSignal.any([request.signal, this.closing.signal]);
    signal.throwIfAborted();
    if (request.command.includes('\0')) return { is: 'refused', reason: 'A command cannot hold a NUL character.' };
    this.sandbox ??= this.options.sandbox === 'off' ? Promise.resolve(undefined) : findSandbox().then((create) => create?.());
    const [parser, available, port] = await Promise.all([loadParser(), this.sandbox, (this.port ??= leasePort())]);
    const sandbox = outside ? undefined : available;

    const command = aimAtOwnTree(parser, request.command, place);
    const analysis = analyse(parser, command, place.root);
    if (!available && !analysis.reachesOut) analysis.reachesOut = await followsLinkOut(analysis, place.root);
    const verdict = decide(analysis, { command, sandboxed: sandbox !== undefined, worktree: place.root !== place.checkout, readOnly, network, outside });
    if (verdict.is === 'refuse') return { is: 'refused', reason: verdict.reason };
    if (verdict.is === 'ask') {
      signal.throwIfAborted();
      const { choice, comment } = await this.options.ask(verdict.question, signal);
      signal.throwIfAborted();
      if (choice === 'no') return { is: 'refused', reason: `The user did not allow this command${comment ? `, and said: ${comment}` : '. Do without it, or report what is needed.'}` };
    }
    return { command, analysis, sandbox, port, signal };
  }

  private async runHere(request: CommandRequest, { command, analysis, sandbox, port, signal }: Permit): Promise<CommandResult> {
    const { place, readOnly, network = false, outside = false } = request;
    await ownTurn();
    signal.throwIfAborted();
    if (request.background && !network) await sandbox?.shareLoopback();
    const writable = !readOnly && !analysis.readOnly;
    const confinement = { place, writable, network };
    const approved: Approved = {
      start(onOutput) {
        signal.throwIfAborted();
        const environment = commandEnvironment(process.env, { place, port, provenReadOnly: analysis.readOnly, outside });
        const launch = { argv: interpret(command), cwd: place.root, environment, onOutput };
        request.onStart?.();
        return sandbox ? sandbox.start(launch, confinement) : startUnconfined(launch);
      },
      notes: (output) =>
        [
          command !== request.command && "The checkout's path was read as your own working tree. Prefer relative paths.",
          analysis.forks && 'What `&` starts ends with the command. For a server, set `background` and leave out `&`.',
          sandbox && !analysis.readOnly && sandboxHint(output, confinement),
        ].flatMap((note) => (note ? [`[${note}]`] : [])),
    };
    const action = async (): Promise<CommandResult> => (request.background ? this.startInBackground(approved, request) : this.runToEnd(approved, request, signal));
    return writable && request.around ? request.around(action) : action();
  }

  private async release(): Promise<void> {
    await Promise.allSettled(this.commands);
    await (await this.sandbox)?.close();
    await this.port?.then(releasePort, () => undefined);
  }

  private own<T>(command: Promise<T>): Promise<T> {
    this.commands.add(command);
    return command.finally(() => this.commands.delete(command));
  }

  private async runToEnd(approved: Approved, request: CommandRequest, signal: AbortSignal): Promise<CommandResult> {
    const capture = new Capture(OUTPUT_LIMIT);
    const running = approved.start((chunk) => {
      capture.add(chunk);
      request.onOutput?.(chunk);
    });
    const code = await this.own(supervise(running, request.timeoutMs, signal));
    const printed = capture.text().trimEnd();
    const output = [printed, ...approved.notes(printed)].filter(Boolean).join('\n');
    return code === undefined ? { is: 'timed-out', output } : { is: 'exited', code, output };
  }

  private startInBackground(approved: Approved, { place, timeoutMs }: CommandRequest): CommandResult {
    const log = new Log(place.temp);
    let running: Running;
    try {
      running = approved.start((chunk) => log.add(chunk));
    } catch (error) {
      log.close(`[${messageOf(error)}]`);
      throw error;
    }
    this.inBackground++;
    const ending = supervise(running, timeoutMs, this.closing.signal).then(
      (code) => (code === undefined ? `timed out after ${timeoutMs} ms` : `exit status ${code}`),
      (error: unknown) => `ended: ${messageOf(error)}`,
    );
    void this.own(
      ending.then((status) => {
        log.close([...approved.notes(log.excerpt()), `[${status}]`].join('\n'));
        this.inBackground--;
      }),
    );
    return { is: 'background', log: log.path };
  }
}
