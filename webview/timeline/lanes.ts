import type { Job, RunState } from '../../extension/protocol/state';
import { type Span, spanAt } from '../../extension/protocol/timeline';

/** Finer than a lane can show. */
const SAMPLES = 200;

export interface Period { from: number; to: number }
export type Piece = Period & Pick<Span, 'is'>;

/** The jobs that were live at some time from `from` on. */
export const jobsSince = (state: RunState, from: number): Job[] => Object.values(state.jobs).filter(({ endedAt = Infinity }) => endedAt > from);

/** An agent's spans cut to a period. Very many are sampled, so that a lane costs the same however long its agent has run. */
export function piecesOf(spans: Span[], period: Period): Piece[] {
  const cut = ({ is, from, to = Infinity }: Span): Piece => ({ is, from: Math.max(from, period.from), to: Math.min(to, period.to) });
  if (spans.length <= SAMPLES) return spans.map(cut).filter(({ from, to }) => to > from);
  const step = (period.to - period.from) / SAMPLES;
  const pieces: Piece[] = [];
  for (let sample = 0; sample < SAMPLES; sample++) {
    const [from, middle, to] = [0, 0.5, 1].map((part) => period.from + (sample + part) * step) as [number, number, number];
    const span = spanAt(spans, middle);
    if (!span || (span.to ?? Infinity) <= middle) continue;
    const last = pieces.at(-1);
    if (last?.is === span.is && last.to === from) last.to = to;
    else pieces.push({ is: span.is, from, to });
  }
  return pieces;
}
