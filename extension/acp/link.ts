import { Writable } from 'node:stream';
import { ReadableStream } from 'node:stream/web';
import { setTimeout as delay } from 'node:timers/promises';
import { stripVTControlCharacters } from 'node:util';
import { type ClientApp, type ClientConnection, type ClientContext, type InitializeResponse, ndJsonStream, PROTOCOL_VERSION, RequestError } from '@agentclientprotocol/sdk';
import * as z from 'zod';
import { messageOf, Problem } from '../protocol/problem';
import { durationText, oneLine } from '../protocol/wording';
import { unlessAborted } from '../system/abort';
import type { Running } from '../tools/processes';
import { startsAgain } from '../tools/restart';
import { launch, type Site } from './launch';
import type { Program } from './program';

/** Long enough for `npx` to download an agent. */
const START_MS = 120_000;
/** How long an agent gets to store its conversation and leave. */
const GRACE_MS = 2000;
const STDERR_KEPT = 8000;
const STDERR_SHOWN = 600;
const LOGIN_NEEDED = RequestError.authRequired().code;

const count = z.number().nonnegative().nullish().catch(undefined);
const Opened = z.object({ sessionId: z.string() });
/** `usage` is not yet a stable part of the protocol. */
const Ended = z.object({
  stopReason: z.string(),
  usage: z.object({ inputTokens: count, outputTokens: count, cachedReadTokens: count, cachedWriteTokens: count }).nullish().catch(undefined),
});
export type Ended = z.infer<typeof Ended>;

const grace = () => delay(GRACE_MS, undefined, { ref: false });

/** One process of an outside agent, and the one session that we hold with it. Its failures are `Problem`s that name the cause. */
export class Link {
  /** Known once it is open. */
  session?: string;
  resumed = false;
  private running?: Running;
  private wire?: { connection: ClientConnection; input: Writable };
  private greeting?: InitializeResponse;
  private stderr = '';

  constructor(private readonly program: Program, private readonly site: Site, private readonly signal: AbortSignal) {}

  /** Carries on the session `earlier` if the agent can, and otherwise opens a new one. The caller closes it, even after a failure. */
  async open(app: ClientApp, earlier?: string): Promise<void> {
    for (let tries = 1; ; tries++) {
      try {
        return await this.start(app, earlier);
      } catch (error) {
        if (!this.site.confined || this.greeting || this.signal.aborted) throw error;
        const code = await Promise.race([this.running?.ended.catch(() => undefined), grace()]);
        if (!startsAgain({ code, printed: this.stderr, tries }, this.site.place.checkout)) throw error;
        await this.close(false);
      }
    }
  }

  private async start(app: ClientApp, earlier?: string): Promise<void> {
    this.stderr = '';
    this.running = await launch(this.program, this.site, {
      onOutput: (chunk) => (this.stderr = (this.stderr + chunk.toString()).slice(-STDERR_KEPT)),
      connect: (input, output) => {
        // A broken pipe means that the agent has gone, which the end of its output reports.
        input.on('error', () => undefined);
        this.wire = { input, connection: app.connect(ndJsonStream(Writable.toWeb(input), ReadableStream.from<Uint8Array>(output))) };
      },
    });
    const late = delay(START_MS, undefined, { ref: false }).then(() => {
      throw new Error(`it opened no session within ${durationText(START_MS)}. Check that the command starts it in ACP mode`);
    });
    this.session = await this.talk((agent) => Promise.race([this.greet(agent, earlier), late]));
  }

  private async greet(agent: ClientContext, earlier?: string): Promise<string> {
    const { cwd, confined } = this.site;
    // In the sandbox its own reads and writes are confined already.
    const fs = { readTextFile: !confined, writeTextFile: !confined };
    const greeting = (this.greeting = await agent.request('initialize', { protocolVersion: PROTOCOL_VERSION, clientCapabilities: { fs }, clientInfo: { name: 'fanout', version: '1' } }));
    if (greeting.protocolVersion !== PROTOCOL_VERSION) throw new Error(`it speaks version ${greeting.protocolVersion} of the protocol, and Fanout version ${PROTOCOL_VERSION}`);
    const { loadSession, sessionCapabilities } = greeting.agentCapabilities ?? {};
    const method = sessionCapabilities?.resume ? 'session/resume' : loadSession && 'session/load';
    if (earlier !== undefined && method) {
      try {
        await agent.request(method, { sessionId: earlier, cwd, mcpServers: [] });
        this.resumed = true;
        return earlier;
      } catch (error) {
        // It may have lost the session, and whatever else is wrong a new one will meet too.
        if (!(error instanceof RequestError)) throw error;
      }
    }
    return Opened.parse(await agent.request('session/new', { cwd, mcpServers: [] })).sessionId;
  }

  /** One turn. `cut` abandons it, and gives undefined; the link is then good only for closing. */
  prompt(text: string, cut: Promise<undefined>): Promise<Ended | undefined> {
    const sessionId = this.session as string;
    return this.talk((agent) => Promise.race([agent.request('session/prompt', { sessionId, prompt: [{ type: 'text', text }] }).then((reply) => Ended.parse(reply)), cut]));
  }

  /** Resolves once its processes have ended. Only an agent that is `idle` is given time to leave by itself. */
  async close(idle: boolean): Promise<void> {
    const ended = this.running?.ended.catch(() => undefined);
    if (idle && !this.signal.aborted) {
      this.wire?.input.end();
      await Promise.race([ended, grace()]);
    }
    this.running?.kill();
    await ended;
    this.wire?.connection.close();
  }

  private async talk<T>(action: (agent: ClientContext) => Promise<T>): Promise<T> {
    const { signal, wire, running } = this;
    // A process that fails to start does so before any of its streams tells.
    const failed = running?.ended.then(() => new Promise<never>(() => undefined));
    try {
      return await unlessAborted(Promise.race([wire && action(wire.connection.agent), failed]) as Promise<T>, signal);
    } catch (error) {
      signal.throwIfAborted();
      const plain = (text: string) => this.program.redact(stripVTControlCharacters(text)).replace(/[\s\p{Cc}]+/gu, ' ').trim();
      const cause = oneLine(plain(await this.causeOf(error)), 600).replace(/\.$/, '');
      const printed = plain(this.stderr).slice(-STDERR_SHOWN);
      throw new Problem('failed', `the outside agent ${this.program.name} failed: ${cause}.${printed ? ` It printed: ${printed}` : ''}`);
    }
  }

  private async causeOf(error: unknown): Promise<string> {
    if (error instanceof z.ZodError) return 'its answer does not follow the protocol';
    if (error instanceof RequestError && error.code === LOGIN_NEEDED && /auth|log.?in|sign.?in|key|credential/i.test(error.message)) {
      const ways = (this.greeting?.authMethods ?? []).map(({ name, description }) => description || name);
      return `it needs a login (${error.message}). Sign in with the agent itself in a terminal, or pass it a key under the seat's env${ways.length ? `. It offers: ${ways.join('; ')}` : ''}`;
    }
    if (error instanceof RequestError) return `${error.message}${error.data ? ` ${JSON.stringify(error.data)}` : ''}`;
    if (!this.wire?.connection.signal.aborted) return messageOf(error);
    const status = await Promise.race([this.running?.ended.catch(messageOf), grace()]);
    return typeof status === 'number' ? `it exited with status ${status} ${this.session === undefined ? 'before it opened a session' : 'in the middle of its turn'}` : (status ?? messageOf(error));
  }
}
