// What the panel's webview may send. The extension host checks it with zod's small edition, as the full one is slow to load.
import * as z from 'zod/mini';
import type { Command } from './commands';
import { type Step, stepTitles } from './panel';

const kind = <const T extends string, S extends z.core.$ZodLooseShape>(type: T, shape: S) => z.object({ type: z.literal(type), ...shape });
const text = (most: number) => z.string().check(z.maxLength(most));
const from = (least: number) => z.int().check(z.minimum(least));

export const PanelRequest = z.discriminatedUnion('type', [
  /** The engine checks every command before a session sees it. */
  kind('send', { command: z.custom<Command>() }),
  /** One file, one agent's changes, or the whole run's. */
  kind('diff', { agent: z.optional(z.string()), path: z.optional(z.string()) }),
  kind('merge', { job: z.string() }),
  /** A file that `agent` named. The host decides whether it may be opened, and in which tree. */
  kind('file', { agent: z.string(), path: text(4096), line: z.optional(from(1)) }),
  kind('terminal', { job: z.string() }),
  kind('copy', { text: z.string() }),
  /** Completions for an `@` mention. */
  kind('paths', { query: text(200) }),
  kind('runs', {}),
  /** The repository's shared board, which is read only once someone looks. */
  kind('cards', {}),
  kind('step', { step: z.enum(Object.keys(stepTitles) as Step[]) }),
]);
export type PanelRequest = z.infer<typeof PanelRequest>;

/** The agents whose streamed text is on screen: word by word, or only its whole sentences. */
export const Following = z.object({ words: z.array(z.string()), sentences: z.array(z.string()) });
export type Following = z.infer<typeof Following>;

export const FromPanel = z.discriminatedUnion('type', [
  /** The page has loaded and holds no state. */
  kind('ready', {}),
  kind('request', { id: z.int(), request: PanelRequest }),
  /** Replaces the last one. A page that has just loaded follows nobody. */
  kind('follow', { following: Following }),
  /** Asks for an agent's messages from index `from` up to `to`. */
  kind('fetch', { agent: z.string(), from: from(0), to: from(0) }),
]);
export type FromPanel = z.infer<typeof FromPanel>;
