// Changing the checkout on the user's word, outside the merge queue.
import { type RawPath, toText } from '../git/git';
import type { Snapshot } from '../git/snapshots';
import { diff } from '../git/trees';
import { Problem } from '../protocol/problem';
import type { Arrival } from './destination';
import type { Team } from './team';

const WRITE_TRIES = 5;

interface Plan {
  /** Absent to write nothing. */
  tree?: string;
  arrivals?: Arrival[];
  undoes?: number[];
}

export const refuse = (message: string) => new Problem('refused', message);

/** Writes what `plan` makes of the user's files, planning again if they change meanwhile. */
export function rewrite<T extends Plan>(team: Team, include: RawPath[], plan: (now: Snapshot) => Promise<T>): Promise<T> {
  const { repository, destination } = team;
  return destination.exclusively(async () => {
    for (let tries = 1, stale: RawPath | undefined; ; tries++) {
      const now = await destination.snapshot({ include, reread: stale ? [stale] : [] });
      if (now.operation) throw refuse(`A ${now.operation} is in progress in the checkout. Finish it first. Nothing was changed.`);
      const planned = await plan(now);
      if (!planned.tree) return planned;
      const changes = await diff(repository.shadow, now.tree, planned.tree);
      const obstacle = destination.obstacle(now, changes);
      if (obstacle) throw refuse(`Nothing was changed, as ${obstacle}.`);
      stale = await destination.write(now.tree, planned.tree, planned.arrivals ?? [], planned.undoes ?? [], changes);
      if (stale === undefined) return planned;
      if (tries >= WRITE_TRIES) throw refuse(`Nothing was changed, as an ignored or unknown file is in the way of ${toText(stale)}, or it keeps changing.`);
    }
  });
}
