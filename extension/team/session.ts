import { existsSync } from 'node:fs';
import { canWrite } from '../agent/seats';
import { diff, filesOf, patch, readFile } from '../git/trees';
import { providers } from '../models/providers';
import { type Catalogue, PRESETS, type SetUpPlan, TIERS } from '../protocol/catalogue';
import type { Command } from '../protocol/commands';
import { CONCEALED } from '../protocol/settings';
import type { RunState } from '../protocol/state';
import { plural } from '../protocol/wording';
import type { Memory } from '../store/memory';
import { Serial } from '../system/serial';
import { Custody, type Listener } from './custody';
import { applyHeld, type Conflict } from './decisions';
import { type Difference, differencesOf, stepsOf } from './differences';
import type { Host } from './host';
import { clean, type Cleanup, listRuns, type RunSummary, salvageAbandoned } from './housekeeping';
import { Halt } from './interruptions';
import { Kit, ModelChoice } from './kit';
import { Orders } from './orders';
import { requireStatus } from './reopening';
import { boardText, SharedBoard } from './shared-board';

export type { Cleanup, Conflict, Difference, Listener, RunSummary };

/** One front end's view of one repository: commands go in, events come out. Constructing it touches nothing. */
export class Session {
  private readonly custody: Custody;
  private readonly orders: Orders;
  /** Commands take turns, except those that must get through to one that is waiting. */
  private readonly commands = new Serial();

  constructor(private readonly host: Host) {
    this.custody = new Custody(host);
    this.orders = new Orders(host, this.custody);
  }

  get state(): RunState {
    return this.custody.state;
  }

  /** Returns the function that unsubscribes. */
  subscribe(listener: Listener): () => void {
    this.custody.listeners.add(listener);
    return () => this.custody.listeners.delete(listener);
  }

  /** Resolves once the command is accepted; a turn then goes on by itself. Rejects with a `Problem`. */
  async send(command: Command): Promise<void> {
    if (command.type === 'answer') return this.custody.team?.approvals.answer(command.id, command.answer);
    if (command.type === 'stop' && !command.job) return this.stopAll(new Halt('stopped', 'Stopped.'));
    return this.commands.run(() => this.orders.carryOut(command));
  }

  /** Resolves when nothing is running. */
  async idle(): Promise<void> {
    await this.commands.drained();
    await this.custody.rested();
  }

  /** Stops everything, saves work and releases locks. A turn that was running is offered for resuming next time. */
  close(): Promise<void> {
    return this.stopAll(new Halt('interrupted', 'The window was closed.'));
  }

  async root(): Promise<string> {
    return (await this.custody.repository()).checkout.root;
  }

  /** One line on the mode, the model and the progress. Never rejects. */
  status(): Promise<string> {
    return this.orders.status();
  }

  /** Newest first. */
  async runs(most?: number): Promise<RunSummary[]> {
    return listRuns(await this.custody.repository(), most);
  }

  async catalogue(): Promise<Catalogue> {
    const { settings } = await this.custody.settings();
    const kit = await Kit.load(this.host, await this.root(), settings);
    const choice = await this.host.model(settings).then((model) => ModelChoice.of(this.host, settings, model), () => undefined);
    const tiers = choice ? PRESETS.map((preset) => [preset, Object.fromEntries(TIERS.map((tier) => [tier, choice.forTier(tier, preset)]))] as const) : [];
    const listed = choice?.available?.length ? choice.available : (Object.entries(providers).find(([name]) => name === choice?.provider && name !== 'openai-compatible')?.[1].suggestions ?? []);
    return {
      settings: { ...settings, ...CONCEALED },
      seats: kit.seats.delegatesOf(kit.seats.get('lead')).map((seat) => ({ name: seat.name, description: seat.description, writes: canWrite(seat) })),
      presets: Object.fromEntries(tiers),
      models: choice ? [...new Set([choice.chosen, ...tiers.flatMap(([, models]) => Object.values(models)), ...listed.map((id) => `${choice.provider}/${id}`)])] : [],
      teams: kit.teams.teams.map(({ name, description, members, source }) => ({ name, description, members: members.map((member) => member.name), source })),
      problems: [...kit.problems, ...kit.teams.problems],
    };
  }

