// What the extension host tells the panel's webview, and the words that the two share.
import type { Card } from './cards';
import type { Catalogue } from './catalogue';
import type { Command } from './commands';
import type { Mode, Outcome, RunEvent } from './events';
import type { Excerpt } from './excerpts';
import type { Part } from './parts';
import type { Job, RunState } from './state';

/** All that the panel can ask of the editor by name. It can never name a VS Code command. */
export const stepTitles = {
  forceFanOut: 'Force Fan-out',
  chooseModel: 'Choose Model',
  choosePreset: 'Choose Preset',
  setApiKey: 'Set API Key',
  startTeam: 'Start Team',
  tryDemo: 'Try the Demo',
  newRun: 'New Run',
  manageTrust: 'Manage Trust',
  openFolder: 'Open Folder',
  getGit: 'Download Git',
  openSettings: 'Open Settings',
  showLog: 'Show Log',
};
export type Step = keyof typeof stepTitles;

/** A failure as a person sees it: one message, and the button that leads on from it. */
export interface Trouble { message: string; step?: Step }

export const TABS = ['lead', 'board', 'sessions', 'timeline', 'runs'] as const;
export type Tab = (typeof TABS)[number];

/** What the panel shows that is no part of a run. */
export interface Setup {
  /** Why nothing can run here. */
  obstacle?: Trouble;
  demo: boolean;
  /** Named only when the workspace has several folders. */
  repository?: string;
  /** The `model` setting; empty for VS Code's default. */
  model: string;
}

export interface PastRun {
  run: string;
  startedAt: number;
  brief: string;
  status: 'running' | Outcome['is'];
  jobs: number;
  unlanded: number;
}

export type ToPanel =
  | { type: 'part'; part: Part }
  /** Completed by the parts since the last `state`. */
  | { type: 'state'; state: RunState }
  /** Everything since the last `state` or `events`, except streamed text that the page does not follow. */
  | { type: 'events'; events: RunEvent[] }
  | { type: 'excerpt'; excerpt: Excerpt }
  | { type: 'setup'; setup: Setup }
  | { type: 'runs'; runs: PastRun[] }
  | { type: 'catalogue'; catalogue?: Catalogue }
  | { type: 'paths'; query: string; paths: string[] }
  | { type: 'show'; tab: Tab }
  /** Adds `text` to the input box, and puts the cursor there. */
  | { type: 'compose'; text: string }
  | { type: 'reply'; id: number; done: boolean; trouble?: Trouble };

/** It goes no further until the user decides. A child's own children are that child's concern. */
export const needsUser = ({ status, replacedBy, depth }: Job): boolean =>
  status.is === 'staged' || (depth === 1 && !replacedBy && (status.is === 'held' || status.is === 'failed'));

/** A failed card holds up those after it until it is given to someone or cancelled. */
export const cardNeedsUser = ({ status }: Card): boolean => status === 'failed';

/** How many jobs and cards await the user. */
export const waitingWork = ({ jobs, cards }: RunState): number => Object.values(jobs).filter(needsUser).length + Object.values(cards).filter(cardNeedsUser).length;

/** The modes as the user picks them. Forced is the normal mode, armed; the other two may be armed as well. */
export type ModeChoice = Mode | 'forced';

export const modeChoices: Record<ModeChoice, { title: string; detail: string }> = {
  normal: { title: 'Normal', detail: 'The lead decides whether to delegate.' },
  forced: { title: 'Forced', detail: 'The lead must delegate, and cannot write.' },
  'root-planner': { title: 'Root planner', detail: 'Only the lead writes. Its children read and propose.' },
  plan: { title: 'Plan', detail: 'Nothing is written until you approve a plan.' },
};

export const modeChoiceOf = ({ mode, armed }: RunState): ModeChoice => (mode === 'normal' && armed ? 'forced' : mode);

export function commandsFor(choice: ModeChoice, { armed }: RunState): Command[] {
  if (choice === 'forced') return [{ type: 'mode', mode: 'normal' }, { type: 'arm', count: armed?.count }];
  return choice === 'normal' ? [{ type: 'mode', mode: choice }, { type: 'disarm' }] : [{ type: 'mode', mode: choice }];
}

/** A path as the input box writes it. */
export const mention = (path: string): string => (/\s/.test(path) ? `@"${path}"` : `@${path}`);
