import type { Repository } from '../git/repository';
import { JOURNAL_VERSION } from '../protocol/events';
import { messageOf } from '../protocol/problem';
import type { Settings } from '../protocol/settings';
import type { Journal } from '../store/journal';
import type { Host } from './host';
import { tidy } from './housekeeping';
import { Halt } from './interruptions';
import type { Ledger } from './ledger';
import { salvage, unlandedTrees } from './saving';
import { Team } from './team';

/** The time during which this process owns a run: it holds the run's lock, and lets go as soon as nothing is working. */
export class Shift {
  readonly team: Team;
  /** Resolves when everything is saved and every lock released. */
  readonly ended: Promise<void>;
  private closing = false;
  private readonly pinned: string[];

  /** `opening` is the first piece of work. */
  constructor(host: Host, repository: Repository, ledger: Ledger, settings: Settings, { run, journal }: { run: string; journal: Journal }, opening: Promise<unknown>) {
    const team = (this.team = new Team(host, repository, ledger, settings));
    ledger.attach(journal, (error) => team.haltFor(error) ?? team.halt(new Halt('paused', `The journal cannot be written: ${messageOf(error)}`)));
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
