import { Repository } from '../git/repository';
import { patch, readFile } from '../git/trees';
import type { Command } from '../protocol/commands';
import { type Forced, LEAD, type RunEvent } from '../protocol/events';
import type { UserMessage } from '../protocol/messages';
import { messageOf, Problem } from '../protocol/problem';
import type { Settings } from '../protocol/settings';
import { canResume, isLive, type Job, type RunState } from '../protocol/state';
import { MESSAGE_LIMIT, narrow, parseTeamArgument, type TeamFlags } from '../protocol/team-argument';
import { forcedText, progressOf } from '../protocol/wording';
import { Serial } from '../store/serial';
import { accept, applyHeld, type Conflict, reject, undo } from './decisions';
import { type Difference, differencesOf } from './differences';
import { directive } from './forced';
import type { Host } from './host';
import { clean, type Cleanup, listRuns, type RunSummary, salvageAbandoned } from './housekeeping';
import { Halt } from './interruptions';
import { Ledger } from './ledger';
import { comment, discard, requireStatus, retry } from './reopening';
import { resolveSettings } from './settings';
import { Shift } from './shift';
import type { Team } from './team';
import { abandonInterrupted, beginTurn, resumeTurn } from './turns';

export { stateHome } from '../store/home';
export { createDemo } from './demo';
export type { Cleanup, Conflict, Difference, RunSummary };

export interface Listener {
  /** `event` has been applied to `state` already. */
  event(event: RunEvent): void;
  /** `state` is another object now. */
  reset?(): void;
}

/** One front end's view of one repository: commands go in, events come out. Constructing it touches nothing. */
export class Session {
  private readonly listeners = new Set<Listener>();
  private readonly announce = (event: RunEvent) => this.listeners.forEach((listener) => listener.event(event));
  private ledger = new Ledger(this.announce);
  private shift?: Shift;
  private opened?: Repository;
  /** Commands take turns, except those that must get through to one that is waiting. */
  private readonly commands = new Serial();

  constructor(private readonly host: Host) {}

  get state(): RunState {
    return this.ledger.state;
  }

  /** Returns the function that unsubscribes. */
  subscribe(listener: Listener): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  /** Resolves once the command is accepted; a turn then goes on by itself. Rejects with a `Problem`. */
  async send(command: Command): Promise<void> {
    if (command.type === 'answer') return this.shift?.team.approvals.answer(command.id, command.answer);
    if (command.type === 'stop' && !command.job) return this.stopAll();
    return this.commands.run(() => this.carryOut(command));
  }

  /** Resolves when nothing is running. */
  async idle(): Promise<void> {
    await this.commands.drained();
    await this.shift?.ended;
  }

  async root(): Promise<string> {
    return (await this.repository()).checkout.root;
  }

  /** One line on the mode, the model and the progress. Never rejects. */
  async status(): Promise<string> {
    const { armed, turn } = this.state;
    const progress = progressOf(this.state);
    const doing = progress ? ` ${progress.ended} of ${progress.total} jobs have ended.` : turn?.status.is === 'running' ? ' The lead is working.' : '';
    const set = await this.settings().then(({ settings }) => `Team: ${settings.team}; maxSubagents: ${settings.maxSubagents}; model: ${settings.model || 'none chosen'}.`, messageOf);
    return `Forced team mode is ${armed ? `on, with ${forcedText(armed)}` : 'off'}.${doing} ${set}`;
  }

  /** Newest first. */
  async runs(most?: number): Promise<RunSummary[]> {
    return listRuns(await this.repository(), most);
  }

  /** One agent's changes, landed or not; without one, those of the whole run. */
  async differences(agent?: string): Promise<Difference[]> {
    await this.salvageOpenRun();
    return differencesOf(this.state, agent);
  }

  /** A job's own changes, or the lead's, as a patch. */
  async patch(agent: string): Promise<Uint8Array> {
    await this.salvageOpenRun();
    const { shadow } = await this.repository();
    const work = this.state.jobs[agent]?.work;
    const steps = work ? [{ before: work.base, after: work.tree }] : this.state.landings.filter((landing) => landing.agent === agent);
    return Buffer.concat(await Promise.all(steps.map(({ before, after }) => patch(shadow, before, after))));
  }

