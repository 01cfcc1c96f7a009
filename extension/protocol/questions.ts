import * as z from 'zod';
import { Spec } from './jobs';

export const Question = z.object({
  id: z.number(),
  agent: z.string(),
  kind: z.enum([
    /** The lead's own question. "Yes" comes with the user's words in `comment`. */
    'ask',
    /** Carry out the plan that the lead submitted, whose Markdown is in `detail`? "No" with a comment sends it back, and without one dismisses it. */
    'approach',
    /** Start this MCP server, or call this tool of one? */
    'mcp',
    /** Start the outside agent that a repository's seat names? */
    'agent',
    /** Let an outside agent make this call? */
    'agent-call',
    /** Fetch pages from this host? */
    'web',
    /** Start the planned fan-out, or the team? */
    'plan',
    /** Run this with no sandbox? */
    'command',
    'network',
    /** Let the lead run this outside the sandbox? */
    'outside',
    /** Change files that take effect later, outside the sandbox, or whose latest edits may be the user's? */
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
  /** For `mcp`: a yes would start a server that the repository defines, not the user. */
  fromRepository: z.boolean().optional(),
  /** For `ask`: suggested answers. */
  options: z.array(z.string()).optional(),
  /** For `plan`: the dispatch, if its jobs may be edited before they are approved. */
  dispatch: z.number().optional(),
});
export type Question = z.infer<typeof Question>;

/** A question as its asker states it. */
export type Ask = Omit<Question, 'id' | 'agent'>;

export const Answer = z.object({
  choice: z.enum(['yes', 'no', 'always']),
  /** The user's words, passed on to the agent. */
  comment: z.string().optional(),
  /** With a "yes" to a `plan`: the children as the user edited them. If they break a rule of dispatch, the command is refused and the question stays open. */
  specs: z.array(Spec.partial().required({ label: true, prompt: true })).optional(),
});
export type Answer = z.infer<typeof Answer>;

/** Questions that no flag may answer with yes. */
export const needsPerson = ({ kind, fromRepository }: Question): boolean => kind === 'outside' || kind === 'budget' || kind === 'agent' || !!fromRepository;
