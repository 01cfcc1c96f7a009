import { client, type ClientApp, RequestError, type SessionNotification } from '@agentclientprotocol/sdk';
import { plainText } from '../agent/history';
import { estimateTokens } from '../models/tokens';
import type { AssistantMessage } from '../protocol/messages';
import { messageOf, Problem } from '../protocol/problem';
import { oneLine } from '../protocol/wording';
import { changesFiles } from './calls';
import { readText, writeText } from './files';
import type { OutsideHarness } from './harness';
import { type Ended, Link } from './link';
import { Meter } from './meter';
import { permit } from './permission';
import { news, recap } from './recap';
import { Scribe } from './scribe';

const FINISHES = new Map<string, AssistantMessage['finish']>([['end_turn', 'stop'], ['max_tokens', 'length'], ['refusal', 'refusal']]);

const INTERNAL_ERROR = RequestError.internalError().code;

/** The life of one process of an outside agent: it takes turns, and its requests are served during them. */
export class Visit {
  private readonly link: Link;
  private meter?: Meter;
  /** Its session has been told the conversation so far. */
  private informed = false;
  private turn?: { scribe: Scribe; over: AbortSignal };
  private idle = false;
  /** The work that it has had us do in its tree, in the order asked for. */
  private chores: Promise<unknown> = Promise.resolve();

  constructor(private readonly harness: OutsideHarness) {
    this.link = new Link(harness.program, harness.site, harness.signal);
  }

  /** Sends what it has yet to answer, and writes its turn into the transcript. False if the turn was cut short, because `mayCall` said no. */
  async takeTurn(mayCall: () => boolean): Promise<boolean> {
    const { harness } = this;
    const { agent } = harness;
    const meter = (this.meter ??= await this.open());
    const text = this.informed ? news(agent) : recap(agent, harness.system());
    const from = agent.messages.length;
    const over = new AbortController();
    const scribe = new Scribe(harness, {
      mayCall: () => {
        if (!mayCall()) over.abort();
        return !over.signal.aborted;
      },
      called: (call) => {
        // Looking for overlaps with other children is a courtesy. What is wrong with the tree shows when it is saved.
        if (!harness.readOnly && (changesFiles(call) || call.kind === 'execute')) this.chore(() => harness.change(undefined, () => Promise.resolve())).catch(() => undefined);
      },
    });
    this.turn = { scribe, over: over.signal };
    this.idle = false;
    harness.heard({ is: 'starting' });
    let ended: Ended | undefined;
    try {
      ended = await this.link.prompt(text, new Promise((resolve) => over.signal.addEventListener('abort', () => resolve(undefined))));
      if (!ended) return false;
      this.idle = true;
      if (!FINISHES.has(ended.stopReason)) throw new Problem('failed', `the outside agent ${harness.program.name} broke off its turn (${oneLine(ended.stopReason, 40)}).`);
      this.remember();
      return true;
    } catch (error) {
      // Agents explain a failure, such as a spent quota, in their reply.
      throw error instanceof Problem && !harness.signal.aborted && scribe.said ? new Problem('failed', `${error.message} It last said: ${oneLine(scribe.said.slice(-400), 400)}`) : error;
    } finally {
      over.abort();
      scribe.close(ended && FINISHES.get(ended.stopReason));
      const output = agent.messages.slice(from).filter(({ role }) => role === 'assistant').map(plainText).join('\n');
      if (ended || output) meter.endTurn(ended?.usage, { input: estimateTokens(text), output: estimateTokens(output) });
    }
  }

  /** Resolves once its processes have ended, and nothing more is being written for it. */
  async close(): Promise<void> {
    await this.link.close(this.idle);
    await this.chores;
  }

  private async open(): Promise<Meter> {
    const { harness, link } = this;
    const { agent: { session, usage }, program, site } = harness;
    // An agent goes on working in the folder where its session began, which may be another child's by now.
    const earlier = session?.program === program.hash && session.cwd === site.cwd ? session : undefined;
    harness.heard({ is: 'tool', detail: `starting ${program.name}` });
    await link.open(this.app(), earlier?.id);
    this.informed = link.resumed;
    return new Meter(harness, earlier && link.resumed ? usage.usd - earlier.usdBefore : 0);
  }

  /** A session is worth coming back to once it has shown that it got its first prompt. */
  private remember(): void {
    if (this.informed) return;
    this.informed = true;
    const { agent, program, site } = this.harness;
    this.harness.emit({ type: 'session.opened', agent: agent.id, session: { id: this.link.session as string, program: program.hash, cwd: site.cwd, usdBefore: agent.usage.usd } });
  }

  private app(): ClientApp {
    const { harness } = this;
    const serve = <T>(action: () => Promise<T>): Promise<T> => {
      if (!this.turn || this.turn.over.aborted) throw RequestError.invalidRequest(undefined, 'no turn is under way');
      harness.heard({ is: 'answering' });
      return this.chore(action).catch((error: unknown) => {
        throw error instanceof RequestError ? error : new RequestError(INTERNAL_ERROR, messageOf(error));
      });
    };
    return client({ name: 'fanout' })
      .onNotification('session/update', ({ params }) => this.take(params))
      .onRequest('fs/read_text_file', ({ params }) => serve(() => readText(harness, params)))
      .onRequest('fs/write_text_file', ({ params }) => serve(() => writeText(harness, params).then(() => ({}))))
      .onRequest('session/request_permission', async ({ params: { toolCall, options }, signal }) => {
        const { turn } = this;
        const cancelled = { outcome: { outcome: 'cancelled' } } as const;
        if (!turn || turn.over.aborted) return cancelled;
        const call = turn.scribe.track(toolCall, true);
        const withdrawn = AbortSignal.any([turn.over, signal]);
        return permit(harness, call, options, withdrawn).catch((error: unknown) => {
          if (withdrawn.aborted || harness.signal.aborted) return cancelled;
          throw error;
        });
      });
  }

  /** Outside a turn, updates are the replay of a session that is being loaded. */
  private take({ sessionId, update }: SessionNotification): void {
    const { turn, harness } = this;
    if (!turn || turn.over.aborted) return;
    harness.heard({ is: 'answering' });
    if (sessionId !== this.link.session) return;
    if (/^(agent|tool|plan|usage)/.test(update.sessionUpdate)) this.remember();
    if (update.sessionUpdate === 'usage_update') this.meter?.take(update);
    else turn.scribe.take(update);
  }

  private chore<T>(action: () => Promise<T>): Promise<T> {
    const result = this.chores.then(action);
    this.chores = result.catch(() => undefined);
    return result;
  }
}
