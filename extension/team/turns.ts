// Beginning a turn, and carrying on one that was cut short.
import { LEAD, type Forced } from '../protocol/events';
import { fromHost, type UserMessage } from '../protocol/messages';
import { isLive } from '../protocol/state';
import { plannedNotice } from './forced';
import { runTurn } from './lead';
import { roster } from './report';
import { salvage } from './saving';
import type { Team } from './team';

export interface Opening {
  message: UserMessage;
  forced?: Forced;
  /** Warnings to show first. */
  notices: string[];
}

export async function beginTurn(team: Team, { message, forced, notices }: Opening): Promise<void> {
  const { state, ledger, settings, repository, destination } = team;
  await abandonInterrupted(team);
  const jobs = roster(state, LEAD);
  ledger.emit({ type: 'turn.started', message, forced, mode: state.mode, seat: 'lead', settings });
  for (const text of notices) ledger.notice('warning', text);
  // The user may have undone, accepted or retried jobs since the lead last heard of them.
  if (jobs) ledger.emit({ type: 'mail.sent', agent: LEAD, message: fromHost(jobs) });
  if (forced && settings.team === 'off') ledger.notice('warning', 'The team setting is "off", so the lead cannot start children. Set it to "ask" or "auto".');
  else if (forced) {
    if (message.typed !== undefined) ledger.notice('info', plannedNotice(forced));
    repository.pool.warm(Math.min(forced.count, settings.maxConcurrent), destination.current().then(({ tree }) => tree));
  }
  team.track(runTurn(team));
}

export function resumeTurn(team: Team): void {
  const { state, ledger, settings, board } = team;
  ledger.emit({ type: 'turn.resumed', settings });
  // A job below the first level, or one that awaits approval, is started again by its parent's `task` call.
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
