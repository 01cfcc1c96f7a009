import { basename } from 'node:path';
import * as vscode from 'vscode';
import { FromPanel, type PanelRequest, type Setup, type Tab, type ToPanel, type Trouble } from '../protocol/panel';
import type { ActiveSession } from './active-session';
import { Feed } from './feed';
import { applyHeld } from './merge-editor';
import { chosenModel } from './model-choice';
import { BOARD_VIEW } from './names';
import { loadPage } from './page';
import { workspaceFolders } from './repository';
import { openDiff } from './review';
import { requireTrust, takeStep, troubleOf } from './trouble';

type Frame = vscode.WebviewView | vscode.WebviewPanel;

interface Page { feed: Feed; post(message: ToPanel): void }

/** The host's side of the panel, in the side bar and in an editor tab. */
export class Panel implements vscode.Disposable {
  private readonly sightings = new vscode.EventEmitter<void>();
  /** A frame was shown or hidden. */
  readonly onVisibility = this.sightings.event;

  private readonly pages = new Map<Frame, Page>();
  private readonly listeners: vscode.Disposable[];
  private view?: vscode.WebviewView;
  private editorTab?: vscode.WebviewPanel;
  /** The tab that each kind of frame should open on, kept for a page that is still loading. */
  private readonly wanted: { view?: Tab; editor?: Tab } = {};
  private setupsAsked = 0;

  constructor(private readonly extension: vscode.Uri, private readonly active: ActiveSession, private readonly log: vscode.LogOutputChannel) {
    const refresh = () => void this.postSetup();
    this.listeners = [
      this.sightings,
      active.onEvent((event) => this.pages.forEach(({ feed }) => feed.push(event))),
      active.onReset(() => this.pages.forEach(({ feed }) => feed.reset())),
      active.onReset(refresh),
      this.onVisibility(refresh),
      vscode.workspace.onDidGrantWorkspaceTrust(refresh),
      vscode.workspace.onDidChangeWorkspaceFolders(refresh),
      vscode.workspace.onDidChangeConfiguration((change) => change.affectsConfiguration('fanout') && refresh()),
    ];
  }

  get visible(): boolean {
    return !!(this.view?.visible || this.editorTab?.visible);
  }

  set badge(badge: vscode.ViewBadge) {
    if (this.view) this.view.badge = badge;
  }

  attachView(view: vscode.WebviewView): void {
    this.view = view;
    view.onDidDispose(() => this.view === view && (this.view = undefined));
    view.onDidChangeVisibility(() => this.sightings.fire());
    this.attach(view, 'view');
  }

  /** Shows a tab where the user will see it: in the editor tab if that is on screen, else in the side bar. */
  async show(tab: Tab): Promise<void> {
    const frame = this.editorTab?.visible ? this.editorTab : this.view;
    if (frame) this.pages.get(frame)?.post({ type: 'show', tab });
    if (frame && frame === this.editorTab) return;
    this.wanted.view = tab;
    await vscode.commands.executeCommand(`${BOARD_VIEW}.focus`);
  }

  openInEditor(): void {
    if (this.editorTab) return this.editorTab.reveal();
    const tab = (this.editorTab = vscode.window.createWebviewPanel('fanout.editor', 'Job Board', vscode.ViewColumn.Active, { retainContextWhenHidden: true }));
    tab.onDidDispose(() => (this.editorTab = undefined));
    tab.onDidChangeViewState(() => this.sightings.fire());
    this.wanted.editor = 'board';
    this.attach(tab, 'editor');
  }

  dispose(): void {
    for (const { feed } of this.pages.values()) feed.stop();
    for (const listener of this.listeners) listener.dispose();
  }

  private attach(frame: Frame, kind: keyof typeof this.wanted): void {
    const { webview } = frame;
    const post = (message: ToPanel) => void (this.pages.has(frame) && webview.postMessage(message));
    const page = { post, feed: new Feed(() => this.active.state, post) };
    this.pages.set(frame, page);
    const listener = webview.onDidReceiveMessage(async (data) => {
      const { data: message } = FromPanel.safeParse(data);
      if (!message) return this.log.warn('Ignored a malformed message from the panel.');
      if (message.type === 'request') return this.answer(page, message.id, message.request);
      page.feed.start();
      const tab = this.wanted[kind];
      if (tab) post({ type: 'show', tab });
      this.wanted[kind] = undefined;
      await this.postSetup();
    });
    frame.onDidDispose(() => {
      listener.dispose();
      page.feed.stop();
      this.pages.delete(frame);
    });
    loadPage(webview, this.extension);
    this.sightings.fire();
  }

  private async answer(page: Page, id: number, request: PanelRequest): Promise<void> {
    let trouble: Trouble | undefined;
    let done = true;
    try {
      await this.carryOut(page, request);
    } catch (error) {
      done = false;
      trouble = troubleOf(error, this.log);
    }
    // The page sees what a request did before it hears that it is done.
    page.feed.flush();
    page.post({ type: 'reply', id, done, trouble });
  }

  private async carryOut(page: Page, request: PanelRequest): Promise<void> {
    if (request.type === 'step') return takeStep(request.step);
    const session = await this.active.session();
    switch (request.type) {
      case 'send':
        return session.send(request.command);
      case 'diff':
        return openDiff(session, request.agent, request.path);
      case 'merge':
        return applyHeld(session, request.job);
      case 'runs':
        return page.post({ type: 'runs', runs: await session.runs() });
    }
  }

  private async postSetup(): Promise<void> {
    if (!this.pages.size) return;
    const asked = ++this.setupsAsked;
    const obstacle = await this.obstacle();
    if (asked !== this.setupsAsked) return;
    const { place } = this.active;
    const repository = place && workspaceFolders().length > 1 ? basename(place.folder) : undefined;
    const setup: Setup = { obstacle, demo: !!place?.demo, repository, model: chosenModel() };
    for (const page of this.pages.values()) page.post({ type: 'setup', setup });
  }

  /** Showing the panel asks nothing, so with several folders the repository is left open until it is needed. */
  private async obstacle(): Promise<Trouble | undefined> {
    try {
      requireTrust();
      if (this.active.place || workspaceFolders().length < 2) await (await this.active.session()).root();
      return undefined;
    } catch (error) {
      return troubleOf(error, this.log);
    }
  }
}
