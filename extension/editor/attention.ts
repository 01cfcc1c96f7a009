import * as vscode from 'vscode';
import type { RunEvent } from '../protocol/events';
import type { Tab } from '../protocol/panel';
import type { Question } from '../protocol/questions';
import { atCheckpoint, nameOf } from '../protocol/state';
import { oneLine, plural } from '../protocol/wording';
import type { ActiveSession } from './active-session';
import type { Chip } from './chip';
import { chipFace, decisionsOf } from './chip-face';
import type { Panel } from './panel';
import { plainText } from './plain-text';

/** Frequent events that change neither the chip nor the badge. */
const routine = new Set<RunEvent['type']>(['delta', 'activity', 'message', 'usage', 'call.began']);

/** Tells a user who is not looking at the panel: by the chip, the view's badge and one notification. */
export class Attention implements vscode.Disposable {
  private readonly listeners: vscode.Disposable[];
  /** A notification is out. No other follows until the panel has been seen or nothing is left to decide. */
  private notified = false;
  /** Closes the notification of each pending nudge, by question id. */
  private readonly nudges = new Map<number, () => void>();

  constructor(private readonly active: ActiveSession, private readonly panel: Panel, private readonly chip: Chip) {
    this.listeners = [
      active.onReset(() => this.refresh()),
      panel.onVisibility(() => this.refresh()),
      active.onEvent((event) => {
        if (routine.has(event.type)) return;
        this.refresh();
        if (!panel.visible) this.announce(event);
      }),
    ];
  }

  dispose(): void {
    for (const listener of this.listeners) listener.dispose();
    for (const close of this.nudges.values()) close();
  }

  private refresh(): void {
    const { state } = this.active;
    const value = decisionsOf(state);
    this.chip.show(chipFace(state));
    this.panel.badge = { value, tooltip: value ? `${plural(value, 'decision')} waiting for you` : '' };
    if (!value || this.panel.visible) this.notified = false;
    for (const [id, close] of this.nudges) if (!state.questions.some((question) => question.id === id)) close();
  }

  private announce(event: RunEvent): void {
    const name = (agent: string) => nameOf(this.active.state, agent);
    if (event.type === 'question.asked' && event.question.kind === 'nudge') this.offerCancel(event.question);
    else if (event.type === 'question.asked') this.notify(`${name(event.question.agent)} needs you: ${event.question.title}`, 'lead');
    else if (event.type === 'job.moved' && event.status.is === 'held') this.notify(`${name(event.job)} is held: ${event.status.cause}`, 'board');
    else if (event.type === 'landed' && event.landings.some(({ to }) => to === 'stage')) this.notify('Work is staged for your review.', 'board');
    else if (event.type === 'turn.ended' && (event.outcome.is === 'failed' || event.outcome.is === 'paused')) this.notify(`The run ${event.outcome.is}: ${event.outcome.text}`, 'lead');
    else if (event.type === 'turn.ended' && atCheckpoint(this.active.state)) this.notify('The lead has reached a checkpoint, and waits for you.', 'lead');
  }

  private notify(text: string, tab: Tab): void {
    if (this.notified) return;
    this.notified = true;
    void vscode.window.showWarningMessage(plainText(oneLine(text, 300)), 'Show').then((chosen) => chosen && this.panel.show(tab));
  }

  /** A progress notification is the one kind that can be closed again when its time is up. */
  private offerCancel({ id, title }: Question): void {
    const session = this.active.place?.session;
    const over = new Promise<void>((close) => this.nudges.set(id, close)).then(() => this.nudges.delete(id));
    void vscode.window.withProgress({ location: vscode.ProgressLocation.Notification, title: plainText(title), cancellable: true }, (_, token) => {
      // A click can come just too late, when there is no question left to answer.
      token.onCancellationRequested(() => session?.send({ type: 'answer', id, answer: { choice: 'no' } }).catch(() => undefined));
      return over;
    });
  }
}
