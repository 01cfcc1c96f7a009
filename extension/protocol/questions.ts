import * as z from 'zod';

export const Question = z.object({
  id: z.number(),
  agent: z.string(),
  kind: z.enum([
    /** Start the planned fan-out? */
    'plan',
    /** Run this with no sandbox? */
    'command',
    'network',
    /** Let the lead run this outside the sandbox? */
    'outside',
    /** Write files that take effect later, outside the sandbox? */
    'sensitive',
    /** Land although the project's check also fails without the jobs? */
    'red-base',
    /** Raise the budget? */
    'budget',
    /** The lead is about to be told to delegate. "No" cancels that; silence is "yes". */
    'nudge',
  ]),
  title: z.string(),
  /** Shown as preformatted text: a command, paths, a check's output. */
  detail: z.string(),
  /** When present, `always` is offered, and allows these for the repository from then on. */
  remember: z.array(z.string()).optional(),
});
export type Question = z.infer<typeof Question>;

/** A question as its asker states it. */
export type Ask = Omit<Question, 'id' | 'agent'>;

export const Answer = z.object({
  choice: z.enum(['yes', 'no', 'always']),
  /** The user's words on a "no", passed on to the agent. */
  comment: z.string().optional(),
});
export type Answer = z.infer<typeof Answer>;

/** Questions that no flag may answer with yes. */
export const needsPerson = (question: Question): boolean => question.kind === 'outside' || question.kind === 'budget';
