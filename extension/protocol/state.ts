import { isSettled } from './card-state';
import type { Card } from './cards';
import type { Activity, DispatchKind, Forced, LeadEdit, Mode, Outcome, OutsideSession, Placement, Proposal } from './events';
import type { FileChange, JobStatus, Landing, Member, Spec, Start, Work } from './jobs';
import type { Message, Usage, UserMessage } from './messages';
import type { Question } from './questions';
import type { Preset, Settings } from './settings';
import type { Span } from './timeline';
import { noUsage } from './usage';

/** The id of the lead. A child has the id of its job. */
export const LEAD = 'lead';

export interface Agent {
  id: string;
  messages: Message[];
  /** Delivered before the agent's next request. */
  inbox: UserMessage[];
  /** Calls that have had effects and have no result yet. */
  begun: string[];
  compaction?: { summary: string; from: number };
  session?: OutsideSession;
  usage: Usage;
  activity?: Activity;
  /** Where its commands ran, by call. Absent without workers. */
  placements?: Record<string, Placement>;
  /** The last line of the command that is running on a worker. */
  printed?: string;
  spans: Span[];
  /** The reply that is streaming. */
  draft: { text: string; reasoning: string };
}

export interface Job {
  id: string;
  dispatch: number;
  parent: string;
  /** 1 for a child of the lead. */
  depth: number;
  spec: Spec;
  /** Ids of the jobs named in `spec.dependsOn`. */
  after: string[];
  status: JobStatus;
  /** The user has consented to its starting. */
  approved?: boolean;
  start?: Start;
  branch?: string;
  work?: Work;
  /** While its child works, what it has changed so far. */
  tally?: FileChange[];
  repairs: number;
  /** How often the user has asked for another attempt. */
  retries: number;
  /** Where in the child's messages its own begin, after those that it was forked with, and where its current attempt does. */
  ownFrom: number;
  attemptFrom: number;
  member?: Member;
  /** For a member's changes that have become a job of their own: whose they were, and for which cards. */
  delivery?: { member: string; cards: number[] };
  /** What took its result to its parent. */
  collectedBy?: string;
  overlaps: { path: string; job: string }[];
  /** Where its own check and the project's last ran. Absent without workers. */
  checked?: { own?: Placement; project?: Placement };
  replacedBy?: string;
  startedAt?: number;
  endedAt?: number;
}

export interface Dispatch {
  id: number;
  parent: string;
  kind: DispatchKind;
  /** The `task` call that made it. */
  call: string;
  context: string;
  /** What was repaired in the call. */
  notes: string[];
  jobs: string[];
}

export interface Turn {
  status: { is: 'running' } | Outcome;
  forced?: Forced;
  mode: Mode;
  /** The seat that leads. */
  seat: string;
  settings: Settings;
  /** Where among the lead's messages the user's latest one is. */
  from: number;
  nudged: boolean;
  /** The user approved a submitted plan, which is consent to the children that it takes. */
  planApproved?: boolean;
  usage: Usage;
  /** How many times over the budget may be spent. */
  allowance: number;
  startedAt: number;
  endedAt?: number;
}

export interface Notice {
  level: 'info' | 'warning' | 'error';
  text: string;
  /** How many of the lead's messages come before it. */
  position: number;
}

/** Plain data, so that it can be posted to the webview. */
export interface RunState {
  /** Absent until the first message. */
  run?: string;
  armed?: Forced;
  mode: Mode;
  /** Chosen during this run, in place of the setting. */
  preset?: Preset;
  /** The standing team. `members` are ids of jobs. */
  team?: { name: string; members: string[]; concurrent: number; keep: boolean };
  /** The repository's shared board, as far as this run has seen it. */
  cards: Record<number, Card>;
  /** With `answer` once the lead has given one. */
  proposals: (Proposal & { answer?: string })[];
  /** Messages between agents, oldest first. `gist` is how one begins. */
  mail: { origin: string; from: string; to: string; gist: string }[];
  turn?: Turn;
  agents: Record<string, Agent>;
  /** In the order in which they were planned. */
  jobs: Record<string, Job>;
  dispatches: Dispatch[];
  /** Unanswered, oldest first. */
  questions: Question[];
  notices: Notice[];
  /** In force, oldest first. `turn` is the `from` of the turn in which it landed. */
  landings: (Landing & { turn: number })[];
  /** A write to the checkout that has started and not ended. */
  writing?: { before: string; after: string; branch: string; landings: Landing[]; undoes: number[] };
  /** An edit of the lead's that has started and is not yet among the landings. */
  editing?: LeadEdit;
  /** The highest ids given out so far. */
  last: { question: number; landing: number };
  usage: Usage;
}

