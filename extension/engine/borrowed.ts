import { httpModel } from '../models/http-model';
import type { Model, StreamListener } from '../models/model';
import { type Answer, type Send, streamOf } from '../models/transport';
import { unlessAborted } from '../system/abort';
import type { Host } from '../team/host';
import { type EditorSide, type Facts, type LentModel, type Link, tell } from './link';

/** What the engine uses of the editor: settings and variables, unsaved documents, models, and the network with the editor's proxy and certificates. */
export class Borrowed {
  private readonly listeners = new Map<number, StreamListener>();
  private readonly unused = new FinalizationRegistry<number>((model) => tell(this.editor, 'forget', model));
  private exchanges = 0;
  private unsaved = new Map<string, Uint8Array>();

  constructor(private readonly editor: Link<EditorSide>) {}

  host(session: number, facts: Facts): Host {
    const { editor } = this;
    return {
      ...facts,
      settings: async () => {
        const [layers, environment] = await Promise.all([editor.settings(session), editor.environment()]);
        for (const name of Object.keys(process.env)) if (!Object.hasOwn(environment, name)) delete process.env[name];
        Object.assign(process.env, environment);
        return layers;
      },
      ripgrep: () => editor.ripgrep(session),
      models: async (settings) => (await editor.models(session, settings)) ?? [],
      model: async (settings) => {
        const chosen = await editor.model(session, settings);
        return 'model' in chosen ? this.model(chosen) : httpModel({ ...chosen, send: this.send });
      },
      buffers: {
        unsaved: async () => (this.unsaved = await this.orOnceGone(editor.unsaved(), this.unsaved)),
        editedSince: (time) => this.orOnceGone(editor.editedSince(time), []),
        replace: editor.replace,
      },
    };
  }

  /** When the editor has gone, snapshots must still be taken to wind the run up. */
  private orOnceGone<T>(answer: Promise<T>, last: T): Promise<T> {
    return answer.catch((error: Error) => (this.editor.$closed ? last : Promise.reject(error)));
  }

  heard(exchange: number, kind?: 'text' | 'reasoning', text = ''): void {
    const listener = this.listeners.get(exchange);
    if (kind) listener?.delta(kind, text);
    else listener?.alive();
  }

  /** `signal` is the caller's own: that of a request follows it only for as long as the request is referred to. */
  async fetch(request: Request, signal?: AbortSignal | null): Promise<Response> {
    const { url, method, redirect, headers } = request;
    const body = request.body ? new Uint8Array(await request.arrayBuffer()) : undefined;
    const fetching = { url, init: { method, redirect, headers: [...headers], body } };
    const { status, hasBody, next, close, ...head } = await this.exchange((exchange) => this.editor.fetch(exchange, fetching), signal ?? request.signal);
    if (!hasBody) close();
    const response = new Response(hasBody ? streamOf({ next, close }) : null, head);
    // Servers send statuses that the constructor refuses.
    return Object.defineProperties(response, { status: { value: status }, ok: { value: status >= 200 && status < 300 } });
  }

  private readonly send: Send = (request, signal) => this.exchange((exchange) => this.editor.send(exchange, request), signal);

  private async exchange<Head>(begin: (exchange: number) => Promise<Head>, signal = new AbortController().signal): Promise<Head & Pick<Answer, 'next' | 'close'>> {
    signal.throwIfAborted();
    const exchange = ++this.exchanges;
    const leave = () => signal.removeEventListener('abort', close);
    const close = () => {
      leave();
      tell(this.editor, 'cancel', exchange);
    };
    signal.addEventListener('abort', close);
    const step = <T>(pending: Promise<T>) => unlessAborted(pending, signal).catch((error: Error) => (close(), Promise.reject(error)));
    const next = async () => {
      const chunk = await step(this.editor.read(exchange));
      if (!chunk) leave();
      return chunk;
    };
    return { ...(await step(begin(exchange))), next, close };
  }

  private model({ model, ...facts }: LentModel): Model {
    const complete: Model['complete'] = async (request, listener, signal) => {
      signal.throwIfAborted();
      const exchange = ++this.exchanges;
      this.listeners.set(exchange, listener);
      try {
        return await unlessAborted(this.editor.complete(exchange, model, request), signal);
      } finally {
        this.listeners.delete(exchange);
        if (signal.aborted) tell(this.editor, 'cancel', exchange);
      }
    };
    this.unused.register(complete, model);
    return { ...facts, complete };
  }
}
