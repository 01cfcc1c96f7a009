// The page's state, and its line to the extension host.
import type { Catalogue } from '../extension/protocol/catalogue';
import type { Command } from '../extension/protocol/commands';
import { fillIn } from '../extension/protocol/excerpts';
import type { FromPanel, PanelRequest } from '../extension/protocol/from-panel';
import type { Spec } from '../extension/protocol/jobs';
import { type PastRun, type Setup, type Tab, type ToPanel, type Trouble } from '../extension/protocol/panel';
import { type Part, putTogether } from '../extension/protocol/parts';
import { apply } from '../extension/protocol/reducer';
import { emptyState, LEAD } from '../extension/protocol/state';
import { surveyor } from './survey.svelte';

interface Saved { tab: Tab; drafts?: Record<string, string>; history?: string[] }

declare function acquireVsCodeApi(): { postMessage(message: FromPanel): void; getState(): Saved | undefined; setState(saved: Saved): void };

const editor = acquireVsCodeApi();
const saved = editor.getState();

class Panel {
  /** Its transcripts have holes and its drafts lag, except where a component has declared its interest. */
  run = $state(emptyState());
  /** Counts the whole states received, so that views of the last one can be dropped. */
  generation = $state(0);
  setup = $state<Setup>();
  catalogue = $state.raw<Catalogue>();
  runs = $state.raw<PastRun[]>();
  /** The host's latest completions for an `@` mention. */
  paths = $state.raw<{ query: string; paths: string[] }>();
  /** Why the last request failed. */
  trouble = $state<Trouble>();
  tab = $state<Tab>(saved?.tab ?? 'lead');
  /** Unsent text: the input box's under the lead's id, and each other box's under a name of its own. */
  drafts = $state(saved?.drafts ?? {});
  /** What was sent from the input box, newest first. */
  history = $state.raw(saved?.history ?? []);
  /** Counts the user's messages and answers to the lead. Each brings the end of its conversation into view. */
  saidToLead = $state(0);
  /** The input box is to take the focus as soon as it can. */
  focusWanted = $state(false);
  /** The children of each plan that the user has changed and not yet approved, by dispatch. */
  edited = $state.raw<Record<number, Spec[]>>({});
  /** The child of a plan whose form is open, with a label of `''` for a new one. */
  editing = $state<{ dispatch: number; spec: Spec; label: string }>();
  /** The job whose session is shown. */
  selected = $state<string>();
}

export const panel = new Panel();

/** Keeps the tab, the drafts and the history for when the page is loaded again. */
export const remember = (): void =>
  editor.setState({ tab: panel.tab, history: panel.history, drafts: Object.fromEntries(Object.entries(panel.drafts).filter(([, text]) => text)) });

/** The unsent text of one box of this run, to bind to. */
export function draftOf(box: string): { text: string } {
  const name = box === LEAD ? box : `${panel.run.run} ${box}`;
  return {
    get text() {
      return panel.drafts[name] ?? '';
    },
    set text(text) {
      panel.drafts[name] = text;
    },
  };
}

/** A message that gets no reply. */
export const tell = (message: FromPanel): void => editor.postMessage(message);

const replies: Record<number, (accepted: boolean) => void> = {};
let lastRequest = 0;

/** A request that the user did not make, and which therefore leaves the last failure on show. */
export function look(request: PanelRequest): Promise<boolean> {
  const id = ++lastRequest;
  tell({ type: 'request', id, request: $state.snapshot(request) });
  return new Promise((resolve) => (replies[id] = resolve));
}

/** False when the user backed out, or the host refused and `panel.trouble` says why. */
export function ask(request: PanelRequest): Promise<boolean> {
  panel.trouble = undefined;
  return look(request);
}

export const send = (command: Command): Promise<boolean> => ask({ type: 'send', command });

export function showSession(job: string): void {
  panel.selected = job;
  panel.tab = 'sessions';
  // The button that led here is about to go, and would take the focus with it.
  document.getElementById('tab-sessions')?.focus();
}

const parts: Part[] = [];

/** Svelte makes a field reactive when it is first read, and the fold reads these of every job at each dispatch. Doing that part by part spares it a long task. */
function observed({ jobs, ...rest }: Part): Part {
  const reactive = $state(jobs);
  for (const job of reactive) void [job.parent, job.replacedBy, job.dispatch, job.spec.label];
  return { jobs: [...reactive], ...rest };
}

function receive(message: ToPanel): void {
  switch (message.type) {
    case 'part':
      surveyor.part(message.part);
      parts.push(observed(message.part));
      return;
    case 'state':
      surveyor.state(message.state);
      Object.assign(panel, { run: putTogether(parts.splice(0), message.state), selected: undefined, runs: undefined, edited: {}, editing: undefined });
      panel.generation += 1;
      return;
    case 'events':
      for (const event of message.events) apply(panel.run, event);
      return surveyor.events(message.events);
    case 'excerpt':
      return fillIn(panel.run, message.excerpt);
    case 'setup':
      panel.setup = message.setup;
      return;
    case 'catalogue':
      panel.catalogue = message.catalogue;
      return;
    case 'runs':
      panel.runs = message.runs;
      return;
    case 'paths':
      panel.paths = message;
      return;
    case 'show':
      panel.tab = message.tab;
      return;
    case 'compose': {
      const draft = draftOf(LEAD);
      draft.text += (message.text && /\S$/.test(draft.text) ? ' ' : '') + message.text;
      Object.assign(panel, { tab: 'lead', focusWanted: true });
      return;
    }
    case 'reply':
      if (message.trouble) panel.trouble = message.trouble;
      replies[message.id]?.(message.done);
      delete replies[message.id];
  }
}

export function connect(): void {
  window.addEventListener('message', ({ data }: MessageEvent<ToPanel>) => receive(data));
  tell({ type: 'ready' });
}
