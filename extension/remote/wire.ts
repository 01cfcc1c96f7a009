// What home and its workers say to each other through Redis. Each side parses everything that it reads.
import { randomBytes } from 'node:crypto';
import * as z from 'zod';
import { LONGEST_DELAY_MS } from '../protocol/settings';

export const PROTOCOL = 1;

/** Each side says this often that it is there, and counts as gone after `PRESENCE_MS` of silence. */
export const BEAT_MS = 1000;
export const PRESENCE_MS = 5000;

/** How long anything else stays in Redis once nobody renews it. */
export const EXPIRY_MS = 120_000;

/** Bytes of compressed git objects that go to a worker at once, and of changed files that come back. */
export const OBJECTS_LIMIT = 256_000_000;
export const RESULT_BYTES_LIMIT = 64_000_000;

export const INLINE_BYTES = 65_536;
export const MOST_PATHS = 200;
export const MOST_TREES = 16;

export const newId = (): string => randomBytes(12).toString('hex');

/** Only the list of workers is shared between versions, so that home can say why it does not use one. */
export const PREFIX = `fanout:${PROTOCOL}`;
export const keys = {
  workers: 'fanout:workers',
  worker: (id: string) => `fanout:worker:${id}`,
  home: (id: string) => `${PREFIX}:home:${id}`,
  parcel: (attempt: string, holds: 'objects' | 'result') => `${PREFIX}:parcel:${attempt}:${holds}`,
};
export const channelOf = (id: string): string => `${PREFIX}:to:${id}`;

/** The queue that every worker takes from, or one worker's own. */
export const queueOf = (worker?: string): string => worker ?? 'any';

const v = z.literal(PROTOCOL);
export const Id = z.string().regex(/^[0-9a-f]{24}$/);
const Tree = z.string().regex(/^([0-9a-f]{40}|[0-9a-f]{64})$/);
const Command = z.string().max(1_000_000);
const Timeout = z.number().positive().max(LONGEST_DELAY_MS);
const Text = z.string().max(100_000);
const Paths = z.array(z.string().max(4096)).max(MOST_PATHS);
export const WorkerName = z.string().regex(/^[\w.-]{1,64}$/);

export const WorkerPresence = z.object({ v: z.int(), name: WorkerName });

/** The jobs that a home still waits for, and the places whose worktrees it wants kept. */
export const HomePresence = z.object({ v, jobs: z.array(Id), places: z.array(Id) });
export type HomePresence = z.infer<typeof HomePresence>;

export const Project = z.object({ id: Id, format: z.enum(['sha1', 'sha256']), excludes: z.string().max(1_000_000) });
export type Project = z.infer<typeof Project>;

/** A BullMQ job's data. */
export const Order = z.object({
  v,
  home: Id,
  /** Commands of one place share a worktree. */
  place: Id,
  project: Project,
  /** What git shows changes against, and what the worktree holds. */
  base: Tree,
  tree: Tree,
  /** The few files by which `tree` differs from one that the worker is known to have, which saves it asking. */
  edits: z.object({ since: Tree, files: z.base64().max(2 * INLINE_BYTES) }).optional(),
  /** It needs what the place's earlier commands left on this worker, and is not run without. */
  resumes: z.boolean().optional(),
  /** The worktree's path at home, which the command may name. */
  root: z.string().min(1).max(4096),
  command: Command,
  /** Only a `change` brings files back. A `look` is proven to only read, a `remake` is run for the ignored files that it leaves, and a `check` is its place's last command. */
  kind: z.enum(['change', 'read-only', 'look', 'remake', 'check']),
  network: z.boolean(),
  timeoutMs: Timeout,
  setup: z.object({ command: Command, network: z.boolean(), timeoutMs: Timeout }).optional(),
});
export type Order = z.infer<typeof Order>;

export const Ending = z.object({
  is: z.literal('ended'),
  /** Absent if it timed out. */
  code: z.int().min(0).max(2 ** 32).optional(),
  output: Text,
  /** It ran in the worktree of the place's earlier commands. */
  resumed: z.boolean(),
  /** The ignored paths that `setup` made, and those that commands have, with `/tmp` if that holds anything. */
  installed: Paths,
  kept: Paths,
  result: z.object({ tree: Tree, bytes: z.int().min(0).max(RESULT_BYTES_LIMIT) }).optional(),
});
export type Ending = z.infer<typeof Ending>;

const Report = z.discriminatedUnion('is', [
  z.object({ is: z.literal('taken'), worker: Id, name: WorkerName }),
  z.object({ is: z.literal('wants'), has: z.array(Tree).max(MOST_TREES) }),
  z.object({ is: z.literal('vacated') }),
  z.object({ is: z.literal('started') }),
  z.object({ is: z.literal('output'), text: Text }),
  z.object({ is: z.literal('setup-failed'), output: Text }),
  z.object({ is: z.literal('declined'), reason: Text }),
  Ending,
]);
export type Report = z.infer<typeof Report>;

/** A job that is delivered again has a new attempt. */
export const ToHome = z.object({ v, job: Id, attempt: Id, report: Report });
export type ToHome = z.infer<typeof ToHome>;

const Reply = z.discriminatedUnion('is', [z.object({ is: z.literal('objects'), bytes: z.int().min(32).max(OBJECTS_LIMIT) }), z.object({ is: z.literal('cancel') })]);
export type Reply = z.infer<typeof Reply>;

export const ToWorker = z.object({ v, attempt: Id, reply: Reply });

/** Undefined unless the text is JSON of that shape. */
export function decode<T>(schema: z.ZodType<T>, text: string | null | undefined): T | undefined {
  try {
    return schema.safeParse(JSON.parse(text ?? '')).data;
  } catch {
    return undefined;
  }
}
