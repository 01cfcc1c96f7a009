// An outside agent's tool calls, in the form of our own.
import path from 'node:path';
import type { ToolCallContent, ToolCallUpdate, ToolKind } from '@agentclientprotocol/sdk';
import type { Call } from '../protocol/messages';
import { within } from '../system/paths';
import { clip } from '../tools/bounds';
import { RESULT_LIMIT } from '../tools/tool';
import type { OutsideHarness } from './harness';

/** The panel knows these, and offers to open their file. */
const NAMES: Partial<Record<ToolKind, string>> = { read: 'read_file', edit: 'edit_file', execute: 'bash', fetch: 'web_fetch' };

export const changesFiles = ({ kind }: ToolCallUpdate): boolean => kind === 'edit' || kind === 'delete' || kind === 'move';

/** An update names only what has changed. */
export const updated = (call: ToolCallUpdate | undefined, update: ToolCallUpdate): ToolCallUpdate =>
  ({ ...call, ...Object.fromEntries(Object.entries(update).filter(([, value]) => value !== null && value !== undefined)), toolCallId: update.toolCallId });

/** Its arguments, with the `command`, `path` or `label` by which a call is summed up. */
export function inputOf({ rawInput, locations, title, kind }: ToolCallUpdate, cwd: string): Record<string, unknown> {
  const input: Record<string, unknown> = typeof rawInput === 'object' && !Array.isArray(rawInput) ? { ...rawInput } : { input: rawInput };
  const file = kind === 'execute' ? undefined : locations?.[0]?.path;
  if (file) input.path = path.isAbsolute(file) && within(cwd, file) ? path.relative(cwd, file).replaceAll(path.sep, '/') || '.' : file;
  if (Array.isArray(input.command)) input.command = input.command.join(' ');
  return (input.command ?? input.pattern ?? input.path) ? input : { ...input, label: title ?? undefined };
}

export function callOf(id: string, call: ToolCallUpdate, { site, program }: OutsideHarness): Call {
  const input = JSON.stringify(inputOf(call, site.cwd), (_, value: unknown) => (typeof value === 'string' ? clip(program.redact(value), RESULT_LIMIT) : value));
  return { type: 'call', id, name: NAMES[call.kind ?? 'other'] ?? (!call.kind || call.kind === 'other' ? 'tool' : call.kind), input };
}

function contentText(item: ToolCallContent): string {
  if (item.type === 'diff') return [item.path, ...(item.oldText ? ['Before:', item.oldText, 'After:'] : []), item.newText].join('\n');
  if (item.type !== 'content') return '';
  return item.content.type === 'text' ? item.content.text : `[${item.content.type}]`;
}

/** What the call has to show: a result, or before it runs a diff. */
export function outputOf({ content, rawOutput }: ToolCallUpdate): string {
  return (content ?? []).map(contentText).filter(Boolean).join('\n') || (typeof rawOutput === 'string' ? rawOutput : (JSON.stringify(rawOutput) ?? ''));
}
