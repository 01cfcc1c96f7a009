import fs from 'node:fs';
import { unansweredCalls } from '../agent/history';
import { onDisk, toRaw, toText } from '../git/git';
import { overlay } from '../git/overlay';
import { type Change, diff, filesOf } from '../git/trees';
import type { Worktree } from '../git/worktree';
import { CheckoutWriter } from '../git/write';
import { LEAD } from '../protocol/events';
import { Problem } from '../protocol/problem';
import { agentOf } from '../protocol/state';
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
      if (before.branch === after.branch) await this.record(before.tree, own, own.length === changes.length ? after.tree : undefined, !path);
    }
  }

  /** Of what changed during a command, only the files that it names are surely its doing: the user may have saved others meanwhile. */
  private async record(start: string, changes: Change[], end: string | undefined, byCommand: boolean): Promise<void> {
    const { team } = this;
    const { destination, repository: { shadow } } = team;
    const words = new Set(unansweredCalls(agentOf(team.state, LEAD).messages).flatMap(({ input }) => input.replace(/\\[nt"]/g, ' ').split(/[\s"'`;&|<>()=,]+/)).map((word) => word.replace(/^\.\//, '')));
    const sure = changes.filter(({ file }) => !byCommand || words.has(file.path));
    let before = start;
    for (const part of [sure, changes.filter((change) => !sure.includes(change))].filter(({ length }) => length)) {
      const after = (part.length === changes.length && end) || (await overlay(shadow, before, part));
      destination.record([{ agent: LEAD, before, after, files: filesOf(part), verdict: 'unverified', unsure: part !== sure || undefined }], 'checkout');
      before = after;
    }
    // The sandbox guards the sensitive files that exist. It cannot keep a command from creating one.
    const created = byCommand ? changes.filter((change) => !change.before && sensitiveQuestion(team, '', [change.file.path])) : [];
    const question = sensitiveQuestion(team, 'the lead', created.map(({ file }) => file.path));
    if (!question || (await this.worker.ask(question).catch(() => undefined))?.choice === 'yes') return;
    await destination.exclusively(() => new CheckoutWriter(shadow, created.map((change) => ({ ...change, before: change.after, after: undefined }))).write());
    throw new Problem('refused', `The user did not approve creating ${question.detail.replaceAll('\n', ', ')}, so it was removed. The rest of the command took effect.`);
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
