import type { SessionUpdate, ToolCallUpdate } from '@agentclientprotocol/sdk';
import { prompt } from '../agent/prompts';
import type { AssistantMessage, Call, Message } from '../protocol/messages';
import { callsOf } from '../protocol/speech';
import { callText } from '../protocol/wording';
import { clip } from '../tools/bounds';
import { RESULT_LIMIT } from '../tools/tool';
import { callOf, outputOf, updated } from './calls';
import type { OutsideHarness } from './harness';

const BOXES = { pending: '[ ]', in_progress: '[~]', completed: '[x]' };

/** A secret arrives in pieces, and can be masked only once its word has ended. */
const OPEN_WORD = /(?<![!-~])[!-~]*$/;

interface Tracked {
  reported: ToolCallUpdate;
  /** Present once it is in the transcript. */
  written?: { call: Call; done(): void };
  ended?: boolean;
}

export interface Listener {
  /** Whether it may take another step. If not, nothing more is to be sent here. */
  mayCall(): boolean;
  called(call: ToolCallUpdate): void;
}

/** Writes one turn of an outside agent into the transcript: a reply for each call, with what was said before it, and then its result. */
export class Scribe {
  private parts: { type: 'text' | 'reasoning'; text: string }[] = [];
  /** The end of the last part, which has yet to be shown. */
  private unshown = '';
  private messageId?: string | null;
  private readonly calls = new Map<string, Tracked>();

  constructor(private readonly harness: OutsideHarness, private readonly listener: Listener) {}

  /** What it has said since its last call. */
  get said(): string {
    return this.harness.program.redact(this.parts.map(({ type, text }) => (type === 'text' ? text : '')).join('')).trim();
  }

  take(update: SessionUpdate): void {
    switch (update.sessionUpdate) {
      case 'agent_message_chunk':
      case 'agent_thought_chunk': {
        const type = update.sessionUpdate === 'agent_message_chunk' ? 'text' : 'reasoning';
        const gap = update.messageId && update.messageId !== this.messageId && this.parts.at(-1)?.type === type ? '\n\n' : '';
        this.messageId = update.messageId;
        return this.say(type, gap + (update.content.type === 'text' ? update.content.text : `[${update.content.type}]`));
      }
      case 'plan':
        return this.say('reasoning', `\n\nPlan:\n${update.entries.map(({ status, content }) => `- ${BOXES[status]} ${content}\n`).join('')}\n`);
      case 'tool_call':
        // Some agents number their calls afresh for each request.
        if (this.calls.get(update.toolCallId)?.ended) this.calls.delete(update.toolCallId);
        // Its arguments may still be streaming, unless it names what it acts on.
        return void this.track(update, Object.keys(update.rawInput ?? {}).some((key) => /command|pattern|path/i.test(key)));
      case 'tool_call_update':
        return void this.track(update, update.rawInput !== undefined);
      default:
        return;
    }
  }

  /** Returns all that is known of the call. It enters the transcript once it has begun or is `complete`. */
  track(update: ToolCallUpdate, complete: boolean): ToolCallUpdate {
    const tracked = this.calls.get(update.toolCallId) ?? { reported: update };
    this.calls.set(update.toolCallId, tracked);
    if (tracked.ended) return updated(tracked.reported, update);
    const reported = (tracked.reported = updated(tracked.reported, update));
    const { status } = reported;
    if (!tracked.written && (complete || (status && status !== 'pending')) && this.listener.mayCall()) this.write(tracked);
    if (tracked.written && (status === 'completed' || status === 'failed')) {
      this.answer(tracked, outputOf(reported), status === 'failed');
      this.listener.called(reported);
    }
    return reported;
  }

  /** Gives every call a result. Without `finish` the turn was broken off, and what it last said must not pass for its answer. */
  close(finish?: AssistantMessage['finish']): void {
    for (const tracked of this.calls.values()) {
      if (!tracked.written && finish) this.write(tracked, []);
      if (!tracked.ended) this.answer(tracked, prompt('interrupted'), true);
    }
    if (finish) this.add({ role: 'assistant', parts: this.takeParts(), finish });
  }

  private say(type: 'text' | 'reasoning', text: string): void {
    const last = this.parts.at(-1);
    if (last?.type === type) last.text += text;
    else {
      this.show();
      this.parts.push({ type, text });
    }
    this.unshown += text;
    this.show(this.unshown.search(OPEN_WORD));
  }

  private show(length = this.unshown.length): void {
    const { harness, unshown } = this;
    const last = this.parts.at(-1);
    this.unshown = unshown.slice(length);
    if (last && length) harness.emit({ type: 'delta', agent: harness.agent.id, kind: last.type, text: harness.program.redact(unshown.slice(0, length)) });
  }

  private takeParts(): AssistantMessage['parts'] {
    this.show();
    return this.parts.splice(0).map(({ type, text }) => ({ type, text: this.harness.program.redact(text) }));
  }

  private write(tracked: Tracked, before = this.takeParts()): void {
    const { harness } = this;
    const { messages } = harness.agent;
    const { toolCallId } = tracked.reported;
    const isUsed = messages.some((message) => message.role === 'assistant' && callsOf(message).some(({ id }) => id === toolCallId));
    const call = callOf(isUsed ? `${toolCallId}_${messages.length}` : toolCallId, tracked.reported, harness);
    this.add({ role: 'assistant', parts: [...before, call], finish: 'stop' });
    harness.supervise(callText(call), new Promise((done) => (tracked.written = { call, done })));
  }

  private answer(tracked: Tracked, text: string, failed: boolean): void {
    tracked.ended = true;
    if (!tracked.written) return;
    const { id, name } = tracked.written.call;
    this.add({ role: 'tool', call: id, name, text: clip(this.harness.program.redact(text), RESULT_LIMIT), failed });
    tracked.written.done();
  }

  private add(message: Message): void {
    this.harness.emit({ type: 'message', agent: this.harness.agent.id, message });
  }
}
