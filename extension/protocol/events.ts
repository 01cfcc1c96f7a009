import * as z from 'zod';
import { Card } from './cards';
import { type FileChange, JobStatus, Landing, Member, Spec, Start, Tree, Work } from './jobs';
import { Message, Usage, UserMessage } from './messages';
import { Answer, Question } from './questions';
import { Preset, Settings } from './settings';

export const JOURNAL_VERSION = 1;

/** Forced team mode: how many children the lead is told to use, and for what. */
export const Forced = z.object({ count: z.int(), parts: z.array(z.string()), readOnly: z.boolean() });
export type Forced = z.infer<typeof Forced>;

/** `root-planner`: only the lead writes. `plan`: nothing writes until the user approves a plan. */
export const Mode = z.enum(['normal', 'root-planner', 'plan']);
export type Mode = z.infer<typeof Mode>;

/** A change that a read-only child asks the lead to make. */
export const Proposal = z.object({
  id: z.number(), agent: z.string(), call: z.string(),
  path: z.string(), line: z.number().optional(), current: z.string(), replacement: z.string(), reason: z.string(),
});
export type Proposal = z.infer<typeof Proposal>;

/** `paused`: the budget ran out or the disk is full. `interrupted`: its window or process went away. Any turn but an answered one can be resumed. */
export const Outcome = z.object({ is: z.enum(['answered', 'failed', 'stopped', 'paused', 'interrupted']), text: z.string() });
export type Outcome = z.infer<typeof Outcome>;

/** `review` and `lenses` are the host's own: a job's reviewer, and a council's three voices. */
export const DispatchKind = z.enum(['task', 'team', 'review', 'lenses']);
export type DispatchKind = z.infer<typeof DispatchKind>;

/** Where a command runs: on the named worker, or else on this machine, for the `reason` given. */
export const Placement = z.object({ worker: z.string().optional(), reason: z.string().optional() });
export type Placement = z.infer<typeof Placement>;

/** A conversation that an outside agent keeps. It is good only for the same `program` in the same folder. `usdBefore` is what the child had cost when it began. */
export const OutsideSession = z.object({ id: z.string(), program: z.string(), cwd: z.string(), usdBefore: z.number() });
export type OutsideSession = z.infer<typeof OutsideSession>;

/** A change that the lead is making in the checkout: to `path`, or without one, by a command. `since` and `lastLanding` tell what else happened meanwhile. */
export const LeadEdit = z.object({ before: Tree, branch: z.string(), path: z.string().optional(), since: z.number(), lastLanding: z.number() });
export type LeadEdit = z.infer<typeof LeadEdit>;

const event = <const T extends string, S extends z.ZodRawShape>(type: T, shape: S) => z.object({ type: z.literal(type), ...shape });
const agent = z.string();
const job = z.string();

