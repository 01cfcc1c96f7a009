// The page's state, and its line to the extension host.
import type { Command } from '../extension/protocol/commands';
import { type FromPanel, type PanelRequest, type PastRun, type Setup, type Tab, ToPanel, type Trouble } from '../extension/protocol/panel';
import { apply } from '../extension/protocol/reducer';
import { emptyState } from '../extension/protocol/state';

interface Saved { tab: Tab; draft: string }

declare function acquireVsCodeApi(): { postMessage(message: FromPanel): void; getState(): Saved | undefined; setState(saved: Saved): void };

const editor = acquireVsCodeApi();
const saved = editor.getState();

class Panel {
  run = $state(emptyState());
  /** Counts the whole states received, so that views of the last one can be dropped. */
  generation = $state(0);
  setup = $state<Setup>();
  runs = $state<PastRun[]>();
  /** Why the last request failed. */
  trouble = $state<Trouble>();
  tab = $state<Tab>(saved?.tab ?? 'lead');
  draft = $state(saved?.draft ?? '');
  /** The job whose session is shown. */
  selected = $state<string>();
}

export const panel = new Panel();

/** Keeps the tab and the draft for when the page is loaded again. */
export const remember = (): void => editor.setState({ tab: panel.tab, draft: panel.draft });

const replies: Record<number, (accepted: boolean) => void> = {};
let lastRequest = 0;

/** False when the user backed out, or the host refused and `panel.trouble` says why. */
export function ask(request: PanelRequest): Promise<boolean> {
  const id = ++lastRequest;
  panel.trouble = undefined;
  editor.postMessage({ type: 'request', id, request: $state.snapshot(request) });
  return new Promise((resolve) => (replies[id] = resolve));
}

export const send = (command: Command): Promise<boolean> => ask({ type: 'send', command });

export function showSession(job: string): void {
  panel.selected = job;
  panel.tab = 'sessions';
}

function receive(message: ToPanel): void {
  switch (message.type) {
    case 'state':
      panel.run = message.state;
      panel.selected = undefined;
      panel.runs = undefined;
      panel.generation += 1;
      return;
    case 'events':
      for (const event of message.events) apply(panel.run, event);
      return;
    case 'setup':
      panel.setup = message.setup;
      return;
    case 'runs':
      panel.runs = message.runs;
      return;
    case 'show':
      panel.tab = message.tab;
      return;
    case 'reply':
      if (message.trouble) panel.trouble = message.trouble;
      replies[message.id]?.(message.done);
      delete replies[message.id];
  }
}

export function connect(): void {
  window.addEventListener('message', ({ data }) => {
    const message = ToPanel.safeParse(data);
    if (message.success) receive(message.data);
  });
  editor.postMessage({ type: 'ready' });
}
