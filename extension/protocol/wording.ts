// How state reads to a person or a model. The panel, the chip, the CLI and the lead's report all use these words.
import { isOpen } from './card-state';
import type { Activity, Forced, Placement } from './events';
import type { FileChange, Verdict } from './jobs';
import type { Call, Usage } from './messages';
import { isLive, type Job, type RunState } from './state';
import { tokensOf } from './usage';

export const plural = (count: number, one: string, many = `${one}s`): string => `${count} ${count === 1 ? one : many}`;

export const shorten = (text: string, length: number): string => (text.length > length ? `${text.slice(0, length - 1).replace(/[\ud800-\udbff]$/, '')}…` : text);

export const oneLine = (text: string, length: number): string => shorten(text.slice(0, length * 8).replace(/\s+/g, ' ').trim(), length);

/** The first few items, and how many are left out. */
export const listText = (items: string[], most = 8): string =>
  items.slice(0, most).join(', ') + (items.length > most ? ` and ${items.length - most} more` : '');

export function durationText(ms: number): string {
  const seconds = Math.round(ms / 1000);
  if (ms < 9950) return `${(Math.max(0, ms) / 1000).toFixed(1)} s`;
  if (seconds < 60) return `${seconds} s`;
  return seconds < 3600 ? `${Math.floor(seconds / 60)} min ${seconds % 60} s` : `${Math.floor(seconds / 3600)} h ${Math.floor(seconds / 60) % 60} min`;
}

export const countText = (count: number): string =>
  count < 1000 ? String(Math.round(count)) : count < 1e6 ? `${(count / 1e3).toFixed(1)}k` : `${(count / 1e6).toFixed(1)}M`;

export function usageText(usage: Usage): string {
  const cost = usage.usd ? `, ${usage.unpriced ? 'at least ' : ''}$${usage.usd.toFixed(usage.usd < 0.1 ? 4 : 2)}` : '';
  return `${countText(tokensOf(usage))} tokens${cost}${usage.estimated ? ' (estimated)' : ''}`;
}

export function changesText(files: FileChange[]): string {
  const sum = (key: 'added' | 'removed') => files.reduce((total, file) => total + file[key], 0);
  return files.length ? `${plural(files.length, 'file')} +${sum('added')} −${sum('removed')}` : 'no changes';
}

export const verdictText: Record<Verdict, string> = {
  passed: 'check passed',
  own: 'own check passed',
  'red-base': 'project check fails with and without it',
  unverified: 'unverified',
};

export function statusText({ status, repairs, spec }: Job): string {
  switch (status.is) {
    case 'blocked':
      return spec.dependsOn.length ? `waiting for ${listText(spec.dependsOn)}` : 'queued';
    case 'running':
      return repairs ? `repairing (attempt ${repairs})` : 'running';
    case 'merging':
      return status.step === 'checking' ? 'checking' : 'merging';
    case 'staged':
      return `staged for review, ${verdictText[status.verdict]}`;
    case 'landed':
      return `${status.branch ? `committed to ${status.branch}` : 'landed'}, ${verdictText[status.verdict]}`;
    case 'answered':
      return 'done, no changes';
    case 'held':
    case 'failed':
      return `${status.is}: ${status.cause}`;
    default:
      return status.is;
  }
}

const activityWords: Record<Activity['is'], string> = {
  starting: 'waiting for the model to start',
  answering: 'answering',
  tool: 'working',
  backoff: 'backing off',
  throttled: 'waiting for the rate limit',
  asking: 'waiting for you',
  waiting: 'waiting for its children',
  compacting: 'summarising its conversation',
};

export function activityText({ is, detail, until }: Activity, now?: number): string {
  const left = until && now ? ` (${is === 'backoff' ? 'retry in' : 'limit in'} ${durationText(until - now)})` : '';
  return (detail ?? activityWords[is]) + left;
}

export const placementText = ({ worker, reason }: Placement): string => (worker ? `on ${worker}` : `on this machine${reason ? ` (${reason})` : ''}`);

/** A call in a few words: its tool and its main argument. */
export function callText({ name, input }: Call): string {
  try {
    const { command, pattern, path, label } = JSON.parse(input) as Record<string, unknown>;
    const subject = command ?? pattern ?? path ?? label;
    return typeof subject === 'string' ? `${name} ${oneLine(subject, 80)}` : name;
  } catch {
    return name;
  }
}

export function forcedText({ count, parts, readOnly }: Forced): string {
  const children = plural(count, `${readOnly ? 'read-only ' : ''}child`, `${readOnly ? 'read-only ' : ''}children`);
  return parts.length ? `${children} (${parts.join(', ')})` : children;
}

/** How far the jobs have come, counting every dispatch that still has a live one. A standing team's work is its cards, not its members. */
export function progressOf(state: RunState): { ended: number; total: number } | undefined {
  const jobs = Object.values(state.jobs);
  const open = new Set(jobs.filter(isLive).map((job) => job.dispatch));
  const counted = jobs.filter((job) => open.has(job.dispatch));
  const cards = counted.length && state.team ? Object.values(state.cards).filter(({ run }) => run === state.run) : [];
  if (cards.length) return { ended: cards.filter((card) => !isOpen(card)).length, total: cards.length };
  return counted.length ? { ended: counted.filter((job) => !isLive(job)).length, total: counted.length } : undefined;
}

export const bytesText = (bytes: number): string => (bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} kB` : bytes < 1e9 ? `${(bytes / 1e6).toFixed(1)} MB` : `${(bytes / 1e9).toFixed(2)} GB`);
