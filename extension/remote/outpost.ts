import fs from 'node:fs';
import path from 'node:path';
import { isWithin, toRaw } from '../git/git';
import type { Placement } from '../protocol/events';
import { messageOf, Problem } from '../protocol/problem';
import { listText, oneLine } from '../protocol/wording';
import { isDiskFull } from '../store/files';
import { Serial } from '../system/serial';
import { clip } from '../tools/bounds';
import type { Place } from '../tools/place';
import { type CommandResult, type Errand, OUTPUT_LIMIT } from '../tools/shell';
import type { Fleet } from './fleet';
import { Withheld } from './packs';
import { validateResult, writeChanges } from './results';
import { lackedBy, namedIn, readsFiles, reasonToDoubt, reasonToStay } from './routing';
import { holdsData } from './temp';
import { type Ran, Trip, type Trees } from './trip';
import type { Order } from './wire';

/** Past this many, a result counts as a change to any file. */
const MOST_NAMED = 20;

/** A worktree at home, and who works in it. */
export interface Tenancy {
  agent: string;
  place: Place;
  /** Its trees as they are now, and the ignored paths that were written in it. */
  holding(): Promise<Trees & { ignored: string[] }>;
  /** What readies it; empty for nothing. */
  setup(): string;
  /** Asks as running that command here would. */
  allowsSetup(command: string, network: boolean, signal: AbortSignal): Promise<boolean>;
}

/** A place's worktree on a worker. Ignored files never travel, so its later commands go there too. */
export interface Mooring {
  worker: string;
  name: string;
  /** The last tree that it is known to have. */
  tree: string;
  /** What is only there, each with the command that made it, unless that used the network. */
  kept: Map<string, string | undefined>;
  /** A command with the network may have changed what is installed there. */
  online: boolean;
}

/** Decides where each of one place's commands runs, and brings back what a worker's changed. */
export class Outpost {
  private mooring?: Mooring;
  /** Why its commands stay on this machine from now on. */
  private settled?: string;
  /** What was left on a worker, of which the model has not heard yet. */
  private readonly untold: string[] = [];
  /** A worktree on a worker serves one command at a time. */
  private readonly trips = new Serial();

  constructor(private readonly fleet: Fleet, private readonly id: string, private readonly tenancy: Tenancy, private readonly leave: () => void) {}

  /** Throws for a path that a file tool would wrongly find missing. */
  requireAtHome(file: string): void {
    const { mooring } = this;
    const kept = mooring && [...mooring.kept.keys()].find((made) => isWithin(file, made));
    if (!kept || fs.existsSync(path.join(this.tenancy.place.root, file))) return;
    throw new Problem('refused', `Git ignores ${kept}, so it is only on the worker that runs your commands. Use bash to read or change it.`);
  }

  async route(errand: Errand): Promise<CommandResult> {
    const { analysis, call, background } = errand;
    if (analysis.onlyGit && !background) return this.stay(errand, 'it only reads');
    if (background) this.settled ??= 'it has run a background command';
    try {
      const reason = await this.standingReason();
      if (reason) return await this.stay(errand, reason);
      if (analysis.readOnly && call !== undefined && (await this.readsAtHome(errand))) return await this.stay(errand, 'it only reads', { prepare: false });
      return await this.trips.run(() => this.send(errand));
    } finally {
      if (call === undefined) this.leave();
    }
  }

  private async standingReason(): Promise<string | undefined> {
    const { fleet } = this;
    const supplies = await fleet.home.supplies();
    if (supplies.length && !fleet.home.hasSetup) fleet.bar(`only this machine has ${listText(supplies, 3)}`, 'Ignored files never travel: set `setup` to a command that makes what a worker needs, such as "npm ci".');
    return this.settled ?? fleet.homebound.get(this.tenancy.agent) ?? fleet.barred;
  }

  /** Reading files costs a laptop nothing, so it goes to a worker only for what may be there alone. */
  private async readsAtHome({ command, analysis }: Errand): Promise<boolean> {
    if (!readsFiles(command)) return false;
    const { fleet, tenancy } = this;
    const { root } = tenancy.place;
    const paths = analysis.paths.map((named) => path.resolve(root, ...analysis.folders, named));
    const supply = namedIn(command, await fleet.home.supplies());
    if (this.mooring?.kept.size && !(supply && lackedBy(fleet.installed ?? [], [supply]).length)) return false;
    if (supply) await tenancy.place.prepare(supply);
    // No tree holds what `setup` makes, or an empty folder.
    return !!supply || !(tenancy.setup() || this.mooring) || paths.every((file) => fs.existsSync(file));
  }

  private async send(errand: Errand): Promise<CommandResult> {
    const { fleet, tenancy } = this;
    const { command, network = false, signal } = errand;
    const isCheck = errand.call === undefined;
    const [{ ignored, ...trees }, supplies] = await Promise.all([tenancy.holding(), fleet.home.supplies()]);
    const usedTemp = !this.mooring?.kept.has('/tmp') && holdsData(tenancy.place.temp);
    const reason = reasonToStay({ command, root: tenancy.place.root, network, supplies, installed: fleet.installed, ignored, usedTemp });
    if (reason) return this.stay(errand, reason);

    const kind: Order['kind'] = isCheck ? 'check' : errand.analysis.readOnly ? 'look' : errand.readOnly ? 'read-only' : 'change';
    // A check that needs nothing of the earlier commands goes to whichever worker is free.
    const mooring = isCheck && !this.mooring?.kept.size && !this.mooring?.online ? undefined : this.mooring;
    let ran: Ran | undefined;
    let doubt: string | undefined;
    try {
      ran = await new Trip(fleet, this.id, tenancy, errand, trees, (worker) => this.tell(errand, { worker })).run(kind, mooring);
      doubt = ran && this.doubt(errand, ran, supplies);
      if (ran && !doubt) return await this.accept(errand, ran, trees.tree, supplies);
    } catch (error) {
      signal.throwIfAborted();
      if (isDiskFull(error)) throw error;
      if (error instanceof Withheld) fleet.bar(error.message, error.advice);
      else fleet.home.warnOnce(`A command ran on this machine instead: ${messageOf(error)}.`);
      return this.stay(errand, (this.settled = error instanceof Withheld ? error.message : 'workers could not run its command'));
    }
    return ran && doubt ? this.confirm(errand, ran, doubt) : this.stay(errand, 'no worker can be reached', undefined, false);
  }

