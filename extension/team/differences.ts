import type { FileChange } from '../protocol/jobs';
import { hasUnlandedWork, type RunState } from '../protocol/state';

/** A changed file with the trees that hold its two sides. */
export interface Difference extends FileChange {
  agent: string;
  before: string;
  after: string;
}

/** One agent's changes, landed or not; without one, the whole run's. A file that an agent changed several times appears once. */
export function differencesOf(state: RunState, agent?: string): Difference[] {
  const landed = state.landings.filter((landing) => !agent || landing.agent === agent);
  const unlanded = Object.values(state.jobs).flatMap((job) => {
    const shown = agent ? job.id === agent : hasUnlandedWork(job) && !job.replacedBy;
    return shown && job.work && !landed.some((landing) => landing.agent === job.id) ? [{ agent: job.id, before: job.work.base, after: job.work.tree, files: job.work.files }] : [];
  });
  const differences = new Map<string, Difference>();
  for (const { agent: author, before, after, files } of [...landed, ...unlanded]) {
    for (const file of files) {
      const earlier = differences.get(`${author}/${file.path}`);
      differences.set(`${author}/${file.path}`, !earlier ? { ...file, agent: author, before, after } : {
        ...earlier, after, added: earlier.added + file.added, removed: earlier.removed + file.removed, change: file.change === 'deleted' ? 'deleted' : earlier.change === 'added' ? 'added' : 'modified',
      });
    }
  }
  return [...differences.values()];
}
