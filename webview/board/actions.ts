import type { Command } from '../../extension/protocol/commands';
import type { PanelRequest } from '../../extension/protocol/from-panel';
import type { FileChange, Landing } from '../../extension/protocol/jobs';
import { isLive, type Job } from '../../extension/protocol/state';

export interface Action { label: string; request: PanelRequest; icon?: string; primary?: boolean }

const sending = (command: Command): PanelRequest => ({ type: 'send', command });

export const diffAction = (agent: string): Action => ({ label: 'Open Diff', icon: 'diff-multiple', request: { type: 'diff', agent } });

export const undoAction = (job: string): Action => ({ label: 'Undo', icon: 'discard', request: sending({ type: 'undo', job }) });

export const reviewActions = (job: string): Action[] => [
  { label: 'Accept', primary: true, request: sending({ type: 'accept', job }) },
  { label: 'Reject', request: sending({ type: 'reject', job }) },
];

/** What can be done with a job as it stands. Actions with an icon go in the card's title row. */
export function actionsOf(job: Job): Action[] {
  const { id, status } = job;
  const hasChanges = !!job.work?.files.length;
  const writing = status.is === 'running' && !job.spec.readOnly;
  const actions = hasChanges || writing ? [diffAction(id)] : [];
  const retry: Action = { label: 'Retry', request: sending({ type: 'retry', job: id }) };
  const discard: Action = { label: 'Discard', request: sending({ type: 'discard', job: id }) };
  const mayRetry = !job.replacedBy && job.depth === 1;

  if (writing) actions.push({ label: 'Open Terminal in Worktree', icon: 'terminal', request: { type: 'terminal', job: id } });
  if ((isLive(job) && status.is !== 'planned') || status.is === 'idle') actions.push({ label: 'Stop', icon: 'stop-circle', request: sending({ type: 'stop', job: id }) });
  if (status.is === 'staged') actions.push(...reviewActions(id));
  if (status.is === 'landed' && !status.branch) actions.push(undoAction(id));
  if (status.is === 'held' && hasChanges) {
    const conflict = status.reason === 'conflict';
    actions.push({ label: conflict ? 'Apply in Merge Editor' : 'Apply Anyway', primary: conflict, request: { type: 'merge', job: id } });
  }
  if (status.is === 'held' || status.is === 'failed' || status.is === 'stopped') actions.push(...(mayRetry ? [retry] : []), discard);
  return actions;
}

/** The files of several landings, each once, with its lines summed. */
export function filesOf(landings: Landing[]): FileChange[] {
  const files = new Map<string, FileChange>();
  for (const file of landings.flatMap((landing) => landing.files)) {
    const earlier = files.get(file.path);
    const change = earlier?.change === 'added' && file.change === 'modified' ? 'added' : file.change;
    files.set(file.path, { path: file.path, change, added: file.added + (earlier?.added ?? 0), removed: file.removed + (earlier?.removed ?? 0) });
  }
  return [...files.values()];
}
