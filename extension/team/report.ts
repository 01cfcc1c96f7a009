// What agents are told about jobs. Every fact in it comes from git, an exit status or the journal.
import { resultRoom } from '../agent/calls';
import { finalText } from '../agent/history';
import { envelope, prompt } from '../agent/prompts';
import { agentOf, currentJobs, hasUnlandedWork, isLive, type Job, type RunState } from '../protocol/state';
import { addUsage, noUsage } from '../protocol/usage';
import { changesText, listText, oneLine, plural, statusText, usageText } from '../protocol/wording';
import { clip } from '../tools/bounds';

export const JOB_LIMIT = 6000;
const REPORT_LIMIT = 48_000;

const bytes = (text: string) => Buffer.byteLength(text);

/** Everything about one job, unbounded. */
export function fullText(state: RunState, job: Job): string {
  const { status, work } = job;
  const files = work?.files.map(({ path, change }) => (change === 'modified' ? path : `${path} (${change})`)) ?? [];
  return [
    status.is === 'failed' && status.watchdog && `## WATCHDOG-ABORT\nStopped because ${status.cause}. What exists so far follows.`,
    status.is === 'failed' && status.reroute && 'REROUTE-NOT-RETRY: give this job to another seat.',
    work?.files.length && `${changesText(work.files)}${hasUnlandedWork(job) && status.is !== 'staged' ? ', saved but not landed' : ''}: ${listText(files, 40)}`,
    work?.ignored.length && `Written but ignored by git, so not landed: ${listText(work.ignored)}`,
    !isLive(job) && finalText(agentOf(state, job.id).messages.slice(job.ownFrom)),
    status.is === 'held' && status.evidence,
  ].filter(Boolean).join('\n');
}

/** One job in at most `limit` bytes. */
export function jobReport(state: RunState, job: Job, limit = JOB_LIMIT): string {
  const attributes = { label: job.spec.label, state: oneLine(statusText(job), Math.min(400, Math.floor(limit / 3))) };
  const text = fullText(state, job);
  const whole = envelope('job', attributes, text);
  if (bytes(whole) <= limit) return whole;
  const more = `\n[For all of it: collect {"label":"${job.spec.label}"}]`;
  const room = limit - (bytes(whole) - bytes(text)) - bytes(more);
  return envelope('job', attributes, (room > 80 ? clip(text, room) : '') + more);
}

/** The combined report. Short reports leave their share of the room to long ones. */
export function report(state: RunState, jobs: Job[], notes: string[], window: number): string {
  const counts = new Map<string, number>();
  for (const { status } of jobs) {
    const word = status.is === 'answered' ? 'done with no changes' : status.is;
    counts.set(word, (counts.get(word) ?? 0) + 1);
  }
  const usage = jobs.reduce((sum, { id }) => addUsage(sum, agentOf(state, id).usage), noUsage());
  const total = Math.min(REPORT_LIMIT, resultRoom(window));
  const head = clip([`${plural(jobs.length, 'job')}: ${[...counts].map(([word, count]) => `${count} ${word}`).join(', ')}. ${usageText(usage)}.`, ...notes].join('\n'), Math.floor(total / 5));
  let room = total - bytes(head) - jobs.length;
  const sections = new Map(jobs.map((job) => [job, jobReport(state, job)]));
  for (const [index, [job, section]] of [...sections].sort(([, a], [, b]) => bytes(a) - bytes(b)).entries()) {
    const share = Math.floor(room / (jobs.length - index));
    const fitted = bytes(section) <= share ? section : jobReport(state, job, share);
    sections.set(job, fitted);
    room -= bytes(fitted);
  }
  return [head, ...sections.values()].join('\n');
}

/** A line for each of an agent's latest jobs, or nothing. */
export function roster(state: RunState, parent: string): string {
  const lines = currentJobs(state).filter((job) => job.parent === parent).slice(-64).map((job) => `- ${job.spec.label}: ${oneLine(statusText(job), 160)}`);
  return lines.length ? prompt('roster', { jobs: lines.join('\n') }) : '';
}
