// Working out what the lead changed in the user's checkout, and recording that as landings.
import fs from 'node:fs';
import { unansweredCalls } from '../agent/history';
import { onDisk, toRaw, toText } from '../git/git';
import { overlay } from '../git/overlay';
import type { Snapshot } from '../git/snapshots';
import { folded } from '../git/spelling';
import { type Change, diff, filesOf } from '../git/trees';
import type { LeadEdit } from '../protocol/events';
import { messageOf, Problem } from '../protocol/problem';
import { agentOf, LEAD, type RunState } from '../protocol/state';
import { listText } from '../protocol/wording';
import { ifPresent } from '../store/files';
import { sensitiveQuestion } from './sensitive';
import type { Team } from './team';

const snapshotFor = ({ destination }: Team, path?: string) => destination.snapshot(path ? { include: [toRaw(path)] } : undefined);

/** Call it before the lead changes `path`, or without one, before it runs a command. */
export async function beginEdit(team: Team, path?: string): Promise<LeadEdit> {
  const [since, lastLanding] = [Date.now(), team.state.last.landing];
  const { tree, branch } = await snapshotFor(team, path);
  const edit = { before: tree, branch, path, since, lastLanding };
  team.repository.shadow.keep(team.run, 'lead-start', tree, tree);
  team.ledger.emit({ type: 'edit.started', edit });
  return edit;
}

/** Returns the changes that count as the lead's. */
export async function endEdit(team: Team, edit: LeadEdit): Promise<Change[]> {
  const after = await snapshotFor(team, edit.path);
  const own = after.branch === edit.branch ? await record(team, edit, after) : [];
  team.ledger.emit({ type: 'edit.ended' });
  return own;
}

/** Ends an edit that a crash left open. Nothing tells the lead's changes from the user's since, so the user hears of them all. */
export async function recoverEdit(team: Team): Promise<void> {
  const { state: { editing: edit }, ledger, signal } = team;
  if (!edit) return;
  try {
    const after = await snapshotFor(team, edit.path);
    if (after.branch !== edit.branch) throw new Problem('refused', `It was made on ${edit.branch}, and the checkout is now on ${after.branch}.`);
    const changes = await record(team, edit, after, true);
    const paths = changes.map(({ file }) => file.path);
    if (paths.length) ledger.notice('warning', `An edit of the lead's was cut short. All changes to ${listText(paths)} since it began now count as the lead's. Some may be yours, so undo asks before it takes them back.`);
    const unvetted = !edit.path && sensitiveQuestion(team, '', changes.flatMap(({ before, file }) => (before ? [] : file.path)));
    if (unvetted) ledger.notice('warning', `Unless you made them, check or undo these new files, which take effect outside the sandbox and were never approved:\n${unvetted.detail}`);
  } catch (error) {
    if (signal.aborted || team.haltFor(error)) throw error;
    ledger.notice('warning', `An edit of the lead's was cut short, and cannot be undone. ${messageOf(error)}`);
  }
  ledger.emit({ type: 'edit.ended' });
}

/** Of what changed during a command, only the files that it names are surely its doing: the user may have saved others meanwhile. */
async function record(team: Team, edit: LeadEdit, end: Snapshot, cutShort?: true): Promise<Change[]> {
  const { destination, state, repository: { shadow } } = team;
  const all = await diff(shadow, edit.before, end.tree);
  const own = edit.path ? all.filter(({ file }) => file.path === edit.path) : await byCommand(team, edit, all);
  const words = wordsInFlight(state);
  const sure = own.filter(({ file }) => edit.path || words.has(file.path));
  let { before } = edit;
  for (const part of [sure, own.filter((change) => !sure.includes(change))].filter(({ length }) => length)) {
    const after = part.length === all.length ? end.tree : await overlay(shadow, before, part);
    destination.record([{ agent: LEAD, before, after, files: filesOf(part), verdict: 'unverified', unsure: part !== sure || undefined, cutShort }], 'checkout');
    before = after;
  }
  return own;
}

/** A command may have changed any file, but not those that the user typed in or that landed meanwhile. */
async function byCommand({ state, repository: { buffers, checkout } }: Team, { since, lastLanding }: LeadEdit, changes: Change[]): Promise<Change[]> {
  const others = new Set([
    ...((await buffers?.editedSince(since)) ?? []).map((file) => toText(checkout.relative(file) ?? '')),
    ...state.landings.filter(({ id }) => id > lastLanding).flatMap(({ files }) => files.map((file) => file.path)),
  ]);
  return reallyMade(checkout.root, changes, since).filter(({ file }) => !others.has(file.path));
}

function wordsInFlight(state: RunState): Set<string> {
  const words = unansweredCalls(agentOf(state, LEAD).messages).flatMap(({ input }) => input.replace(/\\[nt"]/g, ' ').split(/[\s"'`;&|<>()=,]+/));
  return new Set(words.map((word) => word.replace(/^\.\//, '')));
}

/** Leaves out files that only came into or went out of git's view, as when an ignore rule changed: undoing those would delete or overwrite them. */
function reallyMade(root: string, changes: Change[], since: number): Change[] {
  const moved = new Set(changes.map(({ before, after }) => !after && before?.id));
  // Where the disk ignores case, a file that was renamed only in case is still found by its old name.
  const lacking = (side: 'before' | 'after') => new Set(changes.flatMap((change) => (change[side] ? [] : folded(change.raw))));
  const [added, deleted] = [lacking('before'), lacking('after')];
  return changes.filter(({ raw, before, after }) => {
    if ((before && after) || (after ? deleted : added).has(folded(raw))) return true;
    const stats = ifPresent(() => fs.lstatSync(onDisk(root, raw)));
    const made = stats?.birthtimeMs || stats?.ctimeMs || 0;
    // Some disks keep whole seconds only.
    return after ? moved.has(after.id) || made >= (made % 1000 ? since : since - (since % 1000)) : !stats || stats.isDirectory();
  });
}
