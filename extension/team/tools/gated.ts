import { currentJobs, isLive } from '../../protocol/state';
import type { Tool, ToolResult } from '../../tools/tool';
import type { Outfit } from '../outfit';
import type { Role, Worker } from '../worker';

/** A tool with the reason, if there is one at the moment, why the agent does not have it. */
export interface Gated {
  tool: Tool;
  barred: () => string | undefined;
}

/** One agent's place in the team, from which its tools are made. */
export interface Post {
  worker: Worker;
  role: Role;
  outfit: Outfit;
  /** Its model's context window, in tokens. */
  window: () => number;
}

export const teamIsOff = ({ worker }: Post): string | undefined =>
  worker.team.settings.team === 'off' ? 'Team tools are switched off. The user can turn them on by setting `fanout.team` to `ask` or `auto`.' : undefined;

export const leadOnly = ({ role }: Post): string | undefined => (role.depth ? 'Only the lead has that tool.' : undefined);

export const needsTeam = (post: Post): string | undefined => {
  const { team, id } = post.worker;
  if (post.role.depth && !team.state.jobs[id]?.member) return 'You are not a member of a team.';
  return teamIsOff(post) ?? (team.state.team ? undefined : 'There is no team. Start one with `team_create`.');
};

/** A result that tells how others stand. While one of them is at work, asking again is waiting. */
export const lookIn = ({ worker }: Post, text: string, jobs = currentJobs(worker.team.state)): ToolResult =>
  ({ text, waiting: jobs.some((job) => job.id !== worker.id && isLive(job)) || undefined });
