import { styleText } from 'node:util';
import { currentJobs, isLive, LEAD, type RunState } from '../protocol/state';
import { tokensOf } from '../protocol/usage';
import { activityText, changesText, countText, durationText, oneLine, shorten, statusText } from '../protocol/wording';

/** One line for the lead and for each child that is at work, to fit a terminal of this size. */
export function liveLines(state: RunState, now: number, { columns, rows }: { columns: number; rows: number }): string[] {
  const jobs = currentJobs(state).filter((job) => isLive(job) || job.status.is === 'idle');
  const all = [
    ...(state.turn?.status.is === 'running' ? [{ id: LEAD, name: LEAD, doing: 'working', since: state.turn.startedAt }] : []),
    ...jobs.map((job) => ({ id: job.id, name: `${'  '.repeat(job.depth - 1)}${job.spec.label}`, doing: statusText(job), since: job.startedAt })),
  ];
  const shown = all.slice(0, Math.max(1, rows - 3));
  const width = Math.min(24, Math.max(...shown.map(({ name }) => name.length)));
  const lines = shown.map(({ id, name, doing, since }) => {
    const agent = state.agents[id];
    const spent = since && agent ? `${durationText(now - since)}, ${countText(tokensOf(agent.usage))} tokens` : '';
    const tally = state.jobs[id]?.tally;
    return shorten(`${shorten(name, width).padEnd(width)}  ${spent.padEnd(24)}  ${tally?.length ? `${changesText(tally)}, ` : ''}${oneLine(agent?.activity ? activityText(agent.activity, now) : doing, 200)}`, columns - 1);
  });
  return all.length > shown.length ? [...lines, `and ${all.length - shown.length} more`] : lines;
}

const COLOURS = [[/^(error:|\[[^\]]+\] failed)/, 'red'], [/^(warning:|\[[^\]]+\] (held|sent back))/, 'yellow'], [/^\[[^\]]+\] (landed|committed|staged|done)/, 'green']] as const;

/** Colour only repeats what the words say. */
export function coloured(line: string): string {
  const colour = COLOURS.find(([pattern]) => pattern.test(line))?.[1];
  return colour && !process.env.NO_COLOR ? styleText(colour, line, { validateStream: false }) : line;
}
