import * as z from 'zod';

/** The id of a git tree in the shadow repository. */
export const Tree = z.string().regex(/^[0-9a-f]{40,64}$/);

export const Spec = z.object({
  label: z.string(),
  description: z.string(),
  prompt: z.string(),
  seat: z.string(),
  readOnly: z.boolean(),
  /** Globs that the child may change. Empty means any file. */
  files: z.array(z.string()),
  dependsOn: z.array(z.string()),
  verify: z.string().optional(),
  budgetTokens: z.number().optional(),
  /** A reviewer reads its diff before it lands. */
  review: z.boolean().optional(),
  /** Its child starts with its parent's conversation. */
  fork: z.boolean().optional(),
  /** `<provider>/<id>`, as the preset or the user chose it. Absent means the lead's. */
  model: z.string().optional(),
});
export type Spec = z.infer<typeof Spec>;

export const FileChange = z.object({
  path: z.string(),
  change: z.enum(['added', 'modified', 'deleted']),
  /** Lines; both are zero for a binary file. */
  added: z.number(),
  removed: z.number(),
});
export type FileChange = z.infer<typeof FileChange>;

/** What a child's worktree holds when it starts or restarts. */
export const Start = z.object({
  /** The snapshot that its changes are measured from. */
  base: Tree,
  /** `base` itself, or for a repair its earlier changes merged onto `base`. */
  tree: Tree,
  /** Paths in `tree` that hold a conflict. */
  conflicts: z.array(z.string()),
});
export type Start = z.infer<typeof Start>;

/** A child's saved changes. They never hold conflict markers of ours. */
export const Work = z.object({
  base: Tree,
  tree: Tree,
  files: z.array(FileChange),
  /** Paths that the child wrote and git ignores, which therefore cannot land. */
  ignored: z.array(z.string()),
});
export type Work = z.infer<typeof Work>;

/**
 * The evidence that a job landed on. `passed`: the project's check. `own`: only the job's check, as the
 * project has none. `red-base`: the project's check fails with and without it. `unverified`: no check at all.
 */
export const Verdict = z.enum(['passed', 'own', 'red-base', 'unverified']);
export type Verdict = z.infer<typeof Verdict>;

export const HoldReason = z.enum(['conflict', 'check', 'scope', 'branch', 'consent', 'obstacle', 'review']);
export type HoldReason = z.infer<typeof HoldReason>;

const is = <const T extends string>(name: T) => z.object({ is: z.literal(name) });

export const JobStatus = z.discriminatedUnion('is', [
  /** Awaits the user's approval of its dispatch. */
  is('planned'),
  /** Awaits its dependencies. */
  is('blocked'),
  /** Awaits a free slot. */
  is('queued'),
  is('running'),
  /** A team member with nothing to do. It costs nothing, and mail or a ready card wakes it. */
  is('idle'),
  is('merging').extend({ step: z.enum(['waiting', 'checking']) }),
  /** Merged and checked under `landing: review`; awaits the user. */
  is('staged').extend({ verdict: Verdict }),
  is('held').extend({ reason: HoldReason, cause: z.string(), evidence: z.string().optional() }),
  is('landed').extend({ verdict: Verdict, branch: z.string().optional() }),
  /** Answered, with no changes. */
  is('answered'),
  is('failed').extend({ cause: z.string(), watchdog: z.boolean().optional(), reroute: z.boolean().optional() }),
  /** `withRun`: it stopped because the whole run did, and resuming the run restarts it. */
  is('stopped').extend({ withRun: z.boolean() }),
  /** The user turned down its plan or its work. */
  is('discarded'),
  is('undone'),
]);
export type JobStatus = z.infer<typeof JobStatus>;

/** What is particular to a job that is a standing member of a team. */
export const Member = z.object({
  /** Cards that it has marked completed, and that count as such once its changes have landed. */
  delivers: z.array(z.number()),
  /** Cards that it has been woken for or has handled, and is not woken for again. */
  told: z.array(z.number()),
  /** Its changes belong to a card that failed or went to someone else, and are to be set aside. */
  abandons: z.number().optional(),
  /** `approved`, like a closing team, makes it land what it has and end. */
  shutdown: z.enum(['requested', 'approved']).optional(),
});
export type Member = z.infer<typeof Member>;

/** One job's changes, or one edit of the lead's, as they were merged into their destination. */
export const Landing = z.object({
  id: z.number(),
  agent: z.string(),
  to: z.enum(['checkout', 'stage', 'branch']),
  before: Tree,
  after: Tree,
  files: z.array(FileChange),
  verdict: Verdict,
  /** These files changed while a command of the lead's ran, which the user may have done. Undo asks first. */
  unsure: z.boolean().optional(),
  /** The lead's edit was cut short, and `after` was taken only when the run was next used. Undo asks first. */
  cutShort: z.boolean().optional(),
});
export type Landing = z.infer<typeof Landing>;