  /** Undefined when the tree has no such file. */
  async readFile(tree: string, path: string): Promise<Uint8Array | undefined> {
    return /^[0-9a-f]+$/.test(tree) ? readFile((await this.repository()).shadow, tree, path) : undefined;
  }

  /** Lands what merges cleanly of a held job, leaves conflicted files as the user has them, and returns those for a merge editor. */
  applyHeld(id: string): Promise<Conflict[]> {
    return this.commands.run(() => this.withJob(id, (team, job) => {
      requireStatus(job, ['held', 'failed', 'stopped'], 'applied');
      return applyHeld(team, job);
    }));
  }

  /** `dryRun` only measures. */
  clean(options: { dryRun?: boolean; unlanded?: boolean }): Promise<Cleanup> {
    return this.commands.run(async () => {
      const repository = await this.repository();
      const cleanup = await clean(repository, options);
      if (this.state.run && !repository.runs.ids().includes(this.state.run)) this.show(new Ledger(this.announce));
      return cleanup;
    });
  }

  /** Stops everything, saves work and releases locks. A turn that was running is offered for resuming next time. */
  close(): Promise<void> {
    return this.stopAll(new Halt('interrupted', 'The window was closed.'));
  }

  private async carryOut(command: Exclude<Command, { type: 'answer' }>): Promise<void> {
    switch (command.type) {
      case 'say':
        return this.submit(command.text);
      case 'team': {
        const argument = parseTeamArgument(command.argument);
        if (argument.is === 'brief') return this.submit(argument.brief, argument);
        if (argument.is !== 'status') await this.carryOut({ type: argument.is === 'on' ? 'arm' : 'disarm' });
        return this.ledger.notice('info', await this.status());
      }
      case 'arm': {
        const { settings } = await this.settings().catch(() => resolveSettings(this.host.settings()));
        const { forced, narrowed } = narrow({ count: command.count, readOnly: false }, settings.maxSubagents);
        if (narrowed) this.ledger.notice('warning', narrowed);
        return this.ledger.emit({ type: 'armed', forced });
      }
      case 'disarm':
        return this.ledger.emit({ type: 'armed' });
      case 'newRun':
        await this.requireRest();
        return this.show(new Ledger(this.announce));
      case 'open':
        return this.open(command.run);
      case 'resume':
        return this.resume(command.run);
      case 'stop':
        return this.withJob(command.job as string, async (team, job) => (isLive(job) ? team.board.dismiss(job, { is: 'stopped', withRun: false }) : undefined));
      case 'retry':
        return this.withJob(command.job, retry);
      case 'discard':
        return this.withJob(command.job, discard);
      case 'comment':
        return this.withJob(command.job, (team, job) => comment(team, job, command.text));
      case 'accept':
        return this.withRun((team) => accept(team, command.job, command.paths));
      case 'reject':
        return this.withRun((team) => reject(team, command.job, command.paths));
      case 'undo':
        return this.withRun((team) => undo(team, command));
    }
  }

  private async submit(text: string, flags?: TeamFlags): Promise<void> {
    if (!text.trim()) throw new Problem('usage', 'The message is empty.');
    if (text.length > MESSAGE_LIMIT) throw new Problem('usage', `The message has ${text.length} characters, and the limit is ${MESSAGE_LIMIT}. Put the material in a file, and name the file.`);
    const plain: UserMessage = { role: 'user', from: 'user', text };
    if (this.shift?.isOpen && this.state.turn?.status.is === 'running') {
      if (flags) throw new Problem('refused', 'The lead is still working. Wait for it, stop it, or send it a plain message.');
      return this.ledger.emit({ type: 'mail.sent', agent: LEAD, message: plain });
    }
    const { settings, ignored } = await this.settings(true);
    const model = await this.host.model(settings);
    const armed = flags ?? (this.state.armed && { count: this.state.armed.count, readOnly: false });
    const { forced, narrowed }: { forced?: Forced; narrowed?: string } = armed ? narrow(armed, settings.maxSubagents) : {};
    await this.work(settings, async (team) => {
      await team.gateway(model);
      if (forced) this.ledger.emit({ type: 'armed', forced: { count: forced.count, parts: [], readOnly: false } });
      await beginTurn(team, { message: flags && forced ? directive(forced, text) : plain, forced, notices: [...ignored, narrowed ?? []].flat() });
    });
  }

