import type { RunEvent } from '../protocol/events';
import type { Following } from '../protocol/from-panel';
import type { Agent } from '../protocol/state';

type Delta = Extract<RunEvent, { type: 'delta' }>;

/** A line's end or a sentence's, perhaps behind closing marks of Markdown. */
const SENTENCE_END = /\n|[.!?][*`]*\s/;
/** How much earlier text can be part of such an end. */
const EDGE = 4;

/** What agents have streamed that one page does not have. It is kept back until the page would show it. */
export class UnsentDrafts {
  private words = new Set<string>();
  private sentences = new Set<string>();
  /** By agent. `edge` is how its text ends, sent or not. */
  private readonly unsent = new Map<string, Agent['draft'] & { edge: string }>();
  /** Since when the page has had something of an agent's to show. */
  private readonly due = new Map<string, number>();

  get hasDue(): boolean {
    return this.due.size > 0;
  }

  follow({ words, sentences }: Following, at: number): void {
    const added = [...words.filter((agent) => !this.words.has(agent)), ...sentences.filter((agent) => !this.sentences.has(agent))];
    for (const agent of added) if (this.unsent.has(agent)) this.release(agent, at);
    [this.words, this.sentences] = [new Set(words), new Set(sentences)];
  }

  add({ agent, kind, text, at }: Delta): void {
    const unsent = this.unsent.get(agent) ?? { text: '', reasoning: '', edge: '' };
    this.unsent.set(agent, unsent);
    unsent[kind] += text;
    if (this.words.has(agent)) this.release(agent, at);
    if (kind !== 'text') return;
    if (this.sentences.has(agent) && SENTENCE_END.test(unsent.edge + text)) this.release(agent, at);
    unsent.edge = /[.!?][*`]*$/.exec(unsent.edge + text.slice(-EDGE))?.[0] ?? '';
  }

  /** The agent's draft has been cleared. */
  forget(agent: string): void {
    this.unsent.delete(agent);
    this.due.delete(agent);
  }

  /** The page has every draft as it stands. */
  forgetAll(): void {
    this.unsent.clear();
    this.due.clear();
  }

  /** What is due, as one event for each agent and kind. */
  take(): Delta[] {
    const deltas: Delta[] = [];
    for (const [agent, at] of this.due) {
      const unsent = this.unsent.get(agent);
      for (const kind of ['reasoning', 'text'] as const) {
        if (!unsent?.[kind]) continue;
        deltas.push({ type: 'delta', agent, kind, text: unsent[kind], at });
        unsent[kind] = '';
      }
    }
    this.due.clear();
    return deltas;
  }

  private release(agent: string, at: number): void {
    if (!this.due.has(agent)) this.due.set(agent, at);
  }
}
