import { type Job, LEAD, type RunState } from '../../extension/protocol/state';

/** Every job, each followed by its own children. */
export function treeOrder(state: RunState): Job[] {
  const children = new Map<string, Job[]>();
  for (const job of Object.values(state.jobs)) {
    const siblings = children.get(job.parent);
    if (siblings) siblings.push(job);
    else children.set(job.parent, [job]);
  }
  const ordered: Job[] = [];
  const visit = (parent: string): void => children.get(parent)?.forEach((job) => {
    ordered.push(job);
    visit(job.id);
  });
  visit(LEAD);
  return ordered;
}
