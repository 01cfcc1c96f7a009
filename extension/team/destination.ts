import { asIndexed, commitToBranch, isOnBranch } from '../git/branch';
import type { Listing } from '../git/checkout';
import { isWithin, type RawPath, toText } from '../git/git';
import type { Snapshot, SnapshotOptions } from '../git/snapshots';
import { overlay } from '../git/overlay';
import { keepFolders } from '../git/revert';
import { caseRenames, ignoresCase } from '../git/spelling';
import { type Change, diff, merge } from '../git/trees';
import { CheckoutWriter, TornWrite } from '../git/write';
import type { Landing } from '../protocol/jobs';
import { listText } from '../protocol/wording';
import { ownTurn } from '../system/pace';
import { Halt } from './interruptions';
import type { Team } from './team';
import { installersFor } from './workplace';

export interface Current {
  /** What new work starts from and is merged with. */
  tree: string;
  snapshot: Snapshot;
}

export type Arrival = Omit<Landing, 'id' | 'to'>;

const undoName = (undoes: number[]) => `undo-${undoes.join('-').slice(0, 40)}`;

/** Where work lands under the `landing` setting: in the checkout, on the stage for review, or on a branch. */
export class Destination {
  private first?: Promise<Snapshot> | 'taken';
  private latest?: Snapshot;

  constructor(private readonly team: Team) {}

  get kind(): Landing['to'] {
    return ({ auto: 'checkout', review: 'stage', branch: 'branch' } as const)[this.team.settings.landing];
  }

  get branch(): string {
    return `fanout/${this.team.run}`;
  }

  /** The user's files as they are now. Whoever asks during the first, which takes longest, shares it: we write nothing before it ends. */
  async snapshot(options?: SnapshotOptions): Promise<Snapshot> {
    const { repository: { snapshots }, signal } = this.team;
    if (options || this.first === 'taken') return (this.latest = await snapshots.take(options, signal));
    this.first ??= snapshots.takeVerified(signal).finally(() => (this.first = 'taken'));
    return (this.latest = await this.first);
  }

  /** Runs `action` as the only writer to the checkout. */
  exclusively<T>(action: () => Promise<T>, signal = this.team.signal): Promise<T> {
    return this.team.repository.landing(action, signal);
  }

  async listing(): Promise<Listing> {
    return (await this.known()).listing;
  }

  async head(): Promise<string | undefined> {
    return (await this.known()).head;
  }

  /** The user's files, with what is staged or on the run's branch merged in. `without` leaves out one agent's share of that. */
  async current(options?: SnapshotOptions, without?: string): Promise<Current> {
    const { shadow } = this.team.repository;
    const snapshot = await this.snapshot(options);
    // Many jobs may have been waiting for this one snapshot.
    await ownTurn();
    let { tree } = snapshot;
    for (const { to, agent, before, after } of this.kind === 'checkout' ? [] : [...this.team.state.landings]) {
      if (to !== this.kind || agent === without) continue;
      const merged = await merge(shadow, before, tree, after);
      // Where the user has since changed the same lines, later jobs still build on the earlier job's version.
      tree = merged.conflicts.length ? await overlay(shadow, tree, await diff(shadow, before, after)) : merged.tree;
    }
    return { tree, snapshot };
  }

  /** Tells the user once what their children will not see. */
  reportLeftOut({ leftOut }: Snapshot): void {
    if (leftOut.length) this.team.warnOnce(`Left out of the children's copies: ${listText(leftOut)}.`);
  }

  /** Why one of these changes cannot be made at the destination, if so. */
  obstacle({ listing }: Snapshot, changes: Change[]): string | undefined {
    const hidden = new Set(listing.hidden);
    for (const { raw, before, after, file } of changes) {
      const submodule = listing.submodules.find(({ path }) => isWithin(raw, path));
      if (after?.mode === '160000') return `${file.path} is a repository of its own`;
      if (submodule && !submodule.present) return `${file.path} is in a submodule that is not checked out`;
      if (submodule && this.kind === 'branch') return `${file.path} is in a submodule, which a commit on the branch cannot change`;
      if (listing.nested.some((folder) => isWithin(raw, folder))) return `${file.path} is in a nested repository`;
      if (!before && hidden.has(raw)) return `${file.path} exists outside the sparse checkout`;
    }
    return undefined;
  }

  /** Lands a chain of changes. If a file is no longer what was merged, nothing lands and its path is returned. */
  async deliver(arrivals: Arrival[], changes: Change[][]): Promise<RawPath | undefined> {
    const [first, last] = [arrivals[0], arrivals.at(-1)];
    if (!first || !last) return undefined;
    if (this.kind === 'checkout') return this.write(first.before, last.after, arrivals, [], arrivals.length === 1 ? changes[0] : changes[arrivals.length]);
    for (const [index, arrival] of arrivals.entries()) {
      if (this.kind === 'branch') await this.commit(arrival, changes[index] ?? []);
      this.record([arrival], this.kind);
    }
    return undefined;
  }

  /** Journals landings that need no writing. */
  record(arrivals: Arrival[], to: Landing['to']): void {
    this.team.ledger.emit({ type: 'landed', landings: this.number(arrivals, to), branch: to === 'branch' ? this.branch : undefined });
  }

