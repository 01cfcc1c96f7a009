import { envelope, prompt } from '../agent/prompts';
import { canWrite, type Seat } from '../agent/seats';
import { dependenciesOf, type Job, nameOf, type RunState } from '../protocol/state';
import { jobReport } from './report';

const DEPENDENCY_REPORTS_LIMIT = 24_000;

/** A child's first message. The shared context comes first, so that siblings' requests begin alike. `more` follows the job itself. */
export function briefing(state: RunState, job: Job, seat: Seat, more: string[]): string {
  const { spec } = job;
  const context = state.dispatches[job.dispatch - 1]?.context.trim();
  const dependencies = dependenciesOf(state, job);
  const reports = dependencies.map((other) => jobReport(state, other, Math.min(6000, Math.floor(DEPENDENCY_REPORTS_LIMIT / dependencies.length))));
  const others = ['the lead', ...(state.team?.members ?? []).filter((id) => id !== job.id).map((id) => nameOf(state, id))];
  return [
    job.ownFrom && prompt('forked'),
    context && envelope('context', {}, context),
    reports.length && prompt('dependencies', { reports: reports.join('\n') }),
    job.member && prompt('member', { name: spec.label, team: state.team?.name ?? '', others: others.join(', ') }),
    spec.prompt,
    spec.readOnly && canWrite(seat) && prompt('read-only'),
    !spec.readOnly && spec.files.length && prompt('scope', { files: spec.files.join(', ') }),
    !spec.readOnly && spec.verify && prompt('verify', { command: spec.verify }),
    ...more,
  ].filter(Boolean).join('\n\n');
}
