import { Repository } from '../git/repository';
import type { RunEvent } from '../protocol/events';
import { Problem } from '../protocol/problem';
import type { Settings } from '../protocol/settings';
import { isLive, type Job, type RunState } from '../protocol/state';
import type { Host } from './host';
import type { Halt } from './interruptions';
import { recoverEdit } from './lead-edits';
import { Ledger } from './ledger';
import { resolveSettings } from './settings';
import { Shift } from './shift';
import { type Memo, Team } from './team';
import { abandonInterrupted } from './turns';

export interface Listener {
  /** `event` has been applied to `state` already. */
  event(event: RunEvent): void;
  /** `state` is another object now. */
  reset?(): void;
}

/** A session's hold on its repository and on the run that it shows: which run is open, and whether a team is at work on it. */
export class Custody {
  readonly listeners = new Set<Listener>();
  private readonly announce = (event: RunEvent) => this.listeners.forEach((listener) => listener.event(event));
  ledger = new Ledger(this.announce);
  private shift?: Shift;
  private opened?: Repository;
  private readonly memo: Memo = { warnings: new Set(), answers: new Map() };

  constructor(private readonly host: Host) {}

  get state(): RunState {
    return this.ledger.state;
  }

  /** The team, while it can take on more work. */
  get team(): Team | undefined {
    return this.shift?.isOpen ? this.shift.team : undefined;
  }

  async repository(): Promise<Repository> {
    const { folder, home, buffers } = this.host;
    return (this.opened ??= await Repository.open(folder, home, buffers));
  }

  /** With `fresh`, git's configuration is read again too. `earlier` are those of the turn that is being carried on. */
  async settings(fresh = false, earlier?: Settings): Promise<ReturnType<typeof resolveSettings>> {
    const layers = await this.host.settings();
    if (fresh && !this.team) {
      await this.rested();
      this.opened = undefined;
    }
    return resolveSettings(layers, (await this.repository()).checkout.root, earlier);
  }

  /** Shows a stored run, by its id or the start of it, or else the latest. */
  async open(run?: string): Promise<void> {
    await this.requireRest();
    const { runs } = await this.repository();
    const ids = runs.ids();
    const id = run ? (ids.find((known) => known === run) ?? ids.find((known) => known.startsWith(run))) : ids[0];
    if (!id) throw new Problem('usage', run ? `This repository has no run named "${run}".` : 'This repository has no runs yet.');
    this.show(await Ledger.load(runs, id, this.announce));
  }

  async openNew(): Promise<void> {
    await this.requireRest();
    this.memo.warnings.clear();
    this.show(new Ledger(this.announce));
  }

  withJob<T>(id: string, action: (team: Team, job: Job) => Promise<T> | T): Promise<T> {
    return this.withRun((team) => {
      const job = Object.hasOwn(team.state.jobs, id) ? team.state.jobs[id] : undefined;
      if (!job) throw new Problem('usage', `This run has no job ${id}.`);
      return action(team, job);
    });
  }

  /** Acts on the open run, or else the latest, outside a turn or within one. */
  async withRun<T>(action: (team: Team) => Promise<T> | T): Promise<T> {
    if (!this.state.run) await this.open();
    const settings = this.team?.settings ?? (await this.settings(true, this.state.turn?.settings)).settings;
    return this.work(settings, async (team) => {
      await abandonInterrupted(team);
      return action(team);
    });
  }

  /** Runs `action` with the team that is at work, or with a new one. */
  async work<T>(settings: Settings, action: (team: Team) => Promise<T>): Promise<T> {
    let finish = (): void => undefined;
    const pending = new Promise<void>((resolve) => (finish = resolve));
    try {
      let { team } = this;
      if (team) team.track(pending);
      else {
        await this.rested();
        const repository = await this.repository();
        await this.settleTornWrite(repository, settings);
        const owned = await this.own(repository);
        this.shift = new Shift((team = new Team(this.host, repository, this.ledger, settings, this.memo)), owned, pending);
        await team.destination.recover();
        await recoverEdit(team);
      }
      return await action(team);
    } finally {
      finish();
    }
  }

  halt(reason: Halt): void {
    this.shift?.team.halt(reason);
  }

  /** Resolves when no team is at work, and its locks are released. */
  async rested(): Promise<void> {
    await this.shift?.ended;
  }

  private async requireRest(): Promise<void> {
    const { turn, jobs } = this.state;
    if (this.team && (turn?.status.is === 'running' || Object.values(jobs).some(isLive))) throw new Problem('refused', 'The team is still working. Wait for it, or stop it first.');
    await this.rested();
  }

  /** Nothing builds on a checkout that another run's crash left half written. */
  private async settleTornWrite(repository: Repository, settings: Settings): Promise<void> {
    const { runs } = repository;
    const run = repository.writer();
    if (!run || run === this.state.run || runs.isOwned(run) || !runs.ids().includes(run)) return;
    const ledger = await Ledger.load(runs, run, (event) => event.type === 'notice' && this.ledger.notice(event.level, event.text)).catch((error: unknown) => {
      if (!(error instanceof Problem) || error.code !== 'failed') throw error;
      repository.markWriter(undefined);
      this.ledger.notice('warning', `A landing of run ${run} was cut short and cannot be settled, so the checkout may hold part of it. ${error.message}`);
    });
    if (!ledger?.state.writing) return;
    await ledger.borrow(runs, () => {
      ledger.notice('info', `Settling a landing of run ${run} that was cut short.`);
      return new Team(this.host, repository, ledger, settings, this.memo).destination.recover();
    });
  }

  /** Takes the run's lock, first catching up with whatever another process has added. */
  private async own({ runs }: Repository) {
    const run = this.state.run ?? runs.newId();
    for (;;) {
      const journal = runs.own(run, this.ledger.length);
      if (journal) return { run, journal };
      this.show(await Ledger.load(runs, run, this.announce));
    }
  }

  private show(ledger: Ledger): void {
    Object.assign(ledger.state, { armed: this.state.armed, mode: this.state.mode });
    this.ledger = ledger;
    for (const listener of this.listeners) listener.reset?.();
  }
}
