// The tools that start and end a standing team.
import * as z from 'zod';
import { envelope, prompt } from '../../agent/prompts';
import { Problem } from '../../protocol/problem';
import { fromHost } from '../../protocol/speech';
import { isLive, jobOf, LEAD } from '../../protocol/state';
import { defineTool } from '../../tools/tool';
import { consent, delegatesOf } from '../dispatch';
import { declaredTeam, foundTeam, planTeam } from '../founding';
import { slug } from '../specs';
import { parseTeamSpec } from '../team-specs';
import { type Gated, leadOnly, needsTeam, type Post, teamIsOff } from './gated';

const INLINE = '{name, members: [{name, prompt, and a "subagent_type" (a seat) or a "category" (quick, deep, ...)}]}, up to 8 members';
const Create = z.object({ teamName: z.string().optional(), inline_spec: z.unknown().optional(), keep: z.boolean().optional() });
const createSchema = {
  type: 'object',
  properties: {
    teamName: { type: 'string' },
    inline_spec: { type: 'string', description: `JSON: ${INLINE}` },
    keep: { type: 'boolean', description: 'Only if the user asks to keep the team after its jobs end' },
  },
};

export function teamTools(post: Post): Gated[] {
  const { worker, outfit } = post;
  const { team, id: agent } = worker;
  const { state, ledger, crew } = team;

  const create = defineTool({
    name: 'team_create',
    description: 'Start a standing team that works through a shared board: a declared one by `teamName`, or `inline_spec`. For one round of work, use `task`.',
    input: Create,
    schema: createSchema,
    concurrent: () => false,
    async run({ teamName, inline_spec: inline, keep }, { call }) {
      if (!inline && !teamName) throw new Problem('usage', `Give teamName, or inline_spec as ${INLINE}.`);
      const spec = inline ? parseTeamSpec(inline, outfit.kit.seats, 'inline_spec') : declaredTeam(outfit.kit, teamName ?? '');
      const allowed = delegatesOf(post).map(({ name }) => name);
      const barred = spec.members.find(({ seat }) => !allowed.includes(seat));
      if (barred) throw new Problem('refused', `${barred.name} needs the seat ${barred.seat}, and you can use: ${allowed.join(', ')}.`);
      const dispatch = state.dispatches.find((known) => known.parent === agent && known.call === call) ?? planTeam(team, outfit, spec, call);
      await consent(post, dispatch, `Start the team ${spec.name}`);
      const text = foundTeam(team, spec, dispatch);
      if (keep) ledger.emit({ type: 'team.kept', keep });
      return text;
    },
  });

  const list = defineTool({
    name: 'team_list',
    description: 'List the declared teams.',
    input: z.object({}),
    concurrent: () => true,
    run() {
      const { teams, problems } = outfit.kit.teams;
      const lines = teams.map(({ name, description, members }) => `${name}${name === state.team?.name ? ' (running)' : ''}: ${members.map((member) => `${member.name} (${member.seat})`).join(', ')}. ${description}`.trim());
      const inline = state.team && !teams.some(({ name }) => name === state.team?.name) ? [`${state.team.name} (running): ${crew.members.map(({ spec }) => spec.label).join(', ')}.`] : [];
      return Promise.resolve([...inline, ...lines, ...problems].join('\n') || 'No team is declared. Pass inline_spec to team_create.');
    },
  });

  const remove = defineTool({
    name: 'team_delete',
    description: 'Close the team now. With `force`, also while members work; their work is saved.',
    input: z.object({ force: z.boolean().optional() }),
    concurrent: () => false,
    async run({ force = false }, { call, signal }) {
      const { members } = crew;
      await worker.watch.paused({ is: 'waiting' }, () => crew.close(force, signal));
      ledger.emit({ type: 'job.collected', jobs: members.map(({ id }) => id), by: call });
      const unlanded = members.filter((job) => job.work?.files.length && job.status.is !== 'landed').map(({ spec }) => spec.label);
      return `The team is closed.${unlanded.length ? ` Saved but not landed: the changes of ${unlanded.join(', ')}.` : ''}`;
    },
  });

  const request = defineTool({
    name: 'team_shutdown_request',
    description: 'Ask a member to shut down. It may refuse.',
    input: z.object({ member: z.string().optional() }).loose(),
    concurrent: () => false,
    run(input) {
      const present = crew.members.filter((job) => (isLive(job) || job.status.is === 'idle') && job.member?.shutdown !== 'approved');
      // Models name this parameter in many ways.
      const job = present.find(({ spec }) => Object.values(input).some((value) => typeof value === 'string' && slug(value) === spec.label));
      if (!job) throw new Problem('usage', `Give "member" as one of: ${present.map(({ spec }) => spec.label).join(', ')}.`);
      crew.change(job, { shutdown: 'requested' });
      ledger.emit({ type: 'mail.sent', agent: job.id, message: fromHost(prompt('shutdown'), 'wake') });
      return Promise.resolve(`Asked ${job.spec.label} to shut down.`);
    },
  });

  const approve = defineTool({
    name: 'team_approve_shutdown',
    description: 'Agree to shut down.',
    input: z.object({}),
    concurrent: () => false,
    run() {
      crew.change(jobOf(state, agent), { shutdown: 'approved' });
      return Promise.resolve('Finish with a short report.');
    },
  });

  const reject = defineTool({
    name: 'team_reject_shutdown',
    description: 'Refuse to shut down, with the reason.',
    input: z.object({ reason: z.string().trim().min(1).max(4000) }),
    concurrent: () => false,
    run({ reason }) {
      const job = jobOf(state, agent);
      crew.change(job, { shutdown: undefined });
      ledger.emit({ type: 'mail.sent', agent: LEAD, message: fromHost(prompt('peer', { envelope: envelope('peer_message', { from: job.spec.label, about: 'rejects the shutdown' }, reason) }), 'wake') });
      return Promise.resolve('The lead has been told.');
    },
  });

  const lead = () => (state.jobs[agent]?.member ? 'Teams do not nest, and only the lead has that tool.' : leadOnly(post)) ?? teamIsOff(post);
  const asked = () => needsTeam(post) ?? (agent === LEAD ? 'Only a member answers a shutdown request.' : undefined);
  const pending = (tool: typeof approve): typeof approve => ({
    ...tool,
    run: (input, context) => (state.jobs[agent]?.member?.shutdown ? tool.run(input, context) : Promise.reject(new Problem('refused', 'Nobody has asked you to shut down.'))),
  });
  return [
    { tool: create, barred: lead },
    { tool: list, barred: lead },
    ...[remove, request].map((tool) => ({ tool, barred: () => lead() ?? needsTeam(post) })),
    ...[approve, reject].map((tool) => ({ tool: pending(tool), barred: asked })),
  ];
}