  private async resume(run = this.state.run): Promise<void> {
    await this.open(run);
    const { turn } = this.state;
    if (!turn || !canResume(this.state)) throw new Problem('refused', `Run ${this.state.run} ran to its end, so there is nothing to resume.`);
    const settings = (await this.settings(true, turn.settings)).settings;
    const model = await this.host.model(settings);
    await this.work(settings, async (team) => {
      await team.gateway(model);
      resumeTurn(team);
    });
  }

  private async open(run?: string): Promise<void> {
    await this.requireRest();
    const { runs } = await this.repository();
    const ids = runs.ids();
    const id = run ? (ids.find((known) => known === run) ?? ids.find((known) => known.startsWith(run))) : ids[0];
    if (!id) throw new Problem('usage', run ? `This repository has no run named "${run}".` : 'This repository has no runs yet.');
    this.show(await Ledger.load(runs, id, this.announce));
  }

  private async salvageOpenRun(): Promise<void> {
    const { run, turn } = this.state;
    if (turn?.status.is !== 'interrupted' || this.shift?.isOpen) return;
    await this.commands.run(async () => {
      await salvageAbandoned(await this.repository(), run);
      await this.open(run);
    });
  }

  private withJob<T>(id: string, action: (team: Team, job: Job) => Promise<T>): Promise<T> {
    return this.withRun((team) => {
      const job = Object.hasOwn(team.state.jobs, id) ? team.state.jobs[id] : undefined;
      if (!job) throw new Problem('usage', `This run has no job ${id}.`);
      return action(team, job);
    });
  }

  /** Acts on the open run, or else the latest, outside a turn or within one. */
  private async withRun<T>(action: (team: Team) => Promise<T>): Promise<T> {
    if (!this.state.run) await this.open();
    const settings = this.shift?.isOpen ? this.shift.team.settings : (await this.settings(true, this.state.turn?.settings)).settings;
    return this.work(settings, async (team) => {
      await abandonInterrupted(team);
      return action(team);
    });
  }

  /** Runs `action` with the team that is at work, or with a new one. */
  private async work<T>(settings: Settings, action: (team: Team) => Promise<T>): Promise<T> {
    let finish = (): void => undefined;
    const pending = new Promise<void>((resolve) => (finish = resolve));
    try {
      if (this.shift?.isOpen) this.shift.team.track(pending);
      else {
        await this.shift?.ended;
        const repository = await this.repository();
        const owned = await this.own(repository);
        this.shift = new Shift(this.host, repository, this.ledger, settings, owned, pending);
        await this.shift.team.destination.recover();
      }
      return await action(this.shift.team);
    } finally {
      finish();
    }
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
    ledger.state.armed = this.state.armed;
    this.ledger = ledger;
    for (const listener of this.listeners) listener.reset?.();
  }

  private async stopAll(halt = new Halt('stopped', 'Stopped.')): Promise<void> {
    this.shift?.team.halt(halt);
    // A command that was under way may have started a team since.
    await this.commands.drained();
    this.shift?.team.halt(halt);
    await this.shift?.ended;
  }

  private async requireRest(): Promise<void> {
    const { turn, jobs } = this.state;
    if (this.shift?.isOpen && (turn?.status.is === 'running' || Object.values(jobs).some(isLive))) throw new Problem('refused', 'The team is still working. Wait for it, or stop it first.');
    await this.shift?.ended;
  }

  /** With `fresh`, git's configuration is read again too. `earlier` are those of the turn that is being carried on. */
  private async settings(fresh = false, earlier?: Settings): Promise<ReturnType<typeof resolveSettings>> {
    const layers = this.host.settings();
    if (fresh && !this.shift?.isOpen) {
      await this.shift?.ended;
      this.opened = undefined;
    }
    return resolveSettings(layers, await this.root(), earlier);
  }

  private async repository(): Promise<Repository> {
    const { folder, home, buffers } = this.host;
    return (this.opened ??= await Repository.open(folder, home, buffers));
  }
}
