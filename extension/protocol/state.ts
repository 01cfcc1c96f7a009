import { type Activity, type Forced, LEAD, type Outcome } from './events';
import type { JobStatus, Landing, Spec, Start, Work } from './jobs';
import { type Message, noUsage, type Usage, type UserMessage } from './messages';
import type { Question } from './questions';
import type { Settings } from './settings';

export interface Agent {
  id: string;
  messages: Message[];
  /** Delivered before the agent's next request. */
  inbox: UserMessage[];
  /** Calls that have had effects and have no result yet. */
  begun: string[];
  compaction?: { summary: string; from: number };
  usage: Usage;
  activity?: Activity;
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
  repairs: number;
  /** Where in the child's messages its current attempt begins. */
  attemptFrom: number;
  overlaps: { path: string; job: string }[];
  replacedBy?: string;
  startedAt?: number;
  endedAt?: number;
}

export interface Dispatch {
  id: number;
  parent: string;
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
  settings: Settings;
  /** Where among the lead's messages the user's latest one is. */
  from: number;
  nudged: boolean;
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
  writing?: { before: string; after: string; landings: Landing[]; undoes: number[] };
  /** The highest ids given out so far. */
  last: { question: number; landing: number };
  usage: Usage;
}

export const newAgent = (id: string): Agent => ({ id, messages: [], inbox: [], begun: [], usage: noUsage(), draft: { text: '', reasoning: '' } });

export const emptyState = (): RunState => ({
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

export const canResume = ({ turn }: RunState): boolean => !!turn && !['running', 'answered'].includes(turn.status.is);

export const nameOf = (state: RunState, agent: string): string => state.jobs[agent]?.spec.label ?? agent;
