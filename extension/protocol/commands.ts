import * as z from 'zod';
import { Mode } from './events';
import { Answer } from './questions';
import { Preset } from './settings';

const command = <const T extends string, S extends z.ZodRawShape>(type: T, shape: S) => z.object({ type: z.literal(type), ...shape });
const job = z.string();
/** Without it, the command covers all files. */
const paths = z.array(z.string()).optional();

const cardFields = { description: z.string().optional(), owner: z.string().optional(), blockedBy: z.array(z.number()).optional() };

/** Everything that a front end can ask of a session. */
export const Command = z.discriminatedUnion('type', [
  /** A message to the lead, queued if it is working. */
  command('say', { text: z.string() }),
  /** The team argument: status, on, off, or flags and a brief. */
  command('team', { argument: z.string() }),
  command('arm', { count: z.int().min(1).optional() }),
  command('disarm', {}),
  /** For the next message. Like arming, it is held in memory only. */
  command('mode', { mode: Mode }),
  /** For the next dispatch of this run. */
  command('preset', { preset: Preset }),
  /** From the user to a child that is running, waiting or idle. */
  command('message', { job, text: z.string().min(1) }),
  command('answer', { id: z.number(), answer: Answer }),
  /** Stops one job, or everything. */
  command('stop', { job: job.optional() }),
  command('newRun', {}),
  /** Shows a stored run (default: the latest) without starting anything. */
  command('open', { run: z.string().optional() }),
  /** Carries on an interrupted, stopped or paused run (default: the one that is open, else the latest). */
  command('resume', { run: z.string().optional() }),

  /** Starts a declared team, and gives its lead the brief. */
  command('startTeam', { name: z.string(), brief: z.string() }),
  /** A kept team stays, idle, after its jobs have ended. */
  command('keepTeam', { keep: z.boolean() }),
  command('closeTeam', {}),
  /** `owner` is a member's name; an empty one releases the card. */
  command('addCard', { subject: z.string(), ...cardFields }),
  command('editCard', { id: z.number(), subject: z.string().optional(), ...cardFields }),
  command('cancelCard', { id: z.number() }),

  /** For a held, failed or stopped job. */
  command('retry', { job }),
  command('discard', { job }),
  /** For staged work; `job` may be the lead. Without `job`, everything staged. */
  command('accept', { job: job.optional(), paths }),
  command('reject', { job: job.optional(), paths }),
  command('comment', { job, text: z.string().min(1) }),
  /** `job` may be the lead. Without `job`, takes back the last landing, or with `all` the whole run's. */
  command('undo', { job: job.optional(), all: z.boolean().optional() }),
]);
export type Command = z.infer<typeof Command>;
