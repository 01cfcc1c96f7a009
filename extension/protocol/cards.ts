import * as z from 'zod';

/** A job on the repository's shared board. Cards outlive runs; team members work through them. */
export const Card = z.object({
  id: z.int(),
  subject: z.string(),
  description: z.string(),
  /** `landing`: its owner has marked it completed, and the changes are on their way through the merge queue. */
  status: z.enum(['pending', 'claimed', 'in_progress', 'landing', 'completed', 'failed', 'cancelled']),
  /** A member's name, or `lead`. */
  owner: z.string().optional(),
  blockedBy: z.array(z.int()),
  /** The run that made it or last worked on it. */
  run: z.string().optional(),
  /** The call that made it, so that it is made only once. */
  origin: z.string().optional(),
  /** The beads record that it was imported from, whole, so that exporting keeps its id and unknown fields. */
  bead: z.record(z.string(), z.unknown()).optional(),
});
export type Card = z.infer<typeof Card>;

export type Cards = Record<number, Card>;
