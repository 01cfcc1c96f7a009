import type { LanguageModelV3FinishReason, LanguageModelV3StreamPart, LanguageModelV3Usage, SharedV3ProviderMetadata } from '@ai-sdk/provider';
import type { AssistantMessage, Call, Part } from '../protocol/messages';
import { Fault } from './errors';
import type { Reply, StreamListener, Tokens } from './model';

type Prose = Exclude<Part, Call>;

/** A reply's parts in the order in which they began. */
class Draft {
  readonly parts: Part[] = [];
  private readonly proseById = new Map<string, Prose>();
  private readonly openCalls = new Map<string, Call>();

  begin(type: Prose['type'], id: string): Prose {
    const part: Prose = { type, text: '' };
    this.parts.push(part);
    this.proseById.set(`${type} ${id}`, part);
    return part;
  }

  /** Some gateways change the id with every event, so an unknown one continues the latest part. */
  prose(type: Prose['type'], id: string): Prose {
    const last = this.parts.at(-1);
    return this.proseById.get(`${type} ${id}`) ?? (last?.type === type ? last : this.begin(type, id));
  }

  /** A call is kept from its first event, so one that is cut short still reaches the agent. */
  call(id: string, name = ''): Call {
    let call = this.openCalls.get(id);
    if (!call) {
      call = { type: 'call', id, name, input: '' };
      this.parts.push(call);
      this.openCalls.set(id, call);
    }
    return call;
  }

  endCall(id: string, name: string, input: string): Call {
    const call = Object.assign(this.call(id), { name, input });
    this.openCalls.delete(id);
    return call;
  }
}

/** Reads a stream to its end. Throws what an `error` part carries, or a `Fault` if there was no proper finish. */
export async function readReply(stream: AsyncIterable<LanguageModelV3StreamPart>, provider: string, listener: StreamListener, signal: AbortSignal): Promise<Reply> {
  const draft = new Draft();
  let end: Extract<LanguageModelV3StreamPart, { type: 'finish' }> | undefined;

  for await (const event of stream) {
    signal.throwIfAborted();
    switch (event.type) {
      case 'text-start':
      case 'reasoning-start':
        addMeta(draft.begin(kindOf(event), event.id), event.providerMetadata);
        break;
      case 'text-delta':
      case 'reasoning-delta':
        addMeta(draft.prose(kindOf(event), event.id), event.providerMetadata).text += event.delta;
        if (event.delta) listener.delta(kindOf(event), event.delta);
        break;
      case 'text-end':
      case 'reasoning-end':
        addMeta(draft.prose(kindOf(event), event.id), event.providerMetadata);
        break;
      case 'tool-input-start':
        draft.call(event.id, event.toolName);
        break;
      case 'tool-input-delta':
        draft.call(event.id).input += event.delta;
        break;
      case 'tool-call':
        addMeta(draft.endCall(event.toolCallId, event.toolName, event.input), event.providerMetadata);
        break;
      case 'finish':
        end = event;
        break;
      case 'error':
        throw event.error;
      default:
    }
  }
  if (!end) throw unfinished();

  const parts = draft.parts.filter((part) => part.type === 'call' || part.text || (part.type === 'reasoning' && part.meta));
  const finish = finishOf(end.finishReason, parts);
  // A dialect may know only at the end what belongs with each piece of reasoning, or with the reply as a whole.
  const { reasoning, reply } = end.providerMetadata ?? {};
  const last = parts.findLast((part) => part.type !== 'reasoning');
  if (last && reply) addMeta(last, { [provider]: reply });
  for (const part of parts) {
    if (part.type === 'reasoning' && reasoning) addMeta(part, { [provider]: reasoning });
    if (part.type === 'call' && finish === 'stop' && !part.input.trim()) part.input = '{}';
  }
  const tokens = tokensOf(end.usage);
  return { message: { role: 'assistant', parts, finish }, ...(tokens && { tokens }) };
}

const kindOf = (event: { type: string }): Prose['type'] => (event.type.startsWith('text') ? 'text' : 'reasoning');

const unfinished = () => new Fault('stream', 'the reply had no end');

function addMeta<P extends Part>(part: P, meta: SharedV3ProviderMetadata | undefined): P {
  for (const [provider, values] of Object.entries(meta ?? {})) {
    const known = Object.entries(values).filter(([, value]) => value !== null && value !== undefined);
    part.meta = { ...part.meta, [provider]: { ...part.meta?.[provider], ...Object.fromEntries(known) } };
  }
  return part;
}

function finishOf({ unified, raw }: LanguageModelV3FinishReason, parts: Part[]): AssistantMessage['finish'] {
  if (unified === 'content-filter') return 'refusal';
  if (unified === 'stop') return 'stop';
  // A call that was announced but withheld, as Gemini does with a malformed one, leaves the reply incomplete.
  if (unified === 'tool-calls') return parts.some((part) => part.type === 'call') ? 'stop' : 'length';
  if (unified === 'length' || raw === 'MALFORMED_FUNCTION_CALL') return 'length';
  // Some SDKs make up a finish, without the provider's reason, when the stream merely closes.
  if (!raw) throw unfinished();
  if (unified === 'error' || /error|abort|insufficient/i.test(raw)) throw new Fault('stream', `the reply ended with "${raw}"`);
  return 'stop';
}

function tokensOf({ inputTokens, outputTokens, raw }: LanguageModelV3Usage): Tokens | undefined {
  const input = inputTokens.total ?? 0;
  // xAI counts reasoning in the total only.
  const rest = typeof raw?.total_tokens === 'number' ? raw.total_tokens - input : 0;
  const output = Math.max(outputTokens.total ?? 0, rest);
  // OpenRouter's count, which the SDK does not read.
  const written = (raw?.prompt_tokens_details as { cache_write_tokens?: unknown } | null | undefined)?.cache_write_tokens;
  const cacheWrite = inputTokens.cacheWrite ?? (typeof written === 'number' ? written : 0);
  // No request has zero input, so that is a server filling in the field without counting.
  return input > 0 ? { input, output, cacheRead: inputTokens.cacheRead ?? 0, cacheWrite } : undefined;
}
