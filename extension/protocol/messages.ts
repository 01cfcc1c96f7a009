import * as z from 'zod';

/** What a provider needs back with a part: thinking signatures, encrypted reasoning. */
const meta = z.record(z.string(), z.record(z.string(), z.unknown())).optional();

export const Call = z.object({
  type: z.literal('call'),
  id: z.string(),
  name: z.string(),
  /** The arguments as the model wrote them, which may not be valid JSON. */
  input: z.string(),
  meta,
});
export type Call = z.infer<typeof Call>;

export const Part = z.discriminatedUnion('type', [z.object({ type: z.enum(['text', 'reasoning']), text: z.string(), meta }), Call]);
export type Part = z.infer<typeof Part>;

export const UserMessage = z.object({
  role: z.literal('user'),
  from: z.enum(['user', 'parent', 'peer', 'host']),
  text: z.string(),
  /** What the person or peer wrote, where `text` wraps it in a directive or an envelope. */
  typed: z.string().optional(),
  /** The name of the peer that sent it. */
  sender: z.string().optional(),
  /** Marks the host's prompts that must be recognised later. `wake` needs an answer; `snapshot` is sent last in one request only, and is never stored. */
  cue: z.enum(['cut-off', 'empty', 'last-turn', 'repeating', 'wake', 'deep-work', 'snapshot']).optional(),
});
export type UserMessage = z.infer<typeof UserMessage>;

export const AssistantMessage = z.object({
  role: z.literal('assistant'),
  parts: z.array(Part),
  finish: z.enum(['stop', 'length', 'refusal']),
});
export type AssistantMessage = z.infer<typeof AssistantMessage>;

export const ToolMessage = z.object({
  role: z.literal('tool'),
  call: z.string(),
  name: z.string(),
  text: z.string(),
  failed: z.boolean(),
  /** The call only passed time, or looked in on others who are still at work, so repeating it is no loop. */
  waiting: z.boolean().optional(),
  image: z.object({ mediaType: z.string(), base64: z.string() }).optional(),
});
export type ToolMessage = z.infer<typeof ToolMessage>;

export const Message = z.discriminatedUnion('role', [UserMessage, AssistantMessage, ToolMessage]);
export type Message = z.infer<typeof Message>;

export const Usage = z.object({
  requests: z.number(),
  /** All input tokens, cached ones included. */
  input: z.number(),
  output: z.number(),
  cacheRead: z.number(),
  cacheWrite: z.number(),
  usd: z.number(),
  /** Some of the tokens were estimated by us, because the model reported none. */
  estimated: z.boolean(),
  /** Some of the tokens have no known price, so `usd` leaves them out. */
  unpriced: z.boolean(),
});
export type Usage = z.infer<typeof Usage>;
