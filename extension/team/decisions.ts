// What the user can do with work that has ended: accept, reject, undo or apply it.
import { type RawPath, toRaw, toText } from '../git/git';
import type { Snapshot } from '../git/snapshots';
import { overlay } from '../git/overlay';
import { revert } from '../git/revert';
import { diff, filesOf, merge, partOf } from '../git/trees';
import type { Landing } from '../protocol/jobs';
import { Problem } from '../protocol/problem';
import { type Job, LEAD, nameOf, type RunState } from '../protocol/state';
import { changesText, listText, plural } from '../protocol/wording';
import type { Arrival } from './destination';
import type { Team } from './team';

const WRITE_TRIES = 5;

export interface Conflict {
  path: string;
  /** Trees. */
  base: string;
  current: string;
  incoming: string;
}

const refuse = (message: string) => new Problem('refused', message);

/** Writes what `plan` makes of the user's files, planning again if they change meanwhile. */
function rewrite<T extends { tree: string; arrivals?: Arrival[]; undoes?: number[] }>(team: Team, include: RawPath[], plan: (now: Snapshot) => Promise<T>): Promise<T> {
  const { repository, destination } = team;
  return destination.exclusively(async () => {
    for (let tries = 1, stale: RawPath | undefined; ; tries++) {
      const now = await destination.snapshot({ include, reread: stale ? [stale] : [] });
      if (now.operation) throw refuse(`A ${now.operation} is in progress in the checkout. Finish it first. Nothing was changed.`);
      const planned = await plan(now);
      const changes = await diff(repository.shadow, now.tree, planned.tree);
      const obstacle = destination.obstacle(now, changes);
      if (obstacle) throw refuse(`Nothing was changed, as ${obstacle}.`);
      stale = await destination.write(now.tree, planned.tree, planned.arrivals ?? [], planned.undoes ?? [], changes);
      if (stale === undefined) return planned;
      if (tries >= WRITE_TRIES) throw refuse(`Nothing was changed, as an ignored or unknown file is in the way of ${toText(stale)}, or it keeps changing.`);
    }
  });
}

const stagedOf = (state: RunState) => state.landings.filter(({ to }) => to === 'stage');