  /** One agent's changes, landed or not, and as they stand if it is running; without one, those of the whole run. */
  async differences(agent?: string): Promise<Difference[]> {
    await this.salvageOpenRun();
    const job = agent ? this.state.jobs[agent] : undefined;
    const after = job && (await this.custody.team?.board.benchOf(job)?.peek());
    const before = job?.start?.base;
    if (!job || !after || !before) return differencesOf(this.state, agent);
    return filesOf(await diff((await this.custody.repository()).shadow, before, after)).map((file) => ({ ...file, agent: job.id, before, after }));
  }

  /** A job's own changes, a member's or the lead's, as a patch. */
  async patch(agent: string): Promise<Uint8Array> {
    await this.salvageOpenRun();
    const { shadow } = await this.custody.repository();
    return Buffer.concat(await Promise.all(stepsOf(this.state, agent).map(({ before, after }) => patch(shadow, before, after))));
  }

  /** Undefined when the tree has no such file. */
  async readFile(tree: string, path: string): Promise<Uint8Array | undefined> {
    return /^[0-9a-f]+$/.test(tree) ? readFile((await this.custody.repository()).shadow, tree, path) : undefined;
  }

  /** The folder that a running child works in. */
  worktreeOf(id: string): string | undefined {
    const job = this.state.jobs[id];
    return job && this.custody.team?.board.benchOf(job)?.show();
  }

  /** Lands what merges cleanly of a held job, leaves conflicted files as the user has them, and returns those for a merge editor. */
  applyHeld(id: string): Promise<Conflict[]> {
    return this.commands.run(() => this.custody.withJob(id, (team, job) => {
      requireStatus(job, ['held', 'failed', 'stopped'], 'applied');
      return applyHeld(team, job);
    }));
  }

  /** `dryRun` only measures. */
  clean(options: { dryRun?: boolean; unlanded?: boolean }): Promise<Cleanup> {
    return this.commands.run(async () => {
      const repository = await this.custody.repository();
      const cleanup = await clean(repository, options);
      if (this.state.run && !repository.runs.ids().includes(this.state.run)) await this.custody.openNew();
      return cleanup;
    });
  }

  async planSetUp(): Promise<SetUpPlan> {
    return (await import('./set-up')).planSetUp(await this.root());
  }

  async applySetUp(plan: SetUpPlan): Promise<void> {
    (await import('./set-up')).applySetUp(await this.root(), plan);
  }

  /** Puts the repository's open cards into `state.cards`. */
  async loadBoard(): Promise<void> {
    new SharedBoard(await this.custody.repository(), this.custody.ledger).sync();
  }

  /** The whole board as the lead is shown it, with nothing left out. */
  async boardText(): Promise<string> {
    await this.loadBoard();
    return boardText(this.state.cards, (await this.memory()).notes(), Infinity);
  }

  /** Returns a few sentences for the user. */
  async importBeads(file: string): Promise<string> {
    const [{ importBeads, readBeadsFile }, { cards }] = await Promise.all([import('./beads'), this.custody.repository()]);
    const text = readBeadsFile(file);
    let notes: string[] = [];
    const changed = cards.change((existing) => ({ notes } = importBeads(text, file, existing)).cards);
    await this.loadBoard();
    return [`Imported ${plural(changed.length, 'job')}.`, ...notes].join(' ');
  }

  async exportBeads(): Promise<string> {
    return (await import('./beads')).exportBeads((await this.custody.repository()).cards.read());
  }

  async memory(): Promise<Memory> {
    return (await this.custody.repository()).memory;
  }

  /** A Markdown file with one note a line, which the user may edit. */
  async memoryFile(): Promise<string> {
    const memory = await this.memory();
    if (!existsSync(memory.file)) memory.change((notes) => notes);
    return memory.file;
  }

  private async salvageOpenRun(): Promise<void> {
    const { run, turn } = this.state;
    if (turn?.status.is !== 'interrupted' || this.custody.team) return;
    await this.commands.run(async () => {
      await salvageAbandoned(await this.custody.repository(), run);
      await this.custody.open(run);
    });
  }

  private async stopAll(halt: Halt): Promise<void> {
    this.custody.halt(halt);
    // A command that was under way may have started a team since.
    await this.commands.drained();
    this.custody.halt(halt);
    await this.custody.rested();
  }
}
