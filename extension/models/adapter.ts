import type { LanguageModelV3CallOptions } from '@ai-sdk/provider';
import type { Dialect, Endpoint } from './dialect';
import { toModelError } from './errors';
import { ModelError, type Model, type ModelRequest, type Reply, type StreamListener } from './model';
import { toPrompt } from './prompt';
import { readReply } from './reply';
import { post } from './transport';

/** Puts a provider's SDK behind the port. `doStream` makes one request and never retries. */
export function adapt(dialect: Dialect, endpoint: Endpoint): Model {
  const { provider, id } = endpoint;
  // The SDK takes one `fetch` for all requests, so each request is told apart by its own signal.
  const listeners = new WeakMap<AbortSignal, StreamListener>();
  const sdk = dialect.connect(endpoint, (url, init = {}) => post(url as string, init, () => init.signal && listeners.get(init.signal)?.alive()));
  // The SDKs leave it out for the models that they know to refuse it. Any other has to say so once.
  let refusesTemperature = false;

  function toCall(request: ModelRequest): LanguageModelV3CallOptions {
    const call: LanguageModelV3CallOptions = { prompt: toPrompt(request, { ...dialect, provider }), temperature: request.temperature };
    if (request.tools.length > 0) {
      call.tools = request.tools.map(({ name, description, schema }) => ({ type: 'function', name, description, inputSchema: schema }));
      // The definitions stay: Anthropic needs them to read earlier calls, and they are part of the cached prefix.
      if (request.textOnly) call.toolChoice = { type: 'none' };
    }
    dialect.tune?.(call, request);
    return call;
  }

  async function attempt(request: ModelRequest, listener: StreamListener, signal: AbortSignal): Promise<Reply> {
    signal.throwIfAborted();
    const call = toCall(request);
    const exchange = new AbortController();
    const stop = () => exchange.abort();
    listeners.set(exchange.signal, listener);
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
      if (refusesTemperature || request.temperature === undefined) return attempt({ ...request, temperature: undefined }, listener, signal);
      try {
        return await attempt(request, listener, signal);
      } catch (error) {
        if (!(error instanceof ModelError && error.kind === 'invalid' && /temperature/i.test(error.message))) throw error;
        refusesTemperature = true;
        return attempt({ ...request, temperature: undefined }, listener, signal);
      }
    },
  };
}
