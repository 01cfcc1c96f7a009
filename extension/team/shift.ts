import { JOURNAL_VERSION } from '../protocol/events';
import { messageOf } from '../protocol/problem';
import type { Journal } from '../store/journal';
import { tidy } from './housekeeping';
import { Halt } from './interruptions';
import { salvage, unlandedTrees } from './saving';
import type { Team } from './team';

/** The time during which this process owns a run: it holds the run's lock, and lets go as soon as nothing is working. */
export class Shift {
  /** Resolves when everything is saved and every lock released. */
  readonly ended: Promise<void>;
  private closing = false;
  private readonly pinned: string[];

  /** `opening` is the first piece of work. */
  constructor(readonly team: Team, { run, journal }: { run: string; journal: Journal }, opening: Promise<unknown>) {
    const { ledger, repository } = team;
    const pause = (what: string) => (error: unknown) => team.haltFor(error) ?? team.halt(new Halt('paused', `${what}: ${messageOf(error)}`));
    ledger.attach({
      journal,
      failed: pause('The journal cannot be written'),
      react(event) {
        try {
          team.crew.react(event);
        } catch (error) {
          pause('The shared board cannot be changed')(error);
        }
      },
    });
    if (!ledger.state.run) ledger.emit({ type: 'run.started', version: JOURNAL_VERSION, run, root: repository.checkout.root });
    this.pinned = ledger.state.turn?.status.is === 'interrupted' ? [] : unlandedTrees(ledger.state);
    team.track(opening);
    this.ended = this.close();
  }

  /** It can take on more work. */
  get isOpen(): boolean {
    return !this.closing && !this.team.signal.aborted;
  }

  private async close(): Promise<void> {
    const { team } = this;
    const { ledger, repository, state } = team;
    while (team.isWorking) await team.settled();
    this.closing = true;
    const steps: (() => unknown)[] = [
      () => team.unfit(),
      () => team.workers.close(),
      () => repository.pool.cool(),
      () => salvage(repository, ledger, { spareLive: true }),
      () => {
        const trees = unlandedTrees(state).filter((tree) => !this.pinned.includes(tree));
        return trees.length ? repository.shadow.pin(trees, this.pinned) : undefined;
      },
      () => tidy(repository),
      () => ledger.flush(),
    ];
    for (const step of steps) {
      try {
        await step();
      } catch (error) {
        ledger.notice('warning', `Tidying up after the run failed: ${messageOf(error)}`);
      }
    }
    ledger.detach();
  }
}