  /** Runs at home what is not believed of a worker. The result here is the one that counts. */
  private async confirm(errand: Errand, { code, name, output }: Ran, doubt: string): Promise<CommandResult> {
    const leavesFiles = errand.call === undefined && !!this.mooring?.kept.size;
    const result = await this.stay(errand, doubt);
    if (code === 0 || result.is !== 'exited') return result;
    if (!result.code) this.fleet.bar(`a command that failed on ${name} passes here, and ${doubt}`, 'Have `setup` make what it needs, or provide that on the workers.');
    if (!result.code || !leavesFiles) return result;
    // Here it may have failed merely for lack of the child's ignored files, so the repair makes them here and is judged here.
    this.fleet.homebound.set(this.tenancy.agent, `its check failed on ${name}`);
    return { ...result, output: `${result.output}\n[It failed on ${name} too, which had them:]\n${clip(output, OUTPUT_LIMIT)}` };
  }

  private doubt({ command, call, network }: Errand, { code, installed }: Ran, supplies: string[]): string | undefined {
    const { fleet } = this;
    fleet.installed = installed;
    const trial = { command, code, isCheck: call === undefined, lacked: lackedBy(installed, supplies), proven: fleet.proven.has(command) };
    if (code === 0) fleet.proven.add(command);
    return network ? undefined : reasonToDoubt(trial);
  }

  private async accept(errand: Errand, ran: Ran, before: string, supplies: string[]): Promise<CommandResult> {
    const { code, worker, name, files, result } = ran;
    if (files && result) {
      await this.apply(errand, files, before, result.tree, supplies).catch((error: unknown) => {
        throw error instanceof Problem && error.code === 'refused' ? new Problem('refused', `the result from ${name} was refused, as ${error.message}`) : error;
      });
    }
    const earlier = this.mooring;
    const stayed = earlier?.worker === worker && ran.resumed ? earlier : undefined;
    const kept = ran.remade ?? stayed?.kept ?? new Map<string, string | undefined>();
    const lost = earlier && !stayed ? [...earlier.kept.keys()].filter((file) => !kept.has(file)) : [];
    const maker = errand.network ? undefined : errand.command;
    const now = errand.analysis.readOnly || errand.call === undefined ? kept : new Map(ran.kept.map((file) => [file, kept.has(file) ? kept.get(file) : maker]));
    this.mooring = { worker, name, tree: result?.tree ?? before, kept: now, online: !!(errand.network || stayed?.online) };
    const notes = [
      ran.remade?.size && `[The worktree on a worker in which your earlier commands ran is gone. To bring back ${listText([...ran.remade.keys()])}, the commands that first made them were run again.]`,
      lost.length && lossNote(lost),
    ];
    const output = [clip(ran.output, OUTPUT_LIMIT), ...notes].filter(Boolean).join('\n');
    return code === undefined ? { is: 'timed-out', output } : { is: 'exited', code, output };
  }

  private async apply(errand: Errand, files: Buffer, before: string, after: string, supplies: string[]): Promise<void> {
    const { shadow } = this.fleet.home;
    const changes = await validateResult(shadow, files, before, after, supplies);
    errand.signal.throwIfAborted();
    const named = changes.length <= MOST_NAMED && changes.every(({ raw, file }) => toRaw(file.path) === raw);
    const write = () => writeChanges(shadow, this.tenancy.place.root, changes);
    await (named ? changes.map(({ file }) => file.path) : [undefined]).reduce((inner, file) => () => errand.around?.(inner, file) ?? inner(), write)();
  }

  /** `forGood`: where it leaves files behind on a worker, the place stays here, so that what is made again is made where it is needed. */
  private async stay(errand: Errand, reason: string, options?: { prepare: boolean }, forGood = true): Promise<CommandResult> {
    const { analysis, background } = errand;
    const leaves = !analysis.readOnly || !forGood || background;
    const lost = leaves ? [...(this.mooring?.kept.keys() ?? [])] : [];
    if (lost.length) this.mooring = undefined;
    // With the network, a command may install here what a worker would then lack.
    if ((lost.length && forGood) || errand.network) this.settled ??= reason;
    this.untold.push(...lost);
    this.tell(errand, { reason });
    const result = await errand.here(options);
    if (!this.untold.length || !('output' in result)) return result;
    return { ...result, output: `${result.output}\n${lossNote(this.untold.splice(0))}`.trimStart() };
  }

  private tell({ call, command }: Errand, placement: Placement): void {
    this.fleet.home.emit({ type: 'command.placed', agent: this.tenancy.agent, call, command: oneLine(command, 80), ...placement });
  }
}

const lossNote = (paths: string[]) => `[This ran on another machine than your earlier commands, without the ignored files that they made: ${listText(paths)}. Make again what you need of them.]`;
