import { prompt } from '../agent/prompts';
import { LEAD, type Outcome } from '../protocol/events';
import type { UserMessage } from '../protocol/messages';
import { messageOf } from '../protocol/problem';
import { agentOf, type Turn } from '../protocol/state';
import { forcedBlock, needsNudge, nudge, NUDGE_NOTICE } from './forced';
import { LeadDesk } from './lead-desk';
import type { Team } from './team';
import { type Role, Worker } from './worker';

/** Runs the lead from where its transcript stands until its turn ends. */
export async function runTurn(team: Team): Promise<void> {
  const worker = new Worker(team, LEAD, team.signal);
  const desk = new LeadDesk(team, worker);
  let outcome: Outcome;
  try {
    outcome = await lead(team, worker, desk);
  } catch (error) {
    const halt = team.haltFor(error);
    outcome = { is: halt?.outcome ?? 'failed', text: messageOf(halt ?? error) };
  }
  try {
    await worker.close();
    await desk.close();
    // "Stopped" shows only when every child's processes have ended too.
    if (team.signal.aborted) await team.board.settled();
  } finally {
    team.ledger.emit({ type: 'turn.ended', outcome });
  }
}

async function lead(team: Team, worker: Worker, desk: LeadDesk): Promise<Outcome> {
  const { state, ledger, host, settings } = team;
  const turn = state.turn as Turn;
  const { messages, inbox } = agentOf(state, LEAD);
  const role: Role = {
    seat: team.seats.get('lead'),
    depth: 0,
    readOnly: () => !!turn.forced,
    addendum: () => [settings.team === 'off' && prompt('team-off'), turn.forced && forcedBlock(turn.forced)].filter(Boolean).join('\n\n'),
    withheld: (tool) => prompt('refusal', { tool }),
    from: () => turn.from,
    limit: () => undefined,
    brief: () => (messages[turn.from] as UserMessage).text,
    place: () => desk.place(),
    change: (path, action) => desk.change(path, action),
    buffers: team.destination.kind === 'checkout' ? host.buffers : undefined,
    standBy: (wait) => wait(),
  };
  for (;;) {
    const ending = await worker.run(role);
    if (ending.is === 'incomplete') return { is: 'failed', text: `The lead did not finish: ${ending.cause}.` };
    if (needsNudge(turn, messages)) {
      ledger.notice('info', NUDGE_NOTICE);
      const answer = host.nudgeDelayMs ? await worker.ask({ kind: 'nudge', title: NUDGE_NOTICE, detail: '' }, undefined, host.nudgeDelayMs) : undefined;
      if (answer?.choice !== 'no' && turn.forced) {
        ledger.emit({ type: 'turn.nudged', message: nudge(turn.forced) });
        continue;
      }
    }
    if (!inbox.some(({ from }) => from === 'user')) return ending;
  }
}
