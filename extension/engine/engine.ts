import { type ChildProcess, fork } from 'node:child_process';
import { inspect } from 'node:util';
import type { Buffers } from '../protocol/buffers';
import { Problem } from '../protocol/problem';
import { Lender } from './lender';
import { type EditorHost, type EditorSide, type EngineSide, link, type Link, tell } from './link';
import { Mirror, type Session } from './mirror';

export interface EngineOptions {
  /** The path of the built `engine.js`. */
  script: string;
  buffers: Buffers;
  /** Gets the traces of bugs, on either side. */
  printed: (text: string) => void;
  /** It ended unasked. Its sessions refuse everything from then on. */
  lost: (problem: Problem) => void;
}

/**
 * Runs sessions in a process of their own. An editor's extensions share one thread, which the core would hold up: starting
 * a process blocks it for as long as copying the editor's memory map takes, and a run starts dozens.
 */
export class Engine {
  private readonly child: ChildProcess;
  private readonly remote: Link<EngineSide>;
  private readonly ended: Promise<void>;
  private readonly sessions = new Map<number, { host: EditorHost; mirror: Mirror }>();
  private readonly lender = new Lender((...heard) => tell(this.remote, 'heard', ...heard));
  private opened = 0;
  private closing = false;

  constructor({ script, buffers, printed, lost }: EngineOptions) {
    // A desktop editor's program is Electron, and its own `execArgv` may hold a debugger's port.
    const env = { ...process.env, ELECTRON_RUN_AS_NODE: '1' };
    // In a session of its own, it is scheduled apart from the editor, and outlives a signal to the editor's group for long enough to save work.
    this.child = fork(script, { env, execArgv: ['--unhandled-rejections=warn'], detached: process.platform !== 'win32', serialization: 'advanced', stdio: ['ignore', 'ignore', 'pipe', 'ipc'] });
    this.child.stderr?.setEncoding('utf8').on('data', printed);
    this.remote = link(this.child, this.side(buffers, printed));
    this.ended = new Promise<string>((resolve) => {
      this.child.on('error', ({ message }) => resolve(message)).on('exit', (status, signal) => resolve(signal ?? `status ${status}`));
    }).then((cause) => {
      const problem = new Problem('failed', `Fanout's engine ended unexpectedly (${cause}).`);
      this.remote.$close(problem);
      this.lender.close();
      if (!this.closing) lost(problem);
    });
  }

  open(host: EditorHost): Session {
    const id = ++this.opened;
    const { folder, home, media, userHome, carriesSettings, nudgeDelayMs, allowed } = host;
    const mirror = new Mirror();
    this.sessions.set(id, { host, mirror });
    tell(this.remote, 'open', id, { folder, home, media, userHome, carriesSettings, nudgeDelayMs, allowed });
    return mirror.session(
      (method, args) => (this.remote.$closed || !this.sessions.has(id) ? Promise.reject(new Problem('failed', 'This run is no longer open.')) : this.remote.call(id, method, args)),
      () => this.remote.close(id).catch((error: unknown) => this.unlessEnded(error)).finally(() => this.sessions.delete(id)),
    );
  }

  /** Closes its sessions, and resolves when the process has ended. */
  async close(): Promise<void> {
    this.closing = true;
    await this.remote.end().catch((error: unknown) => this.unlessEnded(error));
    if (this.child.connected) this.child.disconnect();
    await this.ended;
  }

  private unlessEnded(error: unknown): void {
    if (!this.remote.$closed) throw error;
  }

  private side(buffers: Buffers, printed: EngineOptions['printed']): EditorSide {
    const { sessions, lender } = this;
    const hostOf = (session: number): EditorHost => {
      const found = sessions.get(session);
      if (!found) throw new Problem('failed', 'This run is no longer open.');
      return found.host;
    };
    // Nobody waits for an answer to these, so a failure would go unseen.
    const update = (session: number, change: (mirror: Mirror) => void) => {
      try {
        const found = sessions.get(session);
        if (found) change(found.mirror);
      } catch (error) {
        printed(inspect(error));
      }
    };
    return {
      event: (session, event) => update(session, (mirror) => mirror.apply(event)),
      part: (session, part) => update(session, (mirror) => mirror.add(part)),
      reset: (session, rest) => update(session, (mirror) => mirror.reset(rest)),
      settings: (session) => hostOf(session).settings(),
      environment: () => ({ ...process.env }),
      ripgrep: (session) => hostOf(session).ripgrep(),
      models: (session, settings) => hostOf(session).models?.(settings),
      model: (session, settings) => hostOf(session).model(settings).then((chosen) => ('complete' in chosen ? lender.lend(chosen) : chosen)),
      forget: (model) => lender.forget(model),
      complete: (...args) => lender.complete(...args),
      send: (...args) => lender.send(...args),
      fetch: (...args) => lender.fetch(...args),
      read: (exchange) => lender.read(exchange),
      cancel: (exchange) => lender.cancel(exchange),
      unsaved: () => buffers.unsaved(),
      replace: (...args) => buffers.replace(...args),
      editedSince: (time) => buffers.editedSince(time),
    };
  }
}