  /** Takes the checkout from `before` to `after`, all or nothing. Call it within `exclusively`. */
  async write(before: string, after: string, arrivals: Arrival[], undoes: number[], known?: Change[]): Promise<RawPath | undefined> {
    const { ledger, repository } = this.team;
    const changes = known ?? (await diff(repository.shadow, before, after));
    // What the write replaces stays reachable, so that even an undo can be taken back by hand.
    if (undoes.length) repository.shadow.keep(this.team.run, undoName(undoes), before, after);
    if (arrivals.length) await keepFolders(repository.shadow, before, changes);
    repository.markWriter(this.team.run);
    ledger.emit({ type: 'write.started', before, after, branch: (this.latest as Snapshot).branch, landings: this.number(arrivals, 'checkout'), undoes });
    const stale = await this.finish(changes, false);
    const installers = stale ? [] : installersFor(changes.map(({ file }) => file));
    if (installers.length) ledger.notice('warning', `A lock file changed, and your installed dependencies did not. Run: ${installers.join(' && ')}`);
    if (!stale && !undoes.length) this.reportCaseRenames(changes);
    return stale;
  }

  /** The user's git does not see these, so they would be left out of their next commit. */
  private reportCaseRenames(changes: Change[]): void {
    const { ledger, repository: { checkout } } = this.team;
    const deleted = changes.flatMap(({ raw, after }) => (after ? [] : raw));
    if (!deleted.length || !ignoresCase(checkout.root)) return;
    const renamed = [...caseRenames(deleted, changes.flatMap(({ raw, before }) => (before ? [] : raw))).keys()].map(toText);
    if (renamed.length) ledger.notice('warning', `Only the letter case of ${listText(renamed)} changed, which git can miss on this disk. To commit that, run "git rm -r --cached" on the old name, then "git add" on the new.`);
  }

  /** The command that puts back what the undo of these landings replaced. */
  redoCommand(undoes: number[]): string {
    const { repository, run } = this.team;
    const ref = `fanout/${run}/${undoName(undoes)}`;
    return `git --git-dir "${repository.shadow.folder}" diff-tree --binary ${ref} ${ref}~ | git apply`;
  }

  /** Finishes or rolls back a write that a crash cut short. */
  async recover(): Promise<void> {
    const { repository, state, ledger } = this.team;
    if (!state.writing) return;
    const { before, after, branch } = state.writing;
    const now = await repository.checkout.position();
    if (now.branch !== branch || now.operation) {
      ledger.emit({ type: 'write.ended', done: false });
      repository.markWriter(undefined);
      return ledger.notice('warning', `A landing on ${branch} was cut short, and the checkout has moved on since. It was left as it is, and may hold part of that work.`);
    }
    const changes = await diff(repository.shadow, before, after);
    const stale = await this.exclusively(() => this.finish(changes, true));
    if (stale) ledger.notice('info', `A landing was cut short, and ${toText(stale)} has changed since, so it was rolled back.`);
  }

  private async known(): Promise<Snapshot> {
    return this.latest ?? this.snapshot();
  }

  private async finish(changes: Change[], again: boolean): Promise<RawPath | undefined> {
    const { ledger, repository } = this.team;
    const end = (done: boolean) => {
      ledger.emit({ type: 'write.ended', done });
      repository.markWriter(undefined);
    };
    let stale;
    try {
      ledger.flush();
      stale = await new CheckoutWriter(repository.shadow, changes, repository.buffers).write({ again });
    } catch (error) {
      if (error instanceof TornWrite && !again) {
        // It stays open, for `recover`.
        this.team.halt(new Halt('paused', `A landing was cut short (${error.message}). Resume the run to finish it.`));
        this.team.signal.throwIfAborted();
      }
      end(false);
      throw error;
    }
    end(stale === undefined);
    return stale;
  }

  private async commit({ agent, after, files }: Arrival, changes: Change[]): Promise<void> {
    const { state, ledger, repository, run } = this.team;
    const { spec, work, member } = state.jobs[agent] ?? {};
    const trailer = `Fanout-Job: ${run}/${agent}/${(work?.tree ?? after).slice(0, 10)}`;
    if (!changes.length || (await isOnBranch(repository.shadow, this.branch, trailer))) return;
    const subject = spec ? `${spec.label}: ${state.cards[member?.delivers[0] ?? 0]?.subject ?? spec.description}` : `lead: edit ${listText(files.map(({ path }) => path), 3)}`;
    const { head, listing } = await this.known();
    const mixed = await commitToBranch(repository.shadow, this.branch, head, asIndexed(changes, listing.respelled), `${subject}\n\n${trailer}`);
    if (mixed.length) ledger.notice('warning', `The work on ${listText(mixed)} builds on your uncommitted edits, so its commit on ${this.branch} holds your edits to the files that it changed.`);
  }

  private number(arrivals: Arrival[], to: Landing['to']): Landing[] {
    const { state, repository, run } = this.team;
    return arrivals.map((arrival, index) => {
      const id = state.last.landing + 1 + index;
      repository.shadow.keep(run, `landing-${id}`, arrival.before, arrival.after);
      return { ...arrival, id, to };
    });
  }
}
