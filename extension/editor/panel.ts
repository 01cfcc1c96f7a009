import { basename } from 'node:path';
import * as vscode from 'vscode';
import { FromPanel, type PanelRequest } from '../protocol/from-panel';
import type { Setup, Tab, ToPanel, Trouble } from '../protocol/panel';
import type { ActiveSession } from './active-session';
import { Feed } from './feed';
import { Mentions } from './mentions';
import { applyHeld } from './merge-editor';
import { chosenModel } from './model-choice';
import { BOARD_VIEW } from './names';
import { loadPage } from './page';
import { workspaceFolders } from './repository';
import { openDiff } from './review';
import { requireTrust, takeStep, troubleOf } from './trouble';
import { openFile, openTerminal } from './working-tree';

type Frame = vscode.WebviewView | vscode.WebviewPanel;

interface Page { feed: Feed; loaded: boolean }

/** The host's side of the panel, in the side bar and in an editor tab. */
export class Panel implements vscode.Disposable {
  private readonly sightings = new vscode.EventEmitter<void>();
  /** A frame was shown or hidden. */
  readonly onVisibility = this.sightings.event;

  private readonly pages = new Map<Frame, Page>();
  private readonly listeners: vscode.Disposable[];
  private view?: vscode.WebviewView;
  private editorTab?: vscode.WebviewPanel;
  /** What each kind of frame was asked to show while its page was still loading. */
  private readonly wanted: Record<'view' | 'editor', ToPanel[]> = { view: [], editor: [] };
  private readonly mentions = new Mentions();
  private setupsAsked = 0;

  constructor(private readonly extension: vscode.Uri, private readonly active: ActiveSession, private readonly log: vscode.LogOutputChannel) {
    const refresh = () => void this.postSetup();
    this.listeners = [
      this.sightings,
      active.onEvent((event) => this.pages.forEach(({ feed }) => feed.push(event))),
      active.onReset(() => this.pages.forEach(({ feed }) => feed.reset())),
      active.onReset(refresh),
      active.onEvent(({ type }) => type === 'turn.started' && refresh()),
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

  show(tab: Tab): Promise<void> {
    return this.present({ type: 'show', tab });
  }

  /** Adds to the input box, and puts the cursor there. */
  compose(text = ''): Promise<void> {
    return this.present({ type: 'compose', text });
  }

  openInEditor(): void {
    if (this.editorTab) return this.editorTab.reveal();
    const tab = (this.editorTab = vscode.window.createWebviewPanel('fanout.editor', 'Job Board', vscode.ViewColumn.Active, { retainContextWhenHidden: true }));
    tab.iconPath = vscode.Uri.joinPath(this.extension, 'media', 'icon.png');
    tab.onDidDispose(() => (this.editorTab = undefined));
    tab.onDidChangeViewState(() => this.sightings.fire());
    this.wanted.editor = [{ type: 'show', tab: 'board' }];
    this.attach(tab, 'editor');
  }

  dispose(): void {
    for (const { feed } of this.pages.values()) feed.stop();
    for (const listener of this.listeners) listener.dispose();
  }

  /** Where the user will see it: in the editor tab if that is on screen, else in the side bar. */
  private async present(message: ToPanel): Promise<void> {
    const tab = this.editorTab?.visible ? this.editorTab : undefined;
    const frame = tab ?? this.view;
    const page = frame && this.pages.get(frame);
    if (page?.loaded) page.feed.post(message);
    else this.wanted[tab ? 'editor' : 'view'].push(message);
    if (!tab) await vscode.commands.executeCommand(`${BOARD_VIEW}.focus`);
    else if (message.type === 'compose') tab.reveal();
  }

  private attach(frame: Frame, kind: keyof typeof this.wanted): void {
    const { webview } = frame;
    const page = { loaded: false, feed: new Feed(() => this.active.state, (message) => void (this.pages.has(frame) && webview.postMessage(message))) };
    this.pages.set(frame, page);
    const listener = webview.onDidReceiveMessage(async (data) => {
      const { data: message } = FromPanel.safeParse(data);
      if (!message) return this.log.warn('Ignored a malformed message from the panel.');
      if (message.type === 'request') return this.answer(page, message.id, message.request);
      if (message.type === 'follow') return page.feed.follow(message.following);
      if (message.type === 'fetch') return page.feed.fetch(message.agent, message.from, message.to);
      page.feed.start();
      page.loaded = true;
      page.feed.post(...this.wanted[kind].splice(0));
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
    page.feed.post({ type: 'reply', id, done, trouble });
  }

  private async carryOut(page: Page, request: PanelRequest): Promise<void> {
    if (request.type === 'step') return takeStep(request.step);
    if (request.type === 'copy') return vscode.env.clipboard.writeText(request.text);
    // Looking at the board is no reason to ask for a repository.
    if (request.type === 'cards') return this.active.place?.session.loadBoard();
    const session = await this.active.session();
    switch (request.type) {
      case 'send':
        return session.send(request.command);
      case 'diff':
        return openDiff(session, request.agent, request.path);
      case 'merge':
        return applyHeld(session, request.job);
      case 'file':
        return openFile(session, request);
      case 'terminal':
        return openTerminal(session, request.job);
      case 'paths':
        return page.feed.post({ type: 'paths', query: request.query, paths: await this.mentions.find(await session.root(), request.query) });
      case 'runs':
        return page.feed.post({ type: 'runs', runs: await session.runs() });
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
    for (const page of this.pages.values()) page.feed.post({ type: 'setup', setup });
    // What is wrong with the settings is said when a message is sent.
    const catalogue = obstacle ? undefined : await place?.session.catalogue().catch(() => undefined);
    if (asked === this.setupsAsked) for (const page of this.pages.values()) page.feed.post({ type: 'catalogue', catalogue });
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
