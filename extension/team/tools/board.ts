// The tools for the shared board.
import * as z from 'zod';
import { envelope, prompt } from '../../agent/prompts';
import { isOpen } from '../../protocol/card-state';
import type { Card } from '../../protocol/cards';
import { LEAD } from '../../protocol/state';
import { defineTool } from '../../tools/tool';
import { cardOf } from '../card-rules';
import { cardLine } from '../shared-board';
import { listOf, slug } from '../specs';
import { type Gated, lookIn, needsTeam, type Post, teamIsOff } from './gated';

const LISTED = 200;

/** Models write ids as 3, "3" and "#3". */
const Id = z.preprocess((value) => (typeof value === 'string' ? Number(value.replace('#', '')) : value), z.number());
const Status = z.preprocess((value) => (typeof value === 'string' ? value.trim().toLowerCase().replace(/[ -]/, '_') : value), z.enum(['pending', 'claimed', 'in_progress', 'completed', 'failed', 'cancelled']));
const owner = z.string().overwrite(slug).optional();
const Create = z.object({ subject: z.string(), description: z.string().optional(), owner, blockedBy: listOf(Id).optional() });
const Update = z.object({ id: Id, status: Status.optional(), owner, blockedBy: listOf(Id).optional() });

export function boardTools(post: Post): Gated[] {
  const { worker } = post;
  const { team, id: agent } = worker;
  const { state, crew, cards: board } = team;
  /** A card does not say whether it needs writing, so whoever hands it to a reader is told. */
  const receipt = (card: Card, given?: string) => {
    const reader = crew.members.find(({ id, spec }) => id !== agent && spec.label === given && spec.readOnly);
    return `${cardLine(card, state.cards)}${reader ? `\n${prompt('owner-reads', { name: reader.spec.label })}` : ''}`;
  };
  const tools = [
    defineTool({
      name: 'team_task_create',
      description: 'Put a job on the shared board.',
      input: Create,
      concurrent: () => false,
      run: (change, { call }) => Promise.resolve(`Created ${receipt(crew.addCard(agent, change, `${team.run}/${agent}/${call}`), change.owner)}`),
    }),
    defineTool({
      name: 'team_task_update',
      description: 'Claim, release (pending), reassign, complete or fail a job on the board.',
      input: Update,
      concurrent: () => false,
      run({ id, ...change }) {
        const card = crew.changeCard(agent, id, change);
        const taken = (change.status === 'claimed' || change.status === 'in_progress') && card.blockedBy.length > 0;
        // A member stops for its changes to be merged, or to be given the work that the card waited for.
        if (agent !== LEAD && (card.status === 'landing' || taken)) worker.yielding = true;
        return Promise.resolve(card.status === 'landing' ? `Job ${id} goes to the merge queue, and counts as completed once it has landed.` : `Updated ${receipt(card, change.owner)}`);
      },
    }),
    defineTool({
      name: 'team_task_list',
      description: 'List the jobs on the board.',
      input: z.object({}),
      concurrent: () => true,
      run() {
        const cards = board.sync();
        const shown = Object.values(cards).filter((card) => isOpen(card) || card.status === 'failed' || card.run === team.run).sort((a, b) => Number(b.run === team.run) - Number(a.run === team.run));
        const more = shown.length > LISTED ? [`and ${shown.length - LISTED} more`] : [];
        return Promise.resolve(lookIn(post, [...shown.slice(0, LISTED).map((card) => cardLine(card, cards)), ...more].join('\n') || 'The board is empty.'));
      },
    }),
    defineTool({
      name: 'team_task_get',
      description: 'Read one job on the board.',
      input: z.object({ id: Id }),
      concurrent: () => true,
      run({ id }) {
        const cards = { ...team.repository.cards.read(), ...board.sync() };
        const card = cardOf(cards, id);
        return Promise.resolve(lookIn(post, `${cardLine(card, cards)}\n${envelope('job', { subject: card.subject }, card.description)}`));
      },
    }),
  ];
  // With no team, the lead still needs to tend the jobs that earlier runs left.
  const leftOver = () => agent === LEAD && Object.values(state.cards).some((card) => isOpen(card) || card.status === 'failed');
  return tools.map((tool) => ({ tool, barred: () => (leftOver() ? teamIsOff(post) : needsTeam(post)) }));
}
