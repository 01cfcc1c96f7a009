// Starting a standing team, for the lead or for the user.
import { prompt } from '../agent/prompts';
import { canWrite } from '../agent/seats';
import { tierOfCategory } from '../models/presets';
import type { Spec } from '../protocol/jobs';
import { Problem } from '../protocol/problem';
import { type Dispatch, isLive, jobOf, LEAD } from '../protocol/state';
import { oneLine } from '../protocol/wording';
import { noWritingUnder, recordDispatch } from './dispatch';
import type { Kit } from './kit';
import type { Outfit } from './outfit';
import { childrenOf } from './results';
import { slug } from './specs';
import type { Team } from './team';
import type { TeamSpec } from './team-specs';

export function declaredTeam({ teams: { teams, broken } }: Kit, name: string): TeamSpec {
  const found = teams.find((team) => team.name === slug(name));
  if (found) return found;
  throw new Problem('usage', broken.get(slug(name)) ?? `No team is named "${oneLine(name, 60)}". The declared teams are: ${teams.map((team) => team.name).join(', ') || 'none'}.`);
}

export const notOnTeams = (seat: string): Problem =>
  new Problem('refused', `The ${seat} seat is an outside agent, which has none of the team's tools, so it cannot lead or join a standing team. Give it jobs with task.`);

/** Plans a job for each member. */
export function planTeam(team: Team, { kit, models }: Outfit, { members, lead }: TeamSpec, call: string): Dispatch {
  const { state, settings } = team;
  if (state.team) throw new Problem('refused', `The team ${state.team.name} is running, and there can be only one. Use it, or close it with team_delete.`);
  if (members.length > settings.maxSubagents) throw new Problem('refused', `The team has ${members.length} members, and maxSubagents allows ${settings.maxSubagents}.`);
  const taken = childrenOf(state, LEAD).find((job) => isLive(job) && members.some(({ name }) => name === job.spec.label));
  if (taken) throw new Problem('refused', `A child named ${taken.spec.label} is still running. Give the member another name.`);
  const outside = [lead ?? [], members.map(({ seat }) => seat)].flat().find((seat) => kit.seats.find(seat)?.outside);
  if (outside) throw notOnTeams(outside);
  const noWriting = noWritingUnder(state, 0);
  const specs = members.map(({ name, seat: seatName, category, prompt: text, description }): Spec => {
    const seat = kit.seats.get(seatName);
    const model = models.forTier(category ? tierOfCategory(category, settings.categories) : seat.tier, state.preset);
    return { label: name, description: oneLine(description || text || seat.description, 60), prompt: text, seat: seatName, readOnly: !canWrite(seat), files: [], dependsOn: [], model };
  });
  return recordDispatch(team, { parent: LEAD, call, kind: 'team', context: '', notes: noWriting ? [`The members are read-only for now, as ${noWriting}.`] : [] }, specs);
}

/** A member with a prompt of its own starts on it at once. The others cost nothing until they are woken. Returns what the lead is told. */
export function foundTeam(team: Team, spec: TeamSpec, { id, jobs, notes }: Dispatch): string {
  const { state, ledger, settings, board } = team;
  if (!state.team) ledger.emit({ type: 'team.created', name: spec.name, dispatch: id, concurrent: spec.concurrent ?? settings.maxTeamConcurrent });
  const members = jobs.map((job) => jobOf(state, job));
  for (const job of members.filter(({ status }) => status.is === 'planned')) {
    board.move(job, { is: job.spec.prompt ? 'queued' : 'idle' });
    if (isLive(job)) void board.start(job);
  }
  return [prompt('team-started', { team: spec.name, members: members.map((job) => `${job.spec.label} (${job.spec.seat}${job.spec.readOnly ? ', read-only' : ''})`).join(', ') }), ...notes, spec.leadPrompt ?? []].flat().join('\n');
}
