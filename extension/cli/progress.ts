import { isOpen } from '../protocol/card-state';
import type { RunEvent } from '../protocol/events';
import { callsOf, textOf } from '../protocol/speech';
import { atCheckpoint, currentJobs, hasUnlandedWork, type Job, jobOf, LEAD, nameOf, type RunState } from '../protocol/state';
import { activityText, callText, changesText, durationText, listText, oneLine, placementText, plural, statusText, usageText } from '../protocol/wording';
import { indent } from './terminal';

const jobText = (job: Job) => `${statusText(job)}${job.work?.files.length && job.status.is !== 'running' ? ` (${changesText(job.work.files)})` : ''}`;

/** The lines that an event is worth in a terminal. `state` already includes it. */
export function progressLines(state: RunState, event: RunEvent): string[] {
  const about = (agent: string, text: string) => `[${nameOf(state, agent)}] ${text}`;
  const moved = (agent: string) => (state.jobs[agent] ? [about(agent, jobText(jobOf(state, agent)))] : []);
  switch (event.type) {
    case 'notice':
      return [event.level === 'info' ? event.text : `${event.level}: ${event.text}`];
    case 'message': {
      const { agent, message } = event;
      if (message.role === 'tool') return message.failed ? [about(agent, oneLine(message.text, 200))] : [];
      const calls = message.role === 'assistant' ? callsOf(message) : [];
      const remark = message.role === 'assistant' && agent === LEAD && calls.length ? textOf(message) : '';
      return [...(remark ? [oneLine(remark, 300)] : []), ...calls.map(callText)].map((text) => about(agent, text));
    }
    case 'command.placed':
      return [about(event.agent, `${event.call === undefined ? 'checking' : 'running'} ${placementText(event)}: ${event.command}`)];
    case 'dispatch.planned':
      return [
        about(event.dispatch.parent, `planned ${plural(event.jobs.length, 'job')}:`),
        ...event.jobs.map(({ spec }) => indent(`${spec.label} (${spec.seat}${spec.dependsOn.length ? `, after ${spec.dependsOn.join(', ')}` : ''}): ${spec.description}`)),
      ];
    case 'job.moved':
      return event.status.is === 'queued' ? [] : moved(event.job);
    case 'job.returned':
      return [about(event.job, `sent back: ${oneLine(event.message.typed ?? event.message.text.split('\n')[0] ?? '', 200)}`)];
    case 'job.overlapped':
      return [`warning: ${event.jobs.map((job) => nameOf(state, job)).join(' and ')} are both changing ${event.path}`];
    case 'landed':
      return event.landings.flatMap(({ agent }) => moved(agent));
    case 'write.ended':
      return event.done ? state.landings.filter(({ agent }) => state.jobs[agent]?.endedAt === event.at).flatMap(({ agent }) => moved(agent)) : [];
    case 'mail.sent':
      return event.message.sender ? [`[${event.message.sender}] to ${nameOf(state, event.agent)}: ${oneLine(event.message.typed ?? '', 120)}`] : [];
    case 'cards.changed':
      return event.cards.map(({ id, subject, status, owner }) => `[board] #${id} ${oneLine(subject, 80)}: ${status.replace('_', ' ')}${owner ? ` (${owner})` : ''}`);
    case 'team.closed':
      return ['The team has closed.'];
    case 'compacted':
      return [about(event.agent, 'summarised its conversation to fit the context window')];
    case 'activity':
      return event.activity && (event.activity.is === 'backoff' || (event.activity.is === 'starting' && event.activity.detail)) ? [about(event.agent, activityText(event.activity, event.at))] : [];
    default:
      return [];
  }
}

/** How the run stands, and what the user can do about it. */
export function receiptLines(state: RunState): string[] {
  const { turn } = state;
  const jobs = currentJobs(state).filter(({ depth, member, status }) => depth === 1 && !(member && status.is === 'answered'));
  const width = Math.max(...jobs.map(({ spec }) => spec.label.length));
  const lines = jobs.flatMap((job) => [
    `${job.spec.label.padEnd(width)}  ${jobText(job)}`,
    ...(job.status.is === 'held' && job.status.evidence ? [indent(job.status.evidence.split('\n').slice(-20).join('\n'))] : []),
    ...(job.work?.ignored.length ? [indent(`ignored by git, so not landed: ${listText(job.work.ignored)}`)] : []),
  ]);
  const open = Object.values(state.cards).filter((card) => card.run === state.run && (isOpen(card) || card.status === 'failed'));
  if (open.length) lines.push(`Unfinished on the board: ${listText(open.map(({ id, status }) => `#${id} (${status.replace('_', ' ')})`))}. See "fanout board".`);
  if (turn) {
    const { usage, startedAt, endedAt = Date.now() } = turn;
    const worked = Object.values(state.jobs).reduce((sum, job) => sum + (!job.delivery && job.startedAt && job.startedAt >= startedAt ? (job.endedAt ?? endedAt) - job.startedAt : 0), 0);
    const time = `${durationText(endedAt - startedAt)}${worked ? ` (children: ${durationText(worked)} in all)` : ''}`;
    const cached = usage.cacheRead ? `, ${Math.round((100 * usage.cacheRead) / usage.input)}% of input from cache` : '';
    lines.push(`${time}, ${plural(usage.requests, 'request')}, ${usageText(usage)}${cached}. Run ${state.run}.`);
  }
  if (atCheckpoint(state)) lines.push('The lead has stopped at a checkpoint. Answer it with "fanout reply <text>".');
  if (state.landings.some(({ to }) => to === 'stage')) lines.push('Staged work awaits you: "fanout diff <label>", then "fanout accept", "fanout reject" or "fanout comment".');
  if (jobs.some((job) => hasUnlandedWork(job) && job.status.is !== 'staged')) lines.push('Work that did not land is saved: see "fanout diff <label>" and "fanout retry <label>".');
  if (turn?.status.is === 'paused' || turn?.status.is === 'stopped') lines.push('Carry on with "fanout resume".');
  return ['', ...lines];
}
