import { prompt } from '../agent/prompts';
import { canWrite } from '../agent/seats';
import type { Outcome } from '../protocol/events';
import type { UserMessage } from '../protocol/messages';
import { messageOf } from '../protocol/problem';
import { agentOf, isCheckpoint, LEAD, type Turn } from '../protocol/state';
import { Scope } from '../system/abort';
import { forcedBlock, needsNudge, nudge, NUDGE_NOTICE } from './forced';
import { Halt } from './interruptions';
import { LeadDesk } from './lead-desk';
import type { Team } from './team';
import { Vigil } from './vigil';
import { type Role, Worker } from './worker';

/** Runs the lead from where its transcript stands until its turn ends. */
export async function runTurn(team: Team): Promise<void> {
  const worker = new Worker(team, LEAD, team.signal);
  const desk = new LeadDesk(team, worker);
  const leading = (team.leading = new Scope());
  let outcome: Outcome;
  try {
    outcome = await lead(team, worker, desk);
  } catch (error) {
    const halt = team.haltFor(error);
    outcome = { is: halt?.outcome ?? 'failed', text: messageOf(halt ?? error) };
  }
  try {
    // Children cannot be left working for a lead that has failed. At the end of the budget they stop by themselves, and what is merging lands.
    if (outcome.is === 'failed') team.halt(new Halt('stopped', outcome.text));
    leading.abort(new Halt('paused', outcome.text));
    await worker.close();
    await desk.close();
    // "Stopped" shows only when every child's processes have ended too.
    if (outcome.is !== 'answered') await team.board.settled();
  } finally {
    team.ledger.emit({ type: 'turn.ended', outcome });
  }
}

async function lead(team: Team, worker: Worker, desk: LeadDesk): Promise<Outcome> {
  const { state, ledger, host } = team;
  const turn = state.turn as Turn;
  const agent = agentOf(state, LEAD);
  const post = await worker.post(await roleOf(team, turn, desk));
  const vigil = new Vigil(post);
  for (;;) {
    const ending = await worker.run(post);
    if (ending.is !== 'answered') return { is: 'failed', text: `The lead did not finish: ${ending.is === 'incomplete' ? ending.cause : 'it yielded'}.` };
    if (needsNudge(turn, agent.messages) && !state.team && !isCheckpoint(ending.text)) {
      if (!host.nudgeDelayMs) ledger.notice('info', NUDGE_NOTICE);
      const answer = host.nudgeDelayMs ? await worker.ask({ kind: 'nudge', title: NUDGE_NOTICE, detail: '' }, { silenceMs: host.nudgeDelayMs }) : undefined;
      if (answer?.choice !== 'no' && turn.forced) {
        ledger.emit({ type: 'turn.nudged', message: nudge(turn.forced) });
        continue;
      }
    }
    const outcome = await vigil.keep(ending);
    if (outcome && !agent.inbox.some(({ from }) => from === 'user')) return outcome;
  }
}

async function roleOf(team: Team, turn: Turn, desk: LeadDesk): Promise<Role> {
  const { state, host, settings } = team;
  const { seats } = (await team.outfit()).kit;
  const seat = seats.find(turn.seat) ?? seats.get('lead');
  const readOnly = () => !canWrite(seat) || turn.mode === 'plan' || (turn.mode === 'normal' && !!turn.forced);
  return {
    seat,
    depth: 0,
    readOnly,
    addenda: () => [
      seat.name !== 'lead' && prompt('team-lead'),
      settings.team === 'off' && prompt('team-off'),
      settings.deepWork && prompt('deep-work'),
      turn.mode !== 'normal' && prompt(turn.mode),
      turn.forced && forcedBlock(turn.forced, turn.mode),
    ],
    postscript: () => (settings.boardSnapshot ? team.cards.snapshot() : ''),
    withheld: ({ name: tool, writes }) => {
      // An armed root planner keeps its file tools, but like any armed lead it gets no MCP tool that writes.
      if (!writes || !(readOnly() || (turn.forced && tool.startsWith('mcp__')))) return undefined;
      return turn.mode === 'plan' ? prompt('plan-refusal', { tool }) : turn.forced ? prompt('refusal', { tool }) : `The ${seat.name} seat is read-only, so you cannot use ${tool}.`;
    },
    from: () => turn.from,
    limit: () => undefined,
    brief: () => (agentOf(state, LEAD).messages.slice(turn.from).find((message) => message.role === 'user' && message.from === 'user') as UserMessage).text,
    place: () => desk.place(),
    change: (path, action) => desk.change(path, action),
    buffers: team.destination.kind === 'checkout' ? host.buffers : undefined,
    standBy: (wait) => wait(),
  };
}
