import { spawn, type ChildProcessWithoutNullStreams } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as delay } from 'node:timers/promises';
import { ReadBuffer, serializeMessage, type JSONRPCMessage, type Transport } from '@modelcontextprotocol/client';
import { getDefaultEnvironment, StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { spawnable } from '../../system/programs';
import { hasExited, killTree, sendKill } from '../processes';
import type { Address } from './definition';

type Program = Extract<Address, { type: 'stdio' }>;

/** How long a server gets to leave after its input closes, and again after SIGTERM. */
const GRACE_MS = 1000;

/** Besides the SDK's few, such as PATH and HOME: what it takes to reach a registry from behind a proxy. */
const INHERITED = /^(LANG|LC_\w+|TZ|TMPDIR|(HTTPS?|NO|ALL)_PROXY|NODE_EXTRA_CA_CERTS|SSL_CERT_(FILE|DIR))$/i;

function environmentOf({ env }: Program): Record<string, string> {
  const inherited = Object.entries(process.env).flatMap(([name, value]) => (value !== undefined && INHERITED.test(name) ? [[name, value] as const] : []));
  return { ...getDefaultEnvironment(), ...Object.fromEntries(inherited), ...env };
}

/** Runs a server in a process group of its own. The SDK's transport ends only the first process, which is often just `npx`. */
class GroupTransport implements Transport {
  onclose: Transport['onclose'];
  onmessage: Transport['onmessage'];
  private process: { child: ChildProcessWithoutNullStreams; exited: Promise<void> } | undefined;
  private closed: Promise<void> | undefined;

  constructor(private readonly program: Program, private readonly onStderr: (chunk: Buffer) => void) {}

  async start(): Promise<void> {
    const { command, args, cwd } = this.program;
    if (this.closed) throw new Error('it was closed before it started');
    const child = spawn(command, args, { cwd, env: environmentOf(this.program), detached: true });
    const exited = new Promise<void>((resolve) => child.on('error', () => resolve()).on('exit', () => resolve()));
    this.process = { child, exited: exited.then(() => void (child.pid && sendKill(-child.pid))) };
    const buffer = new ReadBuffer();
    child.on('close', () => this.onclose?.());
    // A broken pipe means that the server has gone, which `close` reports.
    child.stdin.on('error', () => undefined);
    child.stderr.on('data', this.onStderr);
    child.stdout.on('data', (chunk: Buffer) => this.receive(buffer, chunk));
    await once(child, 'spawn');
  }

  private receive(buffer: ReadBuffer, chunk: Buffer): void {
    try {
      buffer.append(chunk);
    } catch (error) {
      this.onStderr(Buffer.from(String(error)));
      return void this.close();
    }
    for (;;) {
      try {
        const message = buffer.readMessage();
        if (!message) return;
        this.onmessage?.(message);
      } catch {
        // Servers log to stdout by mistake, and the line has been consumed.
      }
    }
  }

  send(message: JSONRPCMessage): Promise<void> {
    this.process?.child.stdin.write(serializeMessage(message));
    return Promise.resolve();
  }

  close(): Promise<void> {
    return (this.closed ??= this.end());
  }

  private async end(): Promise<void> {
    if (!this.process) return;
    const { child, exited } = this.process;
    for (const hint of [() => child.stdin.end(), () => child.kill('SIGTERM')]) {
      hint();
      await Promise.race([exited, delay(GRACE_MS, undefined, { ref: false })]);
    }
    if (child.pid && !hasExited(child)) await killTree(child.pid).then(() => child.kill('SIGKILL'));
    await exited;
    child.stdio.forEach((stream) => stream?.destroy());
  }
}

/** Windows has no process groups, and needs the SDK's way of starting `.cmd` programs such as `npx`. */
class WindowsTransport extends StdioClientTransport {
  override async close(): Promise<void> {
    const { pid } = this;
    if (pid) await killTree(pid);
    await super.close();
  }
}

export function stdioTransport(program: Program, onStderr: (chunk: Buffer) => void): Transport {
  if (process.platform !== 'win32') return new GroupTransport(program, onStderr);
  // A definition with a PATH of its own says where its program is.
  const command = Object.keys(program.env).some((name) => /^path$/i.test(name)) ? program.command : spawnable(program.command);
  if (!command) throw Object.assign(new Error(`${program.command} is not on PATH`), { code: 'ENOENT' });
  const transport = new WindowsTransport({ ...program, command, env: environmentOf(program), stderr: 'pipe' });
  transport.stderr?.on('data', onStderr);
  return transport;
}