/** What the journal holds. Each event is a whole step, so a run can carry on from after any of them. */
export const StoredEvent = z.discriminatedUnion('type', [
  event('run.started', { version: z.int(), run: z.string(), root: z.string() }),
  event('turn.started', { message: UserMessage, forced: Forced.optional(), mode: Mode, seat: z.string(), settings: Settings }),
  /** The user approved the lead's plan, so plan mode is over. */
  event('plan.approved', {}),
  event('preset.chosen', { preset: Preset }),
  event('turn.resumed', { settings: Settings }),
  event('turn.nudged', { message: UserMessage }),
  event('turn.ended', { outcome: Outcome }),
  event('notice', { level: z.enum(['info', 'warning', 'error']), text: z.string() }),

  event('message', { agent, message: Message }),
  /** The child begins with the first `count` of its parent's messages. */
  event('forked', { job, count: z.int() }),
  /** `origin` names the call that sent a peer's message, so that it is sent only once. */
  event('mail.sent', { agent, message: UserMessage, origin: z.string().optional() }),
  event('mail.delivered', { agent }),
  /** From here on the call has effects, so it is not run again after a crash. */
  event('call.began', { agent, call: z.string() }),
  /** Only with workers set, each time that a command starts. Without `call` it is a check: the job's own, or under the lead's id the project's. */
  event('command.placed', { agent, call: z.string().optional(), command: z.string(), ...Placement.shape }),
  event('usage', { agent, usage: Usage }),
  /** For the model, `summary` now stands for the messages before `from`. */
  event('compacted', { agent, summary: z.string(), from: z.int() }),
  event('session.opened', { agent, session: OutsideSession }),

  event('question.asked', { question: Question }),
  event('question.answered', { id: z.number(), answer: Answer }),
  event('budget.raised', {}),

  event('dispatch.planned', {
    dispatch: z.object({ id: z.number(), parent: agent, call: z.string(), context: z.string(), notes: z.array(z.string()), kind: DispatchKind }),
    jobs: z.array(z.object({ id: job, spec: Spec, after: z.array(job) })),
  }),
  event('job.moved', { job, status: JobStatus }),
  /** `branch` is the branch of the user's that the work is for. */
  event('job.based', { job, start: Start, branch: z.string() }),
  event('job.saved', { job, work: Work }),
  /** Sends a job back to its child. A `repair` counts towards the limit; the user's comment does not. */
  event('job.returned', { job, start: Start, message: UserMessage, repair: z.boolean() }),
  /** The user asked for another attempt, which also consents to landing on `branch`. */
  event('job.retried', { job, status: JobStatus, branch: z.string(), message: UserMessage.optional() }),
  /** Their results go to their parent with `by`, a call of the parent's or a wake-up. */
  event('job.collected', { jobs: z.array(job), by: z.string() }),
  event('proposal.made', { proposal: Proposal }),
  event('proposal.answered', { id: z.number(), answer: z.string() }),

  /** The members are the jobs of the dispatch. */
  event('team.created', { name: z.string(), dispatch: z.number(), concurrent: z.int() }),
  event('team.kept', { keep: z.boolean() }),
  event('team.closed', {}),
  event('member.changed', { job, member: Member }),
  /** A member starts afresh from the checkout. Its changes, landed or not, become the job `aside`. */
  event('member.freed', { job, message: UserMessage, aside: z.object({ id: job, spec: Spec, status: JobStatus, cards: z.array(z.number()) }).optional() }),
  event('cards.changed', { cards: z.array(Card) }),
  event('job.overlapped', { jobs: z.array(job), path: z.string() }),

  /** Journaled before the first file is written, so that a crash can finish it or roll it back. */
  event('write.started', { before: Tree, after: Tree, branch: z.string(), landings: z.array(Landing), undoes: z.array(z.number()) }),
  event('write.ended', { done: z.boolean() }),
  /** Journaled before the lead touches the checkout, so that what a crash cuts short can still be undone. */
  event('edit.started', { edit: LeadEdit }),
  event('edit.ended', {}),
  /** Landings that need no writing: staged, committed to `branch`, or the lead's own edits. */
  event('landed', { landings: z.array(Landing), branch: z.string().optional() }),
  /** Staged landings cut down to what is still undecided. One with no files left is gone. */
  event('stage.narrowed', { landings: z.array(Landing) }),
]);
export type StoredEvent = z.infer<typeof StoredEvent>;

/** Why an agent is quiet. */
export interface Activity {
  /** `starting`: a request is out and the model has sent nothing yet. */
  is: 'starting' | 'answering' | 'tool' | 'backoff' | 'throttled' | 'asking' | 'waiting' | 'compacting';
  detail?: string;
  /** When the watchdog, the command's deadline or the back-off ends this, in epoch milliseconds. */
  until?: number;
}

/** Shown, but never journaled. */
export type LiveEvent =
  | { type: 'delta'; agent: string; kind: 'text' | 'reasoning'; text: string }
  | { type: 'activity'; agent: string; activity?: Activity }
  /** What a command on a worker has just printed. */
  | { type: 'output'; agent: string; text: string }
  /** What a running job has changed so far, if that is known. */
  | { type: 'job.tallied'; job: string; files?: FileChange[] }
  | { type: 'armed'; forced?: Forced }
  | { type: 'mode'; mode: Mode }
  /** Cards of the repository's that this run has not worked on. */
  | { type: 'cards.seen'; cards: Card[] }
  /** The run was opened from its journal, and nothing in it is running. */
  | { type: 'run.opened' };

export type RunEvent = (StoredEvent | LiveEvent) & { at: number };

const liveTypes = new Set<string>(['delta', 'activity', 'output', 'job.tallied', 'armed', 'mode', 'cards.seen', 'run.opened'] satisfies LiveEvent['type'][]);
export const isStored = (event: StoredEvent | LiveEvent): event is StoredEvent => !liveTypes.has(event.type);
