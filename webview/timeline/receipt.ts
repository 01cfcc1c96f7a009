import type { Verdict } from '../../extension/protocol/jobs';
import type { Usage } from '../../extension/protocol/messages';
import { agentOf, isLive, type Job, LEAD, type RunState } from '../../extension/protocol/state';
import { workedMs } from '../../extension/protocol/timeline';
import { tokensOf } from '../../extension/protocol/usage';
import { changesText, countText, durationText, plural, verdictText } from '../../extension/protocol/wording';
import { filesOf } from '../board/actions';
import type { Period } from './lanes';

function tally(words: string[]): string {
  const counts = new Map<string, number>();
  for (const word of words) counts.set(word, (counts.get(word) ?? 0) + 1);
  return [...counts].map(([word, count]) => `${count} ${word}`).join(', ');
}

const checkWords: Record<Verdict, string> = { ...verdictText, passed: 'passed', own: 'passed their own', 'red-base': 'landed on a failing check' };

/** The rows of a receipt for the jobs and the spending of a period. A row with nothing to say is left out. */
export function receiptOf(state: RunState, jobs: Job[], { from, to }: Period, usage: Usage): [name: string, text: string][] {
  const counted = jobs.filter(({ replacedBy, status }) => !replacedBy || status.is === 'landed');
  const ids = new Set(jobs.map(({ id }) => id));
  const landings = state.landings.filter(({ agent, to: place }) => ids.has(agent) && place !== 'stage');
  const verdicts = [...landings, ...counted.flatMap(({ status }) => (status.is === 'staged' ? [status] : []))].map(({ verdict }) => checkWords[verdict]);
  const failed = counted.filter(({ status }) => status.is === 'held' && status.reason === 'check').map(() => 'failed');
  const worked = [LEAD, ...ids].reduce((sum, id) => sum + workedMs(agentOf(state, id), from, to), 0);
  const cached = usage.input && !usage.estimated ? `, ${Math.round((100 * usage.cacheRead) / usage.input)}% of input from cache` : '';
  const rows: [string, string][] = [
    ['Jobs', tally(counted.map((job) => (isLive(job) ? 'open' : job.status.is)))],
    ['Landed', landings.length ? changesText(filesOf(landings)) : ''],
    ['Checks', tally([...verdicts, ...failed])],
    ['Time', `${durationText(to - from)} wall, ${durationText(worked)} of agents' work`],
    ['Tokens', `${countText(tokensOf(usage))}${usage.estimated ? ' (estimated)' : ''} in ${plural(usage.requests, 'request')}${cached}`],
    ['Cost', usage.unpriced && !usage.usd ? 'no price is known' : `${usage.unpriced ? 'at least ' : ''}$${usage.usd.toFixed(usage.usd < 0.1 ? 4 : 2)}`],
  ];
  return rows.filter(([, text]) => text);
}
