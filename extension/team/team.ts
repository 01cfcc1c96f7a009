import type { Repository } from '../git/repository';
import { Supplies } from '../git/supplies';
import type { Model } from '../models/model';
import { messageOf } from '../protocol/problem';
import type { Answer } from '../protocol/questions';
import type { Settings } from '../protocol/settings';
import type { RunState } from '../protocol/state';
import { isDiskFull } from '../store/files';
import { Scope } from '../system/abort';
import { Slots } from '../system/slots';
import { Approvals } from './approvals';
import { Board } from './board';
import { Checks } from './checks';
import { Crew } from './crew';
import { Destination } from './destination';
import type { Host } from './host';
import { Halt } from './interruptions';
import type { Ledger } from './ledger';
import { MergeQueue } from './merge-queue';
import { Outfit } from './outfit';
import { Secrets } from './secrets';
import { SharedBoard } from './shared-board';
import { Workers } from './workers';

/** What a session remembers from one message to the next, so as not to repeat itself. */
export interface Memo {
  warnings: Set<string>;
  answers: Map<string, Answer>;
}

/** Everything that a run needs while something in it is working. It is made when work starts, and owns that work until it ends. */
export class Team {
  readonly approvals: Approvals;
  readonly slots: Slots;
  readonly destination = new Destination(this);
  readonly checks = new Checks(this);
  readonly queue = new MergeQueue(this);
  readonly board = new Board(this);
  readonly crew = new Crew(this);
  readonly workers = new Workers(this);
  readonly cards: SharedBoard;
  /** Aborts when the lead's turn ends, for whatever waits on the lead. */
  leading = new Scope();
  private readonly scope = new Scope();
  readonly signal = this.scope.signal;
  private readonly tasks = new Set<Promise<unknown>>();
  private outfitted?: Promise<Outfit>;
  private concealed?: Promise<Secrets>;
  private stocked?: { dispatches: number; supplies: Promise<Supplies> };

  constructor(readonly host: Host, readonly repository: Repository, readonly ledger: Ledger, readonly settings: Settings, readonly memo: Memo) {
    this.cards = new SharedBoard(repository, ledger);
    this.approvals = new Approvals(ledger, repository.consents, host.allowed);
    this.slots = new Slots(settings.maxConcurrent);
  }

  get state(): RunState {
    return this.ledger.state;
  }

  get run(): string {
    return this.state.run as string;
  }

  get isWorking(): boolean {
    return this.tasks.size > 0;
  }

  /** Work that needs no model, such as landing a held job, never asks for one. */
  outfit(model?: Model): Promise<Outfit> {
    return (this.outfitted ??= Outfit.load(this, model));
  }

  /** Ends the MCP servers. */
  async unfit(): Promise<void> {
    await (await this.outfitted?.catch(() => undefined))?.mcp.close();
  }

  /** Looked for anew after each dispatch, as the lead or the user may have installed something since the last. */
  supplies(): Promise<Supplies> {
    const dispatches = this.state.dispatches.length;
    if (this.stocked?.dispatches !== dispatches) {
      this.stocked = { dispatches, supplies: this.destination.listing().then(({ submodules }) => new Supplies(this.repository.checkout, submodules)) };
    }
    return this.stocked.supplies;
  }

  secrets(): Promise<Secrets> {
    return (this.concealed ??= Secrets.find(this.repository.checkout));
  }

  warnOnce(text: string): void {
    if (!this.memo.warnings.has(text)) this.ledger.notice('warning', text);
    this.memo.warnings.add(text);
  }

  /** Owns a piece of work. An error that nothing else has handled is shown. */
  track(task: Promise<unknown>): void {
    const tracked = task
      .catch((error: unknown) => {
        if (!this.haltFor(error)) this.ledger.notice('error', messageOf(error));
      })
      .finally(() => this.tasks.delete(tracked));
    this.tasks.add(tracked);
  }

  /** Resolves when no work is left. */
  async settled(): Promise<void> {
    while (this.tasks.size) await Promise.all(this.tasks);
  }

  halt(reason: Halt): void {
    this.scope.abort(reason);
  }

  /** The halt that this error amounts to, if any. A full disk pauses the whole run. */
  haltFor(error: unknown): Halt | undefined {
    if (error instanceof Halt) return error;
    if (!isDiskFull(error)) return undefined;
    const halt = new Halt('paused', `The disk is full (${messageOf(error)}). Nothing is lost: free some space, then resume the run.`);
    this.halt(halt);
    return halt;
  }
}
