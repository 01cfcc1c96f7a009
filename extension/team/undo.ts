// Taking landings back, and asking first where that might reach the user's own work.
import { type RawPath, toRaw } from '../git/git';
import { revert } from '../git/revert';
import type { Snapshot } from '../git/snapshots';
import type { Landing } from '../protocol/jobs';
import { LEAD, nameOf } from '../protocol/state';
import { changesText, listText } from '../protocol/wording';
import { refuse, rewrite } from './rewrite';
import type { Team } from './team';

const RENAMED = 'These look like new names for files that are gone. Take the changes out of them?';

/** What to ask before undoing a landing that may hold edits of the user's. */
function doubtAbout({ unsure, cutShort }: Landing): string | undefined {
  if (!cutShort) return unsure ? "These changed while a command of the lead's ran, so some of the edits may be yours. Take them back too?" : undefined;
  return unsure
    ? "These changed during or after a command of the lead's that was cut short. It does not name them, so the edits may well be yours. Take them back too?"
    : 'The lead was changing these when it was cut short. Any edits that you made to them before the run was next used would go too. Take them back?';
}

const agrees = async ({ approvals, signal }: Team, title: string, paths: string[]) =>
  (await approvals.ask(LEAD, { kind: 'sensitive', title, detail: paths.join('\n') }, signal)).choice !== 'no';

/** The landings, less the doubtful ones that the user wants left as they are. */
async function confirmed<T extends Landing>(team: Team, landings: T[]): Promise<T[]> {
  let chosen = landings;
  for (const title of new Set(landings.flatMap((landing) => doubtAbout(landing) ?? []))) {
    const paths = [...new Set(landings.filter((landing) => doubtAbout(landing) === title).flatMap(({ files }) => files.map(({ path }) => path)))];
    if (await agrees(team, title, paths)) continue;
    team.ledger.notice('info', `Left as they are: ${listText(paths)}.`);
    chosen = chosen.filter((landing) => doubtAbout(landing) !== title);
  }
  return chosen;
}

/** Paths that cannot be new names for this landing's files, as a later job added them and deleted nothing. */
function newSince(landing: Landing, all: Landing[]): Set<RawPath> {
  const adding = all.filter(({ id, to, agent, files }) => id > landing.id && to === 'checkout' && agent !== LEAD && files.every(({ change }) => change !== 'deleted'));
  return new Set(adding.flatMap(({ files }) => files.flatMap(({ path, change }) => (change === 'added' ? toRaw(path) : []))));
}

/** The reverse merge, newest first. */
async function without({ state, repository: { shadow } }: Team, landings: Landing[], now: Snapshot): Promise<{ tree: string; guessed: Set<string> }> {
  let { tree } = now;
  const guessed = new Set<string>();
  for (const landing of landings.toReversed()) {
    const { agent, before, after } = landing;
    const merged = await revert(shadow, landing, tree, newSince(landing, state.landings));
    if (merged.conflicts.length) throw refuse(`Nothing was undone: the changes of ${nameOf(state, agent)} conflict with later edits in ${listText(merged.conflicts)}.`);
    const branch = state.jobs[agent]?.branch;
    if (merged.tree === tree && before !== after && branch && branch !== now.branch) throw refuse(`Nothing was undone: ${nameOf(state, agent)} landed on ${branch}. Switch back to it first.`);
    merged.guessed?.forEach((path) => guessed.add(path));
    tree = merged.tree;
  }
  return { tree, guessed };
}

/** Either all of it is taken back or nothing is. */
export async function undo(team: Team, { job, all }: { job?: string; all?: boolean }): Promise<void> {
  const { state, ledger } = team;
  const landed = state.landings.filter(({ to }) => to === 'checkout');
  const last = landed.at(-1);
  // The lead's edits in one turn, with no job landing between them, count as one landing.
  const sinceOthers = landed.slice(landed.findLastIndex(({ agent, turn }) => agent !== LEAD || turn !== last?.turn) + 1);
  const wanted = job ? landed.filter(({ agent }) => agent === job) : all ? landed : sinceOthers.length ? sinceOthers : landed.filter(({ agent }) => agent === last?.agent);
  if (!wanted.length) {
    const elsewhere = state.landings.some(({ to }) => to === 'branch') ? ` Its work is on the branch ${team.destination.branch}.` : '';
    throw refuse(`There is nothing to undo: ${job ? nameOf(state, job) : 'this run'} has no changes in the checkout.${elsewhere}`);
  }
  const chosen = await confirmed(team, wanted);
  if (!chosen.length) return;
  const files = chosen.flatMap((landing) => landing.files);
  const undoes = chosen.map(({ id }) => id);
  const agreed = new Set<string>();
  for (;;) {
    const { unasked } = await rewrite(team, files.map(({ path }) => toRaw(path)), async (now) => {
      const { tree, guessed } = await without(team, chosen, now);
      const paths = [...guessed].filter((path) => !agreed.has(path));
      return { tree: paths.length ? undefined : tree, undoes, unasked: paths };
    });
    if (!unasked.length) break;
    // Asked with the checkout unlocked, so that other work can land meanwhile.
    if (!(await agrees(team, RENAMED, unasked))) throw refuse(`Nothing was undone: a file to undo is gone, and ${listText(unasked)} may not be its new name.`);
    for (const path of unasked) agreed.add(path);
  }
  ledger.notice('info', `Took back the changes of ${listText([...new Set(chosen.map(({ agent }) => nameOf(state, agent)))])} (${changesText(files)}).`);
  if (agreed.size || chosen.some(doubtAbout)) ledger.notice('info', `If edits of yours went with them, this puts everything back, from the repository's root: ${team.destination.redoCommand(undoes)}`);
}
