import { repositoryInstructions } from '../agent/instructions';
import { Seats } from '../agent/seats';
import type { Repository } from '../git/repository';
import { Supplies } from '../git/supplies';
import type { Model } from '../models/model';
import { messageOf } from '../protocol/problem';
import type { Settings } from '../protocol/settings';
import type { RunState } from '../protocol/state';
import { isDiskFull } from '../store/files';
import { Approvals } from './approvals';
import { Board } from './board';
import { Budget } from './budget';
import { Checks } from './checks';
import { Destination } from './destination';
import { Gateway } from './gateway';
import type { Host } from './host';
import { Halt, Scope } from './interruptions';
import type { Ledger } from './ledger';
import { MergeQueue } from './merge-queue';
import { Slots } from './slots';

/** Everything that a run needs while something in it is working. It is made when work starts, and owns that work until it ends. */
export class Team {
  readonly seats = new Seats();
  readonly approvals: Approvals;
  readonly slots: Slots;
  readonly destination = new Destination(this);
  readonly checks = new Checks(this);
  readonly queue = new MergeQueue(this);
  readonly board = new Board(this);
  private readonly scope = new Scope();
  readonly signal = this.scope.signal;
  private readonly tasks = new Set<Promise<unknown>>();
  private opened?: Promise<Gateway>;
  private stocked?: Promise<Supplies>;
  private instructed?: string;

  constructor(readonly host: Host, readonly repository: Repository, readonly ledger: Ledger, public settings: Settings) {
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
  gateway(model?: Model): Promise<Gateway> {
    const open = async () => Gateway.open(model ?? (await this.host.model(this.settings)), this.settings, this.ledger, new Budget(this.ledger, this.approvals, this.signal));
    return (this.opened ??= open());
  }

  supplies(): Promise<Supplies> {
    return (this.stocked ??= this.destination.listing().then(({ submodules }) => new Supplies(this.repository.checkout, submodules)));
  }

  instructions(): string {
    return (this.instructed ??= repositoryInstructions(this.repository.checkout.root));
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
