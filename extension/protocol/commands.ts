import * as z from 'zod';
import { Answer } from './questions';

const command = <const T extends string, S extends z.ZodRawShape>(type: T, shape: S) => z.object({ type: z.literal(type), ...shape });
const job = z.string();
/** Without it, the command covers all files. */
const paths = z.array(z.string()).optional();

/** Everything that a front end can ask of a session. */
export const Command = z.discriminatedUnion('type', [
  /** A message to the lead, queued if it is working. */
  command('say', { text: z.string() }),
  /** The team argument: status, on, off, or flags and a brief. */
  command('team', { argument: z.string() }),
  command('arm', { count: z.int().min(1).optional() }),
  command('disarm', {}),
  command('answer', { id: z.number(), answer: Answer }),
  /** Stops one job, or everything. */
  command('stop', { job: job.optional() }),
  command('newRun', {}),
  /** Shows a stored run (default: the latest) without starting anything. */
  command('open', { run: z.string().optional() }),
  /** Carries on an interrupted, stopped or paused run (default: the one that is open, else the latest). */
  command('resume', { run: z.string().optional() }),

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
