import type { LanguageModelV3CallOptions } from '@ai-sdk/provider';
import type { Message } from '../protocol/messages';
import type { Dialect, Endpoint } from './dialect';
import { toModelError } from './errors';
import { ModelError, type Model, type ModelRequest, type Reply, type StreamListener } from './model';
import { toPrompt } from './prompt';
import { readReply } from './reply';
import { post, send, type Send } from './transport';

/** Anthropic's, OpenAI's and Google's words for reasoning that another account or server wrote, or whose surroundings have changed. */
const UNREADABLE_REASONING = /invalid `?signature`? in `?thinking|thinking`? blocks .* cannot be modified|encrypted content .*could not be|corrupted thought signature|thought signature is not valid/i;

/** Puts a provider's SDK behind the port. `doStream` makes one request and never retries. */
export function adapt(dialect: Dialect, endpoint: Endpoint, through: Send = (request, signal) => send(request, signal, endpoint.proxy?.agent)): Model {
  const { provider, id } = endpoint;
  // The SDK takes one `fetch` for all requests, so each request is told apart by its own signal.
  const exchanges = new WeakMap<AbortSignal, { request: ModelRequest; listener: StreamListener }>();
  const sdk = dialect.connect(endpoint, (url, init = {}) => {
    const exchange = init.signal && exchanges.get(init.signal);
    const body = (exchange && dialect.rewrite?.(init.body as string, exchange.request)) ?? (init.body as string);
    return post(through({ url: url as string, headers: init.headers as Record<string, string>, body }, init.signal ?? undefined), () => exchange?.listener.alive());
  });
  // The SDKs leave the temperature out for the models that they know to refuse it. Any other has to say so once.
  const rules = Object.entries({ temperature: /temperature/i, ...dialect.rules });
  const learned = new Set<string>();
  /** Replies whose signatures the server has refused. */
  const unreadable = new WeakSet<Message>();

  function toCall(request: ModelRequest): LanguageModelV3CallOptions {
    const call: LanguageModelV3CallOptions = { prompt: toPrompt(request, { ...dialect, provider }), temperature: learned.has('temperature') ? undefined : request.temperature };
    if (request.tools.length > 0) {
      call.tools = request.tools.map(({ name, description, schema }) => ({ type: 'function', name, description, inputSchema: schema }));
      // The definitions stay: Anthropic needs them to read earlier calls, and they are part of the cached prefix.
      if (request.textOnly) call.toolChoice = { type: 'none' };
    }
    dialect.tune?.(call, request, { id, learned });
    return call;
  }

  async function attempt(request: ModelRequest, listener: StreamListener, signal: AbortSignal): Promise<Reply> {
    signal.throwIfAborted();
    const call = toCall(request);
    const exchange = new AbortController();
    const stop = () => exchange.abort();
    exchanges.set(exchange.signal, { request, listener });
    signal.addEventListener('abort', stop);
    try {
      const { stream } = await sdk.doStream({ ...call, abortSignal: exchange.signal });
      const reply = await readReply(stream, provider, listener, signal);
      // Not every server honours `tool_choice`.
      if (request.textOnly) reply.message.parts = reply.message.parts.filter((part) => part.type !== 'call');
      return reply;
    } catch (error) {
      stop();
      signal.throwIfAborted();
      throw toModelError(error, endpoint, request.messages.some((message) => message.role === 'tool' && message.image));
    } finally {
      signal.removeEventListener('abort', stop);
    }
  }

  return {
    provider,
    id,
    async complete(request, listener, signal) {
      for (;;) {
        // Another agent may learn a rule while this request is on its way.
        const obeyed = new Set(learned);
        const messages = request.messages.map((message) => (unreadable.has(message) ? withoutMeta(message) : message));
        try {
          return await attempt({ ...request, messages }, listener, signal);
        } catch (error) {
          // llama.cpp answers 500 when a chat template refuses the conversation.
          if (!(error instanceof ModelError && (error.kind === 'invalid' || error.kind === 'server'))) throw error;
          const [rule] = rules.find(([name, words]) => !obeyed.has(name) && words.test(error.message) && (name !== 'temperature' || request.temperature !== undefined)) ?? [];
          if (rule) learned.add(rule);
          else if (UNREADABLE_REASONING.test(error.message) && messages.some(hasMeta)) messages.filter(hasMeta).forEach((message) => unreadable.add(message));
          else throw error;
        }
      }
    },
  };
}

const hasMeta = (message: Message): boolean => message.role === 'assistant' && message.parts.some(({ meta }) => meta);

const withoutMeta = (message: Message): Message => (message.role === 'assistant' ? { ...message, parts: message.parts.map((part) => ({ ...part, meta: undefined })) } : message);
