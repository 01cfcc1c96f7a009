import { type Change, diff, filesOf } from '../git/trees';
import type { Worktree } from '../git/worktree';
import { CheckoutWriter } from '../git/write';
import { Problem } from '../protocol/problem';
import { LEAD } from '../protocol/state';
import type { Place } from '../tools/place';
import { beginEdit, endEdit } from './lead-edits';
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
    const question = path && sensitiveQuestion(team, 'the lead', [path]);
    if (question && (await this.worker.ask(question)).choice === 'no') throw new Problem('refused', `The user did not approve a change to ${path}.`);

    const edit = await beginEdit(team, path);
    try {
      return await action();
    } finally {
      const changes = await endEdit(team, edit);
      if (!path) await this.vetCreated(changes);
    }
  }

  /** The sandbox guards the sensitive files that exist. It cannot keep a command from creating one. */
  private async vetCreated(changes: Change[]): Promise<void> {
    const { team } = this;
    const { destination, repository: { shadow } } = team;
    const created = changes.filter((change) => !change.before && sensitiveQuestion(team, '', [change.file.path]));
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
