import { existsSync } from 'node:fs';
import { Client, ProtocolErrorCode, SdkError, SdkErrorCode, SdkHttpError, SSEClientTransport, StreamableHTTPClientTransport, UnsupportedProtocolVersionError } from '@modelcontextprotocol/client';
import type { CallToolResult, Tool as Listed, Transport } from '@modelcontextprotocol/client';
import { errorCode, messageOf, Problem } from '../../protocol/problem';
import { unlessAborted } from '../../system/abort';
import { clipLine } from '../bounds';
import type { ServerSpec } from './definition';
import { stdioTransport } from './stdio';

const STDERR_KEPT = 8000;
const STDERR_SHOWN = 400;
const GOODBYE_MS = 1000;

const statusOf = (error: unknown): number | undefined => (error instanceof SdkHttpError ? error.status : undefined);

/** Over HTTP, the SDK leaves the error in the body of the response. */
const refusesVersion = (error: unknown): boolean =>
  error instanceof UnsupportedProtocolVersionError || (statusOf(error) === 400 && messageOf(error).includes(String(ProtocolErrorCode.UnsupportedProtocolVersion)));

/** The link to one server, which every agent shares. */
export class Connection {
  private link: { client: Client; transport: Transport } | undefined;
  private stderr = '';
  private closed: Promise<void> | undefined;

  constructor(private readonly server: ServerSpec) {}

  /** Starts the server and lists its tools. The caller closes it, even after a failure. */
  async open(timeoutMs: number, stop: AbortSignal): Promise<Listed[]> {
    const deadline = AbortSignal.timeout(timeoutMs);
    const signal = AbortSignal.any([stop, deadline]);
    const options = { signal, timeout: timeoutMs * 2 };
    const start = (mode: 'legacy' | 'auto') => async (transport: Transport): Promise<Listed[]> => {
      signal.throwIfAborted();
      const client = new Client({ name: 'fanout', version: '1' }, { versionNegotiation: { mode } });
      this.link = { client, transport };
      // Opening an SSE stream does not heed the signal.
      await unlessAborted(client.connect(transport, options), signal);
      // With no cursor, the SDK walks every page.
      return client.getServerCapabilities()?.tools ? (await client.listTools(undefined, options)).tools : [];
    };
    try {
      // The handshake comes first, as some older servers exit at any other request. One from 2026-07-28 on may refuse it.
      return await this.tryTransports(start('legacy')).catch(async (error: unknown) => {
        if (!refusesVersion(error)) throw error;
        await this.link?.transport.close();
        return this.tryTransports(start('auto'));
      });
    } catch (error) {
      throw new Problem('failed', this.explain(deadline.aborted ? `it did not answer within ${timeoutMs / 1000} s` : this.whyNotOpen(error)));
    }
  }

  private async tryTransports(start: (transport: Transport) => Promise<Listed[]>): Promise<Listed[]> {
    const { address } = this.server;
    if (address.type === 'stdio') return start(stdioTransport(address, (chunk) => (this.stderr = (this.stderr + chunk.toString()).slice(-STDERR_KEPT))));
    const url = new URL(address.url);
    const options = { requestInit: { headers: address.headers } };
    if (address.type === 'sse') return start(new SSEClientTransport(url, options));
    return start(new StreamableHTTPClientTransport(url, options)).catch(async (error: unknown) => {
      // This is how a server answers that has only the older transport.
      if (![400, 404, 405].includes(statusOf(error) ?? 0) || refusesVersion(error)) throw error;
      await this.link?.transport.close();
      return start(new SSEClientTransport(url, options)).catch(() => {
        throw error;
      });
    });
  }

  private whyNotOpen(error: unknown): unknown {
    const { address } = this.server;
    if (address.type === 'stdio' && errorCode(error) === 'ENOENT') {
      if (!existsSync(address.cwd)) return `its folder ${address.cwd} does not exist`;
      return `${address.command} was not found${address.command.includes(' ') ? '; arguments belong in "args"' : ''}`;
    }
    const status = statusOf(error);
    if (status === 401 || status === 403) return `it refused access (HTTP ${status}). Give its token in "headers"; signing in with OAuth is not supported`;
    return error;
  }

  async call(name: string, input: Record<string, unknown>, timeoutMs: number, signal: AbortSignal): Promise<CallToolResult> {
    const failure = (cause: string) => new Problem('failed', `MCP server "${this.server.name}" ${cause}`);
    const client = this.link?.client;
    if (!client?.transport || this.closed) throw failure('has stopped. Do without its tools, or report what is needed.');
    try {
      // A signal of its own, since Node warns when one has the listeners of more than ten calls.
      return await client.callTool({ name, arguments: input }, { signal: AbortSignal.any([signal]), timeout: timeoutMs });
    } catch (error) {
      signal.throwIfAborted();
      if (error instanceof SdkError && error.code === SdkErrorCode.RequestTimeout) throw failure(`did not answer within ${timeoutMs / 1000} s. The call was cancelled, but may have had its effect.`);
      throw failure(`failed: ${this.explain(error, !client.transport)}`);
    }
  }

  /** On one line, and without the server's secrets. */
  private explain(error: unknown, withStderr = true): string {
    const plain = (text: string) => this.server.secrets.reduce((rest, secret) => rest.replaceAll(secret, '***'), text).replace(/[\s\p{Cc}]+/gu, ' ').trim();
    const cause = error instanceof Error && error.cause ? ` (${messageOf(error.cause)})` : '';
    const printed = withStderr && plain(this.stderr).slice(-STDERR_SHOWN);
    return `${clipLine(plain(messageOf(error) + cause), 1000).replace(/\.$/, '')}.${printed ? ` It printed: ${printed}` : ''}`;
  }

  /** Resolves once the server's processes have ended. */
  close(): Promise<void> {
    return (this.closed ??= this.disconnect());
  }

  private async disconnect(): Promise<void> {
    const transport = this.link?.transport;
    // Ending the session is a courtesy, which a server may refuse or ignore.
    if (transport instanceof StreamableHTTPClientTransport) await unlessAborted(transport.terminateSession(), AbortSignal.timeout(GOODBYE_MS)).catch(() => undefined);
    await transport?.close();
  }
}
