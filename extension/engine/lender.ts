import { setTimeout as sleep } from 'node:timers/promises';
import type { Model, ModelRequest, Reply } from '../models/model';
import { type Answer, send, type Sending } from '../models/transport';
import { ownTurn } from '../system/pace';
import type { EngineSide, Fetched, Fetching, LentModel } from './link';

/** Models send a word at a time, and each would wake the engine. The words of all streams go together instead, this often. */
const BEAT_MS = 25;
/** So many bytes are worth passing on at once. */
const PLENTY = 4096;

interface Exchange {
  controller: AbortController;
  next?: Answer['next'];
}

/** Makes the engine's requests to models and servers in the editor's process, where its proxy and certificates apply. */
export class Lender {
  private readonly models = new Map<number, Model>();
  private readonly exchanges = new Map<number, Exchange>();
  private lent = 0;
  private beat?: Promise<unknown>;

  constructor(private readonly heard: EngineSide['heard']) {}

  lend(model: Model): LentModel {
    this.models.set(++this.lent, model);
    return { model: this.lent, provider: model.provider, id: model.id, contextWindow: model.contextWindow };
  }

  forget(model: number): void {
    this.models.delete(model);
  }

  async complete(exchange: number, model: number, request: ModelRequest): Promise<Reply> {
    const listener = { alive: () => this.heard(exchange), delta: (kind: 'text' | 'reasoning', text: string) => this.heard(exchange, kind, text) };
    try {
      return await (this.models.get(model) as Model).complete(request, listener, this.begin(exchange).controller.signal);
    } finally {
      this.exchanges.delete(exchange);
    }
  }

  async send(exchange: number, request: Sending): Promise<Pick<Answer, 'status' | 'headers'>> {
    const begun = this.begin(exchange);
    await ownTurn();
    const { status, headers, next } = await send(request, begun.controller.signal);
    let reads = 0;
    begun.next = async () => {
      const chunk = await next();
      if (reads++ && chunk && chunk.length < PLENTY) await (this.beat ??= sleep(BEAT_MS).then(() => (this.beat = undefined)));
      return chunk;
    };
    return { status, headers };
  }

  async fetch(exchange: number, { url, init }: Fetching): Promise<Fetched> {
    const begun = this.begin(exchange);
    const { status, headers, body } = await fetch(url, { ...init, signal: begun.controller.signal });
    const reader = body?.getReader();
    begun.next = async () => (await reader?.read())?.value as Uint8Array | undefined;
    return { status, headers: [...headers], hasBody: !!body };
  }

  /** An exchange lasts until its answer has been read to the end, or it is cancelled. */
  async read(exchange: number): Promise<Uint8Array | undefined> {
    const chunk = await this.exchanges.get(exchange)?.next?.();
    if (!chunk) this.exchanges.delete(exchange);
    return chunk;
  }

  cancel(exchange: number): void {
    this.exchanges.get(exchange)?.controller.abort();
    this.exchanges.delete(exchange);
  }

  close(): void {
    for (const exchange of [...this.exchanges.keys()]) this.cancel(exchange);
  }

  private begin(exchange: number): Exchange {
    const begun = { controller: new AbortController() };
    this.exchanges.set(exchange, begun);
    return begun;
  }
}
