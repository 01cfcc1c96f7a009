// The messages between the extension host and the panel's webview.
import * as z from 'zod';
import type { Card } from './cards';
import type { Catalogue } from './catalogue';
import { Command } from './commands';
import type { Mode, RunEvent } from './events';
import type { Excerpt } from './excerpts';
import type { Part } from './parts';
import type { Job, RunState } from './state';

/** All that the panel can ask of the editor by name. It can never name a VS Code command. */
export const Step = z.enum([
  'forceFanOut', 'chooseModel', 'choosePreset', 'setApiKey', 'startTeam', 'tryDemo', 'newRun', 'manageTrust', 'openFolder', 'getGit', 'openSettings', 'showLog',
]);
export type Step = z.infer<typeof Step>;

export const stepTitles: Record<Step, string> = {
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

/** A failure as a person sees it: one message, and the button that leads on from it. */
export const Trouble = z.object({ message: z.string(), step: Step.optional() });
export type Trouble = z.infer<typeof Trouble>;

export const Tab = z.enum(['lead', 'board', 'sessions', 'timeline', 'runs']);
export type Tab = z.infer<typeof Tab>;

/** What the panel shows that is no part of a run. */
export const Setup = z.object({
  /** Why nothing can run here. */
  obstacle: Trouble.optional(),
  demo: z.boolean(),
  /** Named only when the workspace has several folders. */
  repository: z.string().optional(),
  /** The `model` setting; empty for VS Code's default. */
  model: z.string(),
});
export type Setup = z.infer<typeof Setup>;

export const PastRun = z.object({
  run: z.string(),
  startedAt: z.number(),
  brief: z.string(),
  status: z.enum(['running', 'interrupted', 'answered', 'failed', 'stopped', 'paused']),
  jobs: z.number(),
  unlanded: z.number(),
});
export type PastRun = z.infer<typeof PastRun>;

const kind = <const T extends string, S extends z.ZodRawShape>(type: T, shape: S) => z.object({ type: z.literal(type), ...shape });

export const PanelRequest = z.discriminatedUnion('type', [
  kind('send', { command: Command }),
  /** One file, one agent's changes, or the whole run's. */
  kind('diff', { agent: z.string().optional(), path: z.string().optional() }),
  kind('merge', { job: z.string() }),
  /** A file that `agent` named. The host decides whether it may be opened, and in which tree. */
  kind('file', { agent: z.string(), path: z.string().max(4096), line: z.int().min(1).optional() }),
  kind('terminal', { job: z.string() }),
  kind('copy', { text: z.string() }),
  /** Completions for an `@` mention. */
  kind('paths', { query: z.string().max(200) }),
  kind('runs', {}),
  /** The repository's shared board, which is read only once someone looks. */
  kind('cards', {}),
  kind('step', { step: Step }),
]);
export type PanelRequest = z.infer<typeof PanelRequest>;

/** The agents whose streamed text is on screen: word by word, or only its whole sentences. */
export const Following = z.object({ words: z.array(z.string()), sentences: z.array(z.string()) });
export type Following = z.infer<typeof Following>;

export const FromPanel = z.discriminatedUnion('type', [
  /** The page has loaded and holds no state. */
  kind('ready', {}),
  kind('request', { id: z.int(), request: PanelRequest }),
  /** Replaces the last one. A page that has just loaded follows nobody. */
  kind('follow', { following: Following }),
  /** Asks for an agent's messages from index `from` up to `to`. */
  kind('fetch', { agent: z.string(), from: z.int().min(0), to: z.int().min(0) }),
]);
export type FromPanel = z.infer<typeof FromPanel>;

// The state and its events come from our own fold, and checking them in depth would cost as much as the run is long.
const isObject = (value: unknown) => typeof value === 'object' && value !== null;

export const ToPanel = z.discriminatedUnion('type', [
  kind('part', { part: z.custom<Part>(isObject) }),
  /** Completed by the parts since the last `state`. */
  kind('state', { state: z.custom<RunState>(isObject) }),
  /** Everything since the last `state` or `events`, except streamed text that the page does not follow. */
  kind('events', { events: z.array(z.custom<RunEvent>(isObject)) }),
  kind('excerpt', { excerpt: z.custom<Excerpt>(isObject) }),
  kind('setup', { setup: Setup }),
  kind('runs', { runs: z.array(PastRun) }),
  kind('catalogue', { catalogue: z.custom<Catalogue>(isObject).optional() }),
  kind('paths', { query: z.string(), paths: z.array(z.string()) }),
  kind('show', { tab: Tab }),
  /** Adds `text` to the input box, and puts the cursor there. */
  kind('compose', { text: z.string() }),
  kind('reply', { id: z.int(), done: z.boolean(), trouble: Trouble.optional() }),
]);
export type ToPanel = z.infer<typeof ToPanel>;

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
