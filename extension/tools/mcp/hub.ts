import type { Tool as Listed } from '@modelcontextprotocol/client';
import * as z from 'zod';
import { messageOf, Problem } from '../../protocol/problem';
import type { Answer, Ask } from '../../protocol/questions';
import { unlessAborted } from '../../system/abort';
import { clip, clipLine } from '../bounds';
import { defineTool, type Tool } from '../tool';
import type { Connection } from './connection';
import type { ServerSpec } from './definition';
import { toolName, toolSchema } from './offer';
import { toResult } from './result';

/** Long enough for `npx` to download a server. */
const START_MS = 60_000;
const CALL_MS = 300_000;
const LONGEST_DESCRIPTION = 2000;
const SHOWN_INPUT = 8000;
const ONLY_A_PERSON = ' Only a person can allow a server of the repository\'s. For unattended runs, answer "always" once, or copy it to your own mcpServers setting.';

export interface HubOptions {
  servers: ServerSpec[];
  root: string;
  ask(question: Ask): Promise<Answer>;
  warn(text: string): void;
  /** Closes the hub. */
  signal: AbortSignal;
  deadlines?: { startMs?: number; callMs?: number };
}

interface Offered {
  server: ServerSpec;
  connection: Connection;
  listed: Listed;
}

const Arguments = z.record(z.string(), z.unknown());
const byName = (a: { name: string }, b: { name: string }): number => Number(a.name > b.name) - Number(a.name < b.name);

/** The MCP servers of one run. Each is started once, with the user's consent, and serves every agent. */
export class McpHub {
  private readonly closing = new AbortController();
  private readonly connections: Connection[] = [];
  private listing: Promise<Tool[]> | undefined;
  private readonly onAbort = (): void => void this.close();

  constructor(private readonly options: HubOptions) {
    if (options.signal.aborted) this.closing.abort();
    else options.signal.addEventListener('abort', this.onAbort);
  }

  /** In a stable order. A server that is declined or fails is a warning, and a hub that closes first has no tools. */
  tools(): Promise<Tool[]> {
    return (this.listing ??= this.startAll());
  }

  /** Resolves once every server's processes have ended. */
  async close(): Promise<void> {
    this.options.signal.removeEventListener('abort', this.onAbort);
    this.closing.abort();
    await Promise.allSettled(this.connections.map((connection) => connection.close()));
  }

  private async startAll(): Promise<Tool[]> {
    const starting: Promise<Offered[]>[] = [];
    // One question at a time, while the servers already allowed start.
    for (const server of this.options.servers.toSorted(byName)) {
      const skip = (error: unknown): [] => {
        if (!this.closing.signal.aborted) this.options.warn(`MCP server "${server.name}" was not started: ${messageOf(error)}`);
        return [];
      };
      await this.consent(server).then(() => starting.push(this.start(server).catch(skip)), skip);
    }
    const offered = (await Promise.all(starting)).flat();
    if (this.closing.signal.aborted) return [];
    const taken = new Set<string>();
    return offered.map((each) => {
      const name = toolName(each.server.name, each.listed.name, taken);
      taken.add(name);
      return this.define(name, each);
    });
  }

  private async consent({ name, detail, hash, fromRepository }: ServerSpec): Promise<void> {
    const { signal } = this.closing;
    signal.throwIfAborted();
    const title = `Start the MCP server ${JSON.stringify(name)} for ${this.options.root}?`;
    const { choice } = await unlessAborted(this.options.ask({ kind: 'mcp', title, detail, fromRepository, remember: [`${name}@${hash}`] }), signal);
    if (choice === 'no') throw new Problem('refused', `it was not allowed.${fromRepository ? ONLY_A_PERSON : ''}`);
  }

  private async start(server: ServerSpec): Promise<Offered[]> {
    const { Connection } = await import('./connection');
    const connection = new Connection(server);
    this.connections.push(connection);
    try {
      const tools = await connection.open(this.options.deadlines?.startMs ?? START_MS, this.closing.signal);
      // A tool that runs only as a task cannot be called the plain way.
      const callable = tools.filter(({ execution }) => execution?.taskSupport !== 'required');
      return [...new Map(callable.map((listed) => [listed.name, listed])).values()].sort(byName).map((listed) => ({ server, connection, listed }));
    } catch (error) {
      await connection.close();
      throw error;
    }
  }

  private define(name: string, { server, connection, listed }: Offered): Tool {
    const writes = listed.annotations?.readOnlyHint !== true;
    const callMs = this.options.deadlines?.callMs ?? CALL_MS;
    return defineTool({
      name,
      description: clipLine(listed.description?.trim() || listed.title || listed.name, LONGEST_DESCRIPTION),
      input: Arguments,
      schema: toolSchema(listed.inputSchema),
      writes,
      concurrent: () => !writes,
      async run(input, context) {
        if (writes) {
          if (context.readOnly) throw new Problem('refused', `${name} may change things, and you are read-only.`);
          const { choice, comment } = await context.ask({
            kind: 'mcp',
            title: `Call ${JSON.stringify(listed.name)} of the MCP server ${JSON.stringify(server.name)}? It is not marked read-only.`,
            detail: clip(JSON.stringify(input, undefined, 2), SHOWN_INPUT),
            remember: [`${server.name}/${listed.name}@${server.hash}`],
          });
          if (choice === 'no') throw new Problem('refused', `The user did not allow this call${comment ? `, and said: ${comment}` : '. Do without it, or report what is needed.'}`);
          context.begin();
        }
        context.deadline(callMs);
        return toResult(await connection.call(listed.name, input, callMs, context.signal));
      },
    });
  }
}
