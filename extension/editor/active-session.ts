import * as vscode from 'vscode';
import { Engine } from '../engine/engine';
import type { EditorHost } from '../engine/link';
import type { Session } from '../engine/mirror';
import type { RunEvent } from '../protocol/events';
import { emptyState, type RunState } from '../protocol/state';
import { EditorBuffers } from './buffers';
import { isWorking } from './chip-face';
import { editorHost } from './host';
import { LAST_FOLDER } from './names';
import { pickFolder, workspaceFolders } from './repository';
import { answered, requireTrust, showTrouble } from './trouble';

interface Place { session: Session; folder: string; demo: boolean }

/** The window's one session: in a repository of the workspace, or in the demo's. */
export class ActiveSession {
  private readonly events = new vscode.EventEmitter<RunEvent>();
  private readonly resets = new vscode.EventEmitter<void>();
  readonly onEvent = this.events.event;
  /** `state` is another object, perhaps of another session. */
  readonly onReset = this.resets.event;

  private readonly buffers = new EditorBuffers();
  private readonly nothing = emptyState();
  private current?: Place & { unsubscribe(): void };
  private opening?: Promise<Session>;
  private engine?: Engine;

  constructor(private readonly context: vscode.ExtensionContext, private readonly log: vscode.LogOutputChannel) {}

  get place(): Place | undefined {
    return this.current;
  }

  get state(): RunState {
    return this.current?.session.state ?? this.nothing;
  }

  /** Everything that runs starts here, so this is where trust is enforced. The first call may ask for a repository. */
  async session(): Promise<Session> {
    requireTrust();
    if (this.current) return this.current.session;
    this.opening ??= this.pick(false).then((folder) => this.enter(folder)).finally(() => (this.opening = undefined));
    return this.opening;
  }

  /** Leaves the demo, and lets the user change repository where there are several. */
  async newRun(): Promise<void> {
    requireTrust();
    const folder = workspaceFolders().length ? await this.pick(true) : undefined;
    await this.confirmLeaving();
    if (folder === undefined) return this.leave();
    const session = folder === this.current?.folder ? this.current.session : await this.enter(folder);
    await session.send({ type: 'newRun' });
  }

  async startDemo(): Promise<void> {
    requireTrust();
    await this.confirmLeaving();
    const { createDemo } = await import('../team/demo');
    const { folder, argument, host } = await createDemo(this.context.asAbsolutePath('media'));
    const session = await this.enter(folder, host);
    await session.send({ type: 'team', argument });
  }

  /** The session of the folder in which a turn last started, if the workspace still has that folder. */
  async lastUsed(): Promise<Session | undefined> {
    const folder = this.context.workspaceState.get<string>(LAST_FOLDER);
    if (!vscode.workspace.isTrusted || !folder || !workspaceFolders().some(({ uri }) => uri.fsPath === folder)) return undefined;
    return this.current || this.opening ? this.session() : this.enter(folder);
  }

  async close(): Promise<void> {
    this.current?.unsubscribe();
    await this.engine?.close();
    for (const owned of [this.buffers, this.events, this.resets]) owned.dispose();
  }

  private open(folder: string, demo?: Partial<EditorHost>): Session {
    this.engine ??= new Engine({
      script: this.context.asAbsolutePath('dist/engine.js'),
      buffers: this.buffers,
      printed: (text) => this.log.error(text),
      lost: ({ message }) => {
        const next = isWorking(this.state) && !this.current?.demo ? ' What was done is kept: run "Team: Resume Run" to carry on.' : '';
        this.engine = undefined;
        void this.leave();
        showTrouble({ message: message + next, step: 'showLog' });
      },
    });
    return this.engine.open({ ...editorHost(folder, this.context), ...demo });
  }

  private pick(ask: boolean): Promise<string> {
    return pickFolder((folder) => {
      const session = this.open(folder);
      return session.root().catch(() => undefined).finally(() => session.close());
    }, { ask });
  }

  private async confirmLeaving(): Promise<void> {
    if (!isWorking(this.state) || this.current?.demo) return;
    const detail = 'Its work is kept, and you can resume it from the Runs tab.';
    await answered(vscode.window.showWarningMessage('Stop the run that is in progress?', { modal: true, detail }, 'Stop Run'));
    await this.current?.session.send({ type: 'stop' });
  }

  private async enter(folder: string, demo?: Partial<EditorHost>): Promise<Session> {
    const session = this.open(folder, demo);
    const unsubscribe = session.subscribe({
      event: (event) => {
        if (!demo && (event.type === 'turn.started' || event.type === 'turn.resumed')) void this.context.workspaceState.update(LAST_FOLDER, folder);
        this.events.fire(event);
      },
      reset: () => this.resets.fire(),
    });
    await this.leave({ session, folder, demo: !!demo, unsubscribe });
    return session;
  }

  private async leave(next?: typeof this.current): Promise<void> {
    const left = this.current;
    left?.unsubscribe();
    this.current = next;
    this.resets.fire();
    await left?.session.close();
  }
}
