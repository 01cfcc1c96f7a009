import type { FileChange } from '../protocol/jobs';
import { hasUnlandedWork, type RunState } from '../protocol/state';

/** A changed file with the trees that hold its two sides. */
export interface Difference extends FileChange {
  agent: string;
  before: string;
  after: string;
}

/** What a job's child wrote, with everything that it has delivered if it is a member; or each of the lead's edits. */
export function stepsOf(state: RunState, agent: string): { before: string; after: string }[] {
  if (!state.jobs[agent]) return state.landings.filter((landing) => landing.agent === agent);
  const jobs = [...Object.values(state.jobs).filter(({ delivery }) => delivery?.member === agent), state.jobs[agent]];
  return jobs.flatMap((job) => (job.work ? [{ before: job.work.base, after: job.work.tree }] : []));
}

/** One agent's changes, landed or not; without one, the whole run's. A file that an agent changed several times appears once. */
export function differencesOf(state: RunState, agent?: string): Difference[] {
  const landed = state.landings.filter((landing) => !agent || landing.agent === agent);
  const unlanded = Object.values(state.jobs).flatMap((job) => {
    const shown = agent ? job.id === agent : hasUnlandedWork(job) && !job.replacedBy;
    const own = landed.filter((landing) => landing.agent === job.id);
    // Of a job that the user applied by hand, the files that were left for them to merge are still of interest.
    const files = job.work?.files.filter(({ path }) => !own.length || (job.start?.conflicts.includes(path) && !own.some((landing) => landing.files.some((file) => file.path === path))));
    return shown && job.work && files ? [{ agent: job.id, before: job.work.base, after: job.work.tree, files }] : [];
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