/** Splits the chosen staged landings into the part that is being decided and the rest. */
async function choose(team: Team, agent?: string, paths?: string[]): Promise<{ landing: Landing; chosen: string; rest: Landing }[]> {
  const { shadow } = team.repository;
  const wanted = (path: string) => !paths || paths.includes(path);
  const landings = stagedOf(team.state).filter((landing) => (!agent || landing.agent === agent) && landing.files.some(({ path }) => wanted(path)));
  if (!landings.length) throw refuse(`Nothing${paths ? ` in ${listText(paths)}` : ''}${agent ? ` of ${nameOf(team.state, agent)}'s` : ''} is staged for review.`);
  return Promise.all(landings.map(async (landing) => {
    const { id, to, before, after } = landing;
    const { tree, files } = await partOf(shadow, before, after, (path) => !wanted(path));
    shadow.keep(team.run, `landing-${id}-rest`, before, tree);
    const rest = { id, to, agent: landing.agent, before, after: tree, files, verdict: 'unverified' } as const;
    return { landing, chosen: (await partOf(shadow, before, after, wanted)).tree, rest };
  }));
}

export async function accept(team: Team, agent?: string, paths?: string[]): Promise<void> {
  const { state, ledger, repository: { shadow } } = team;
  const parts = await choose(team, agent, paths);
  await rewrite(team, [], async (now) => {
    const arrivals: Arrival[] = [];
    let { tree } = now;
    let asChecked = true;
    for (const [index, { landing, chosen }] of parts.entries()) {
      const merged = await merge(shadow, landing.before, tree, chosen);
      if (merged.conflicts.length) {
        throw refuse(`Nothing was accepted: ${nameOf(state, landing.agent)} conflicts with your files in ${listText(merged.conflicts)}. If it builds on other staged work, accept that first; otherwise send it back with a comment.`);
      }
      // The check saw this work whole, and on top of everything staged before it.
      asChecked &&= chosen === landing.after && stagedOf(state)[index]?.id === landing.id;
      arrivals.push({ agent: landing.agent, before: tree, after: merged.tree, files: filesOf(await diff(shadow, tree, merged.tree)), verdict: asChecked ? landing.verdict : 'unverified' });
      tree = merged.tree;
    }
    return { tree, arrivals };
  });
  ledger.emit({ type: 'stage.narrowed', landings: parts.map(({ rest }) => rest) });
}

export async function reject(team: Team, agent?: string, paths?: string[]): Promise<void> {
  const rests = (await choose(team, agent, paths)).map(({ rest }) => rest);
  team.ledger.emit({ type: 'stage.narrowed', landings: [...rests, ...checkedOnTopOf(team.state, rests)] });
}

/** The staged work that was checked together with these landings, marked as no longer checked. */
export function checkedOnTopOf(state: RunState, gone: Landing[]): Landing[] {
  const first = Math.min(...gone.map(({ id }) => id));
  const later = stagedOf(state).filter(({ id, verdict }) => id > first && verdict === 'passed' && !gone.some((other) => other.id === id));
  return later.map(({ id, agent, to, before, after, files }) => ({ id, agent, to, before, after, files, verdict: 'unverified' }));
}

/** What to ask before undoing a landing that may hold edits of the user's. */
function doubtAbout({ unsure, cutShort }: Landing): string | undefined {
  if (!cutShort) return unsure ? "These changed while a command of the lead's ran, so some of the edits may be yours. Take them back too?" : undefined;
  return unsure
    ? "These changed during or after a command of the lead's that was cut short. It does not name them, so the edits may well be yours. Take them back too?"
    : 'The lead was changing these when it was cut short. Any edits that you made to them before the run was next used would go too. Take them back?';
}

/** The landings, less the doubtful ones that the user wants left as they are. */
async function confirmed<T extends Landing>({ approvals, ledger, signal }: Team, landings: T[]): Promise<T[]> {
  let chosen = landings;
  for (const title of new Set(landings.flatMap((landing) => doubtAbout(landing) ?? []))) {
    const paths = [...new Set(landings.filter((landing) => doubtAbout(landing) === title).flatMap(({ files }) => files.map(({ path }) => path)))];
    if ((await approvals.ask(LEAD, { kind: 'sensitive', title, detail: paths.join('\n') }, signal)).choice !== 'no') continue;
    ledger.notice('info', `Left as they are: ${listText(paths)}.`);
    chosen = chosen.filter((landing) => doubtAbout(landing) !== title);
  }
  return chosen;
}

/** Paths that cannot be new names of other files, as they were added by a job that deleted nothing. */
function newFiles(landed: Landing[]): Set<RawPath> {
  const adding = landed.filter(({ agent, files }) => agent !== LEAD && files.every(({ change }) => change !== 'deleted'));
  return new Set(adding.flatMap(({ files }) => files.flatMap(({ path, change }) => (change === 'added' ? toRaw(path) : []))));
}

/** The reverse merge, newest first. Either all of it is taken back or nothing is. */
export async function undo(team: Team, { job, all }: { job?: string; all?: boolean }): Promise<void> {
  const { state, ledger, repository: { shadow } } = team;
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
  const fresh = newFiles(landed);
  await rewrite(team, files.map(({ path }) => toRaw(path)), async (now) => {
    let { tree } = now;
    for (const landing of chosen.toReversed()) {
      const { agent, before, after } = landing;
      const merged = await revert(shadow, landing, tree, fresh);
      if (merged.conflicts.length) throw refuse(`Nothing was undone: the changes of ${nameOf(state, agent)} conflict with later edits in ${listText(merged.conflicts)}.`);
      const branch = state.jobs[agent]?.branch;
      if (merged.tree === tree && before !== after && branch && branch !== now.branch) throw refuse(`Nothing was undone: ${nameOf(state, agent)} landed on ${branch}. Switch back to it first.`);
      tree = merged.tree;
    }
    return { tree, undoes };
  });
  ledger.notice('info', `Took back the changes of ${listText([...new Set(chosen.map(({ agent }) => nameOf(state, agent)))])} (${changesText(files)}).`);
  if (chosen.some(doubtAbout)) ledger.notice('info', `If edits of yours went with them, this puts everything back, from the repository's root: ${team.destination.redoCommand(undoes)}`);
}

/** Lands what merges cleanly of a held job, on the user's word. Conflicted files stay as the user has them, and are returned. */
export async function applyHeld(team: Team, job: Job): Promise<Conflict[]> {
  const { shadow } = team.repository;
  if (!job.work?.files.length) throw refuse(`${job.spec.label} has no saved changes.`);
  const { base, tree: incoming } = job.work;
  const { conflicts } = await rewrite(team, [], async (now) => {
    const merged = await merge(shadow, base, now.tree, incoming);
    // Git sets a file aside as `<path>~<commit>` when the other side has a folder there.
    const paths = [...new Set(merged.conflicts.map((path) => path.replace(/~[0-9a-f]{40,64}$/, '')))];
    const edited = new Set(paths.length ? (await diff(shadow, base, now.tree)).map(({ raw }) => raw) : []);
    const clean = (await diff(shadow, now.tree, merged.tree)).filter(({ raw, after, file }) =>
      !merged.conflicts.includes(file.path) && !paths.some((path) => file.path === path || file.path.startsWith(`${path}/`)) && (after || !edited.has(raw)));
    const tree = await overlay(shadow, now.tree, clean);
    const arrivals: Arrival[] = [{ agent: job.id, before: now.tree, after: tree, files: filesOf(clean), verdict: 'unverified' }];
    return { tree, arrivals, conflicts: paths.map((path) => ({ path, base, current: now.tree, incoming })) };
  });
  if (conflicts.length) team.ledger.notice('info', `${job.spec.label} was applied, except for ${plural(conflicts.length, 'conflicted file')} left for you to merge: ${listText(conflicts.map(({ path }) => path))}.`);
  return conflicts;
}
