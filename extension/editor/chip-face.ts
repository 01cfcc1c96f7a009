import { modeChoices, waitingWork } from '../protocol/panel';
import type { RunState } from '../protocol/state';
import { forcedText, plural, progressOf } from '../protocol/wording';

export interface ChipFace { icon: string; text: string; tooltip: string; urgent: boolean }

/** How many decisions await the user. A nudge goes ahead by itself, so it is not one. */
export const decisionsOf = (state: RunState): number => state.questions.filter(({ kind }) => kind !== 'nudge').length + waitingWork(state);

export const isWorking = (state: RunState): boolean => state.turn?.status.is === 'running' || (state.turn?.status.is !== 'interrupted' && !!progressOf(state));

export function chipFace(state: RunState): ChipFace {
  const { armed, mode } = state;
  const working = isWorking(state);
  const progress = working ? progressOf(state) : undefined;
  const decisions = decisionsOf(state);
  return {
    icon: decisions ? 'bell-dot' : working ? 'loading~spin' : 'type-hierarchy-sub',
    text: [
      armed ? `Team ×${armed.count}` : 'Team',
      mode !== 'normal' && modeChoices[mode].title,
      progress && `${progress.ended}/${progress.total}`,
      decisions && `${decisions} ${decisions === 1 ? 'needs' : 'need'} you`,
    ].filter(Boolean).join(' · '),
    tooltip: [
      armed ? `Forced team mode is on, for ${forcedText(armed)}.` : 'Forced team mode is off.',
      mode !== 'normal' && modeChoices[mode].detail,
      progress ? `${progress.ended} of ${plural(progress.total, 'job')} done.` : working && 'The lead is working.',
    ].filter(Boolean).join(' '),
    urgent: decisions > 0,
  };
}
