import fs from 'node:fs';
import { onDisk, toRaw, toText } from '../git/git';
import { type Change, diff, filesOf, overlay } from '../git/trees';
import type { Worktree } from '../git/worktree';
import { LEAD } from '../protocol/events';
import { Problem } from '../protocol/problem';
import { ifPresent } from '../store/files';
import type { Place } from '../tools/place';
import { sensitiveQuestion } from './sensitive';
import type { Team } from './team';
import type { Worker } from './worker';
import { checkoutPlace, worktreePlace } from './workplace';

/** Where the lead works: the user's checkout, or a worktree of the staged result. Its edits are recorded as landings, so that they can be undone. */
export class LeadDesk {
  private direct?: Place;
  private staged?: Promise<{ worktree: Worktree; place: Place; tree: string; stamp: string }>;

  constructor(private readonly team: Team, private readonly worker: Worker) {}

  async place(): Promise<Place> {
    if (this.team.destination.kind === 'checkout') return (this.direct ??= checkoutPlace(this.team));
    return (await this.stage()).place;
  }

  change<T>(path: string | undefined, action: () => Promise<T>): Promise<T> {
    return this.team.destination.kind === 'checkout' ? this.changeCheckout(path, action) : this.changeStage(action);
  }

  async close(): Promise<void> {
    const staged = await this.staged?.catch(() => undefined);
    if (staged) this.team.repository.pool.release(staged.worktree);
  }

  private async changeCheckout<T>(path: string | undefined, action: () => Promise<T>): Promise<T> {
    const { team } = this;
    const { destination, state, repository } = team;
    const question = path && sensitiveQuestion(team, 'the lead', [path]);
    if (question && (await this.worker.ask(question)).choice === 'no') throw new Problem('refused', `The user did not approve a change to ${path}.`);

    const options = path ? { include: [toRaw(path)] } : undefined;
    const [since, lastLanding] = [Date.now(), state.last.landing];
    const before = await destination.snapshot(options);
    try {
      return await action();
    } finally {
      const after = await destination.snapshot(options);
      // A command may have changed any file, but not those that the user typed in or a job landed meanwhile.
      const others = new Set([
        ...(repository.buffers?.editedSince(since) ?? []).map((file) => toText(repository.checkout.relative(file) ?? '')),
        ...state.landings.filter(({ id }) => id > lastLanding).flatMap(({ files }) => files.map((file) => file.path)),
      ]);
      const changes = await diff(repository.shadow, before.tree, after.tree);
      const own = path ? changes.filter(({ file }) => file.path === path) : reallyMade(repository.checkout.root, changes, since).filter(({ file }) => !others.has(file.path));
      const [tree, files] = [own.length === changes.length ? after.tree : await overlay(repository.shadow, before.tree, own), filesOf(own)];
      if (files.length && before.branch === after.branch) destination.record([{ agent: LEAD, before: before.tree, after: tree, files, verdict: 'unverified' }], 'checkout');
    }
  }

  private async changeStage<T>(action: () => Promise<T>): Promise<T> {
    const { destination, repository } = this.team;
    const staged = await this.stage();
    try {
      return await action();
    } finally {
      const { tree } = await staged.worktree.save();
      const changes = await diff(repository.shadow, staged.tree, tree);
      if (changes.length) await destination.deliver([{ agent: LEAD, before: staged.tree, after: tree, files: filesOf(changes), verdict: 'unverified' }], [changes]);
      staged.tree = tree;
    }
  }

  /** The worktree, brought up to date with what has been staged since it was last used. */
  private stage(): NonNullable<LeadDesk['staged']> {
    const { team } = this;
    const stamp = team.state.landings.map(({ after }) => after).join();
    const previous = this.staged;
    return (this.staged = (async () => {
      const staged = await previous;
      if (staged?.stamp === stamp) return staged;
      const { tree, snapshot } = await team.destination.current();
      if (staged) {
        await staged.worktree.advance(tree);
        return Object.assign(staged, { tree, stamp });
      }
      const worktree = await team.repository.pool.lease({ base: snapshot.tree, tree, head: snapshot.head });
      return { worktree, place: worktreePlace(team, worktree, this.worker.scope.signal, () => undefined), tree, stamp };
    })());
  }
}

/** Leaves out files that only came into or went out of git's view, as when an ignore rule changed: undoing those would delete or overwrite them. */
function reallyMade(root: string, changes: Change[], since: number): Change[] {
  const moved = new Set(changes.map(({ before, after }) => !after && before?.id));
  return changes.filter(({ raw, before, after }) => {
    if (before && after) return true;
    const stats = ifPresent(() => fs.lstatSync(onDisk(root, raw)));
    return after ? moved.has(after.id) || (stats?.birthtimeMs || stats?.ctimeMs || 0) >= since : !stats || stats.isDirectory();
  });
}
