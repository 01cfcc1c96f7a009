// Beginning a turn, and carrying on one that was cut short.
import type { Forced } from '../protocol/events';
import type { UserMessage } from '../protocol/messages';
import { CONCEALED, type Settings } from '../protocol/settings';
import { fromHost } from '../protocol/speech';
import { isLive, LEAD } from '../protocol/state';
import { requireRoom } from '../store/journal';
import { plannedNotice } from './forced';
import { declaredTeam, foundTeam, planTeam } from './founding';
import { runTurn } from './lead';
import { roster } from './report';
import { arrived, handOver } from './results';
import { salvage } from './saving';
import type { Team } from './team';

export interface Opening {
  message: UserMessage;
  forced?: Forced;
  /** The name of a declared team to start first. */
  teamName?: string;
  /** Warnings to show first. */
  notices: string[];
}

const journaled = (settings: Settings): Settings => ({ ...settings, ...CONCEALED });

export async function beginTurn(team: Team, { message, forced, teamName, notices }: Opening): Promise<void> {
  const { state, ledger, settings, repository, destination } = team;
  requireRoom(ledger.length);
  const outfit = await team.outfit();
  const window = (await outfit.gateway()).window();
  const spec = teamName === undefined ? undefined : declaredTeam(outfit.kit, teamName);
  await abandonInterrupted(team);
  team.cards.sync();
  const members = spec && planTeam(team, outfit, spec, `user-${state.dispatches.length}`);
  const jobs = members ? '' : roster(state, LEAD);
  const seat = spec?.lead ?? (state.team ? state.turn?.seat : undefined) ?? 'lead';
  ledger.emit({ type: 'turn.started', message, forced, mode: state.mode, seat, settings: journaled(settings) });
  for (const text of notices) ledger.notice('warning', text);
  for (const text of outfit.kit.problems) team.warnOnce(text);

  // The user may have undone, accepted or retried jobs since the lead last heard of them.
  if (jobs) ledger.emit({ type: 'mail.sent', agent: LEAD, message: fromHost(jobs) });
  const unheard = arrived(state, LEAD);
  if (unheard.length) ledger.emit({ type: 'mail.sent', agent: LEAD, message: fromHost(handOver(team, LEAD, unheard, { by: 'turn', notes: [], window })) });
  // A member that stopped with an earlier turn is still on the team.
  for (const job of team.crew.members) {
    if (job.status.is !== 'stopped' || !job.status.withRun) continue;
    team.board.move(job, { is: 'queued' });
    void team.board.start(job);
  }
  if (spec && members) ledger.emit({ type: 'mail.sent', agent: LEAD, message: fromHost(foundTeam(team, spec, members)) });

  if (forced && settings.team === 'off') ledger.notice('warning', 'The team setting is "off", so the lead cannot start children. Set it to "ask" or "auto".');
  else if (forced) {
    if (message.typed !== undefined) ledger.notice('info', plannedNotice(forced));
    repository.pool.warm(Math.min(forced.count, settings.maxConcurrent), destination.current().then(({ tree }) => tree));
  }
  team.track(runTurn(team));
}

export function resumeTurn(team: Team): void {
  const { state, ledger, settings, board } = team;
  team.cards.sync();
  ledger.emit({ type: 'turn.resumed', settings: journaled(settings) });
  // A job below the first level, or one that awaits approval, is started again by its parent's call.
  for (const job of Object.values(state.jobs)) if (isLive(job) && job.depth === 1 && job.status.is !== 'planned') void board.start(job);
  team.track(runTurn(team));
}

/** The user has moved on from an interrupted turn without resuming it. Its work is saved, and its jobs can still be retried one by one. */
export async function abandonInterrupted(team: Team): Promise<void> {
  const { state, ledger, board, repository } = team;
  if (state.turn?.status.is !== 'interrupted') return;
  await salvage(repository, ledger);
  for (const job of Object.values(state.jobs).filter(isLive)) board.move(job, { is: 'stopped', withRun: true });
  ledger.emit({ type: 'turn.ended', outcome: { is: 'stopped', text: 'Interrupted.' } });
}
