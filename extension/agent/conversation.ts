import { ModelError, type ModelRequest } from '../models/model';
import { estimateTokens } from '../models/tokens';
import type { AssistantMessage, Message } from '../protocol/messages';
import { Problem } from '../protocol/problem';
import { callsOf, fromHost, textOf } from '../protocol/speech';
import { clip } from '../tools/bounds';
import { definitionOf } from './calls';
import type { Harness } from './harness';
import { historyOf, plainText } from './history';
import { prompt } from './prompts';

/** Shares of the context window: when to compact, and how much of the latest messages to keep as they are. */
const FULL = 0.8;
const KEPT = 0.2;
const OVERFLOW_TRIES = 3;
const IMAGE_TOKENS = 1600;

const sizes = new WeakMap<Message, number>();

function sizeOf(message: Message): number {
  let size = sizes.get(message);
  if (size === undefined) sizes.set(message, (size = estimateTokens(plainText(message)) + (message.role === 'tool' && message.image ? IMAGE_TOKENS : 4)));
  return size;
}

const total = (messages: Message[]) => messages.reduce((sum, message) => sum + sizeOf(message), 0);
const isOverflow = (error: unknown) => error instanceof ModelError && error.kind === 'overflow';

/** Gets an agent's next reply, keeping what is sent within the context window. */
export class Conversation {
  /** How many more tokens the model counted in the last request than we had estimated. */
  private correction = 0;

  constructor(private readonly harness: Harness) {}

  async next({ textOnly }: { textOnly: boolean }): Promise<AssistantMessage> {
    const { harness } = this;
    let { request, estimate } = this.compose(textOnly);
    if (estimate + this.correction > harness.window() * FULL && (await this.compact())) ({ request, estimate } = this.compose(textOnly));
    for (let tries = 1; ; tries++) {
      try {
        const { message, inputTokens } = await harness.request(request, estimate + this.correction);
        this.correction = Math.max(0, (inputTokens ?? 0) - estimate);
        return this.withUniqueIds(message);
      } catch (error) {
        if (!isOverflow(error)) throw error;
        harness.window(estimate + this.correction);
        if (tries > OVERFLOW_TRIES || !(await this.compact(tries > 1))) {
          throw new Problem('failed', `The conversation does not fit the model's context window, and cannot be shortened further. ${(error as Error).message}`);
        }
        ({ request, estimate } = this.compose(textOnly));
      }
    }
  }

  private compose(textOnly: boolean): { request: ModelRequest; estimate: number } {
    const { harness } = this;
    const postscript = harness.postscript();
    const messages = [...historyOf(harness.agent), ...(postscript ? [fromHost(postscript, 'snapshot')] : [])];
    const request = { system: harness.system(), messages, tools: harness.tools().map(definitionOf), textOnly, temperature: harness.temperature };
    return { request, estimate: estimateTokens(request.system + JSON.stringify(request.tools)) + total(request.messages) };
  }

  /** Replaces older messages with the model's notes on them, never parting a call from its result. False if there are none to replace. */
  private async compact(everything = false): Promise<boolean> {
    const { harness } = this;
    const { id, messages, compaction } = harness.agent;
    const start = compaction?.from ?? 0;
    const firstReply = messages.findIndex(({ role }, index) => index >= start && role === 'assistant');
    if (firstReply < 0) return false;
    let from = messages.length;
    for (let index = from - 1, kept = 0; !everything && index > firstReply; index--) {
      const message = messages[index] as Message;
      if ((kept += sizeOf(message)) > harness.window() * KEPT) break;
      if (message.role !== 'tool') from = index;
    }
    const older = messages.slice(start, from).map((message) => `[${message.role}] ${clip(plainText(message), 6000)}`);
    const notes = await this.summarise([compaction?.summary ?? '', ...older].join('\n\n'));
    harness.emit({ type: 'compacted', agent: id, from, summary: prompt('summary', { ...harness.keep(), notes }) });
    this.correction = 0;
    return true;
  }

  private async summarise(transcript: string): Promise<string> {
    const { harness } = this;
    const notesLimit = Math.min(12_000, Math.ceil(harness.window() / 2));
    for (let room = Math.ceil(harness.window() * 1.5), tries = 0; tries < OVERFLOW_TRIES; room = Math.ceil(room / 2), tries++) {
      const messages = [fromHost(clip(transcript, room))];
      try {
        const { message } = await harness.request({ system: prompt('summarise'), messages, tools: [] }, total(messages), true);
        if (textOf(message)) return clip(textOf(message), notesLimit);
        break;
      } catch (error) {
        if (!isOverflow(error)) throw error;
      }
    }
    return clip(transcript, notesLimit);
  }

  /** Some servers leave call ids out, or number them afresh in each reply. */
  private withUniqueIds(reply: AssistantMessage): AssistantMessage {
    const { messages } = this.harness.agent;
    const used = new Set(['', ...messages.flatMap((message) => (message.role === 'assistant' ? callsOf(message).map(({ id }) => id) : []))]);
    const parts = reply.parts.map((part, index) => {
      if (part.type !== 'call') return part;
      const id = used.has(part.id) ? `${part.id || 'call'}_${messages.length}_${index}` : part.id;
      used.add(id);
      return { ...part, id };
    });
    return { ...reply, parts };
  }
}
