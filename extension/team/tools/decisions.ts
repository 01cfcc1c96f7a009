// The tools through which an agent gets a decision: from the user, or from the lead.
import * as z from 'zod';
import { prompt } from '../../agent/prompts';
import { Problem } from '../../protocol/problem';
import { Preset } from '../../protocol/settings';
import { Scope } from '../../system/abort';
import { defineTool, type Tool } from '../../tools/tool';
import { openProposals } from '../results';
import { listOf } from '../specs';
import { type Gated, leadOnly, type Post, teamIsOff } from './gated';

const AskUser = z.object({ question: z.string().min(1), options: listOf(z.string()).optional() });
const Proposed = z.object({ path: z.string(), line: z.number().optional(), current: z.string(), replacement: z.string(), reason: z.string() });
const Decision = z.object({
  id: z.coerce.number<number>(),
  verdict: z.enum(['approved', 'out_of_scope', 'instead']),
  note: z.string().optional().describe('With "instead": what to do'),
});
const VERDICTS = { approved: 'Approved. The lead will make the change; carry on.', out_of_scope: 'Out of scope. Leave it, and carry on.', instead: 'Do this instead:' };

/** Tools that a seat must list. */
export function userTools({ worker }: Post): Tool[] {
  return [
    defineTool({
      name: 'ask_user',
      description: 'Ask the user for a decision that is theirs to make, and wait for it.',
      input: AskUser,
      concurrent: () => false,
      async run({ question, options }, context) {
        const { comment } = await context.ask({ kind: 'ask', title: question, detail: '', options: options?.slice(0, 8) });
        return comment?.trim() ? `The user answered: ${comment}` : prompt('no-answer');
      },
    }),
    defineTool({
      name: 'remember',
      description: 'Keep a short note about this repository for later runs.',
      input: z.object({ note: z.string() }),
      concurrent: () => false,
      run({ note }) {
        worker.team.repository.memory.add(note);
        return Promise.resolve('Noted.');
      },
    }),
  ];
}

export function decisionTools(post: Post): Gated[] {
  const { worker, role } = post;
  const { team, id: agent } = worker;
  const { state, ledger, settings } = team;

  const submitPlan = defineTool({
    name: 'submit_plan',
    description: 'Show the user your plan, in Markdown, and wait for their decision.',
    input: z.object({ plan: z.string().min(1) }),
    concurrent: () => false,
    async run({ plan }, context) {
      const { choice, comment } = await context.ask({ kind: 'approach', title: 'Carry out this plan?', detail: plan });
      if (choice === 'no') return comment ? prompt('plan-returned', { comment }) : prompt('plan-dismissed');
      ledger.emit({ type: 'plan.approved' });
      return prompt('plan-approved') + (comment ? ` They added: ${comment}` : '');
    },
  });

  const propose = defineTool({
    name: 'propose_change',
    description: 'Ask the lead to replace the `current` text of a file, and wait for its answer.',
    input: Proposed,
    concurrent: () => true,
    async run(change, { call, signal }) {
      const find = () => state.proposals.find((proposal) => proposal.agent === agent && proposal.call === call);
      if (!find()) ledger.emit({ type: 'proposal.made', proposal: { ...change, id: state.proposals.length + 1, agent, call } });
      const scope = new Scope(signal, team.leading.signal);
      try {
        await worker.watch.paused({ is: 'waiting', detail: "waiting for the lead's answer" }, () => role.standBy(() => ledger.until(() => find()?.answer !== undefined, scope.signal)));
        return find()?.answer ?? '';
      } finally {
        scope.dispose();
      }
    },
  });

  const answer = defineTool({
    name: 'answer_proposal',
    description: "Answer a child's proposal. Make an approved change yourself.",
    input: Decision,
    concurrent: () => true,
    run({ id, verdict, note = '' }) {
      const open = openProposals(state).map((proposal) => proposal.id);
      if (!open.includes(id)) throw new Problem('usage', `Proposal ${id} awaits no answer. Open: ${open.join(', ') || 'none'}.`);
      if (verdict === 'instead' && !note.trim()) throw new Problem('usage', 'Say in `note` what the child is to do instead.');
      ledger.emit({ type: 'proposal.answered', id, answer: `${VERDICTS[verdict]} ${note}`.trim() });
      return Promise.resolve(verdict === 'approved' ? 'Answered. Read the file, then make the change.' : 'Answered.');
    },
  });

  const setPreset = defineTool({
    name: 'set_preset',
    description: 'When the user asks for cheaper or stronger models: switch them for the next children.',
    input: z.object({ preset: Preset }),
    concurrent: () => false,
    run({ preset }) {
      ledger.emit({ type: 'preset.chosen', preset });
      ledger.notice('info', `The next children use the ${preset} preset.`);
      return Promise.resolve(`The next children use the ${preset} preset.`);
    },
  });

  const inMode = (mode: string) => (state.turn?.mode === mode ? undefined : `That tool is for ${mode} mode, which is off.`);
  const leadIsAway = () => (state.turn?.status.is === 'running' ? undefined : 'The lead is not working. Describe the change in your report.');
  return [
    { tool: submitPlan, barred: () => leadOnly(post) ?? inMode('plan') },
    { tool: answer, barred: () => leadOnly(post) ?? inMode('root-planner') },
    { tool: propose, barred: () => (role.depth ? (inMode('root-planner') ?? leadIsAway()) : 'Make the change yourself.') },
    { tool: setPreset, barred: () => leadOnly(post) ?? teamIsOff(post) ?? (settings.pinModel ? 'Every seat is pinned to one model, so presets have no effect.' : undefined) },
  ];
}
