import type { Redis } from 'ioredis';
import { messageOf, Problem } from '../protocol/problem';
import { Capture } from '../tools/output';
import type { Place } from '../tools/place';
import { aimAtOwnTree } from '../tools/rewrite';
import { type CommandRequest, Shell } from '../tools/shell';
import { loadParser } from '../tools/syntax';
import type { Berth } from './berth';
import type { Depot } from './depot';
import { receiveParcel, sendParcel } from './redis';
import { encodeResult } from './results';
import { holdsData } from './temp';
import { channelOf, type Ending, keys, MOST_PATHS, newId, type Order, PROTOCOL, type Reply, type Report } from './wire';

/** Output goes home this often, at most this much at a time. The result has all that a tool's result can hold. */
const STREAM_MS = 100;
const STREAM_BYTES = 8000;

/** The worker that a task runs on. */
export interface Station {
  id: string;
  name: string;
  redis: Redis;
  sandboxed: boolean;
  secrets: string[];
}

class SetupFailed extends Error {}
class Vacated extends Error {}

/** One attempt at a job, on a worker. */
export class Task {
  readonly attempt = newId();
  private readonly ending = new AbortController();
  readonly signal = this.ending.signal;
  private readonly shell: Shell;
  private arrived?: (bytes: number) => void;

  constructor(private readonly station: Station, readonly job: string, readonly order: Order) {
    // Home has asked the user already.
    this.shell = new Shell({ sandbox: station.sandboxed ? 'auto' : 'off', ask: () => Promise.resolve({ choice: 'yes' }) });
  }

  cancel(): void {
    this.ending.abort(new Problem('failed', 'cancelled'));
  }

  hear(reply: Reply): void {
    if (reply.is === 'cancel') this.cancel();
    else this.arrived?.(reply.bytes);
  }

  /** Resolves with a few words for the log, once the command's processes have ended. */
  async run(opening: Promise<Depot>): Promise<string> {
    const { station, order } = this;
    try {
      const [depot] = await Promise.all([opening, this.report({ is: 'taken', worker: station.id, name: station.name })]);
      await depot.stock(order, (has) => this.fetch(has));
      const berth = depot.berthFor(order);
      const ending = await berth.turns.run(() => this.runIn(berth, depot)).finally(() => order.kind === 'check' && berth.release(order.place));
      await this.report(ending);
      berth.refresh();
      return ending.code === undefined ? 'timed out' : `exit status ${ending.code}`;
    } catch (error) {
      if (this.signal.aborted) return 'cancelled';
      if (error instanceof Vacated) return await this.report({ is: 'vacated' }).then(() => 'its worktree is gone');
      const text = messageOf(error).slice(0, 50_000);
      await this.report(error instanceof SetupFailed ? { is: 'setup-failed', output: text } : { is: 'declined', reason: text });
      return error instanceof SetupFailed ? 'setup failed' : `declined: ${text}`;
    } finally {
      await this.shell.close();
    }
  }

  private async runIn(berth: Berth, depot: Depot): Promise<Ending> {
    const { station, order, signal } = this;
    const { kind, network, timeoutMs } = order;
    signal.throwIfAborted();
    if (order.resumes && !berth.resumes(order)) throw new Vacated();
    const resumed = await berth.ready(order, () => this.setUp(berth)).catch((error: unknown) => {
      if (!signal.aborted && !(error instanceof SetupFailed)) depot.forget();
      berth.release(order.place);
      throw error;
    });
    // With no sandbox nothing can keep a command from writing, and what it writes is then left behind.
    const readOnly = station.sandboxed && (kind === 'read-only' || kind === 'look');
    const { code, output } = await this.execute(berth.place, { command: order.command, readOnly, network, timeoutMs, onStart: () => this.send({ is: 'started' }) });
    const ending: Ending = { is: 'ended', code, output, resumed, installed: berth.installed.slice(0, MOST_PATHS), kept: [] };
    if (kind === 'check' || kind === 'look') return ending;

    const { root, temp } = berth.place;
    const { tree, ignored } = await berth.save();
    ending.kept = [...(holdsData(temp) ? ['/tmp'] : []), ...ignored.map((file) => file.replace(/\/$/, ''))].slice(0, MOST_PATHS);
    if (kind !== 'change' || tree === order.tree) return ending;
    const bytes = await encodeResult(depot.shadow, root, order.tree, tree);
    await sendParcel(station.redis, keys.parcel(this.attempt, 'result'), bytes, signal);
    return { ...ending, result: { tree, bytes: bytes.length } };
  }

  private async setUp(berth: Berth): Promise<void> {
    const { setup } = this.order;
    const result = setup && (await this.execute(berth.place, { ...setup, readOnly: false }));
    if (result && result.code !== 0) throw new SetupFailed(result.output);
  }

  /** In the command and in its output, the worktree has the path that it has at home. */
  private async execute(bare: Place, request: Omit<CommandRequest, 'place' | 'signal'>): Promise<Pick<Ending, 'code' | 'output'>> {
    const { order: { root }, station, signal } = this;
    const place = { ...bare, secrets: station.secrets };
    const asAtHome = (text: string) => text.replaceAll(place.root, () => root).slice(0, 60_000);
    const command = aimAtOwnTree(await loadParser(), request.command, { ...place, checkout: root });
    let unsent: Capture | undefined;
    const timer = setInterval(() => {
      if (unsent) this.send({ is: 'output', text: asAtHome(unsent.text()) });
      unsent = undefined;
    }, STREAM_MS);
    try {
      const result = await this.shell.run({ ...request, command, place, signal, onOutput: (chunk) => (unsent ??= new Capture(STREAM_BYTES)).add(chunk) });
      if (result.is === 'refused' || result.is === 'background') throw new Problem('refused', result.is === 'refused' ? result.reason : 'Nothing runs in the background here.');
      return { code: result.is === 'exited' ? result.code : undefined, output: asAtHome(result.output) };
    } finally {
      clearInterval(timer);
    }
  }

  private async fetch(has: string[]): Promise<Buffer> {
    const { signal } = this;
    signal.throwIfAborted();
    const bytes = await new Promise<number>((resolve, reject) => {
      this.arrived = resolve;
      signal.addEventListener('abort', () => reject(signal.reason as Error));
      this.send({ is: 'wants', has });
    });
    return receiveParcel(this.station.redis, keys.parcel(this.attempt, 'objects'), bytes, signal);
  }

  /** With nobody listening, home is gone and the work is for nothing. */
  private async report(report: Report): Promise<void> {
    const { station, order, job, attempt } = this;
    const heard = await station.redis.publish(channelOf(order.home), JSON.stringify({ v: PROTOCOL, job, attempt, report })).catch(() => 0);
    if (!heard) this.cancel();
  }

  private send(report: Report): void {
    void this.report(report);
  }
}