export const newAgent = (id: string): Agent => ({ id, messages: [], inbox: [], begun: [], spans: [], usage: noUsage(), draft: { text: '', reasoning: '' } });

export const emptyState = (): RunState => ({
  mode: 'normal',
  cards: {},
  proposals: [],
  mail: [],
  agents: { [LEAD]: newAgent(LEAD) },
  jobs: {},
  dispatches: [],
  questions: [],
  notices: [],
  landings: [],
  last: { question: 0, landing: 0 },
  usage: noUsage(),
});

export function agentOf(state: RunState, id: string): Agent {
  const agent = state.agents[id];
  if (!agent) throw new Error(`No agent has the id ${id}.`);
  return agent;
}

export function jobOf(state: RunState, id: string): Job {
  const job = state.jobs[id];
  if (!job) throw new Error(`No job has the id ${id}.`);
  return job;
}

/** The jobs that no later job has replaced. */
export const currentJobs = (state: RunState): Job[] => Object.values(state.jobs).filter((job) => !job.replacedBy);

/** The host has more to do for it without being asked. */
export const isLive = ({ status }: Job): boolean => ['planned', 'blocked', 'queued', 'running', 'merging'].includes(status.is);

/** What it has changed: so far while its child works, and otherwise as saved. */
export const changedFiles = ({ tally, work }: Job): FileChange[] => tally ?? work?.files ?? [];

/** It has mail that it must answer. The host's mere notices never reopen an agent that has finished. */
export const isAddressed = ({ inbox }: Agent): boolean => inbox.some(({ from, cue }) => from !== 'host' || cue === 'wake');

export const hasSucceeded = ({ status }: Job): boolean => ['landed', 'staged', 'answered'].includes(status.is);

/** A dependency that did not succeed gives way to the job that replaced it. */
export function dependenciesOf(state: RunState, job: Job): Job[] {
  const latest = (id: string): Job => {
    const found = jobOf(state, id);
    return found.replacedBy && !hasSucceeded(found) ? latest(found.replacedBy) : found;
  };
  return job.after.map(latest);
}

/** It has changes that are saved, and that nobody has taken or turned down. */
export const hasUnlandedWork = ({ status, work }: Job): boolean => !!work?.files.length && !['landed', 'discarded', 'undone'].includes(status.is);

/** The lead answered, every job succeeded or was replaced by one that did, and the run's cards are all settled. */
export function runSucceeded(state: RunState): boolean {
  const isReplaced = (job?: Job): boolean => !!job && (!!job.replacedBy || isReplaced(state.jobs[job.parent]));
  const isDeclined = ({ status, approved }: Job) => status.is === 'discarded' && !approved;
  // A member that failed at a card is made good when somebody else completes it.
  const isJudgedByCards = ({ status, member }: Job) => status.is === 'idle' || (status.is === 'failed' && !!member?.told.length);
  return state.turn?.status.is === 'answered' &&
    Object.values(state.jobs).every((job) => hasSucceeded(job) || isReplaced(job) || isDeclined(job) || isJudgedByCards(job)) &&
    Object.values(state.cards).every((card) => card.run !== state.run || isSettled(card));
}

export const nextJobId = (state: RunState, ahead = 0): string => `j${Object.keys(state.jobs).length + 1 + ahead}`;

export const canResume = ({ turn }: RunState): boolean => !!turn && !['running', 'answered'].includes(turn.status.is);

/** The lead has stopped before something that is the user's to decide. Their next message carries on. */
export const atCheckpoint = ({ turn }: RunState): boolean => turn?.status.is === 'answered' && isCheckpoint(turn.status.text);

export const isCheckpoint = (answer: string): boolean => /^#+ *CHECKPOINT REACHED/m.test(answer);

export const nameOf = (state: RunState, agent: string): string => state.jobs[agent]?.spec.label ?? agent;
