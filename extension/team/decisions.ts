// What the user can do with work that has ended: accept, reject or apply it.
import { overlay } from '../git/overlay';
import { diff, filesOf, merge, partOf } from '../git/trees';
import type { Landing } from '../protocol/jobs';
import { type Job, nameOf, type RunState } from '../protocol/state';
import { listText, plural } from '../protocol/wording';
import type { Arrival } from './destination';
import { refuse, rewrite } from './rewrite';
import type { Team } from './team';

export interface Conflict {
  path: string;
  /** Trees. */
  base: string;
  current: string;
  incoming: string;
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
