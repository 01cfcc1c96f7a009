// An outside agent's requests for permission, as questions to the user.
import type { PermissionOption, RequestPermissionResponse, ToolCallUpdate } from '@agentclientprotocol/sdk';
import { prompt } from '../agent/prompts';
import { oneLine } from '../protocol/wording';
import { clip } from '../tools/bounds';
import { locateWritable } from '../tools/paths';
import { changesFiles, inputOf, outputOf } from './calls';
import { onHost } from './files';
import type { OutsideHarness } from './harness';

const SHOWN = 8000;

const choose = (option?: PermissionOption): RequestPermissionResponse => ({ outcome: option ? { outcome: 'selected', optionId: option.optionId } : { outcome: 'cancelled' } });

/** What "always" would cover. With no sandbox, only calls that name files of its tree: a command could do anything. */
async function sortOf({ site }: OutsideHarness, call: ToolCallUpdate): Promise<string | undefined> {
  if (site.confined) return call.kind ?? 'other';
  if (!(changesFiles(call) || call.kind === 'read') || !call.locations?.length) return undefined;
  return Promise.all(call.locations.map(({ path }) => locateWritable(site.place, onHost(site, path)))).then(() => `${call.kind} in its tree`, () => undefined);
}

/** We remember an "always" ourselves. The agent would store it among its own settings, for the user's other work too. */
export async function permit(harness: OutsideHarness, call: ToolCallUpdate, options: PermissionOption[], withdrawn: AbortSignal): Promise<RequestPermissionResponse> {
  const { program, site, agent } = harness;
  const offered = (kind: PermissionOption['kind']) => options.find((option) => option.kind === kind);
  const [yes, no] = [offered('allow_once') ?? offered('allow_always'), offered('reject_once')];
  if (!yes || (harness.readOnly && changesFiles(call))) return choose(no);

  const what = JSON.stringify(oneLine(program.redact(call.title ?? call.kind ?? 'a call').replaceAll(`${site.cwd}/`, ''), 120));
  const input = Object.entries(inputOf(call, site.cwd)).filter(([, value]) => value !== undefined);
  const lines = [...input.map(([name, value]) => `${name}: ${typeof value === 'string' ? value : JSON.stringify(value)}`), input.some(([name]) => name === 'diff') ? '' : outputOf(call)];
  const sort = yes.kind === 'allow_once' && (await sortOf(harness, call));
  const { choice, comment } = await harness.ask({
    kind: 'agent-call',
    title: `Allow the outside agent ${program.name} ${what}${site.confined ? '' : ', with no sandbox'}?${yes.kind === 'allow_once' ? '' : ' It will remember a yes.'}`,
    detail: clip(program.redact(lines.filter(Boolean).join('\n')), SHOWN),
    remember: sort ? [`${program.name}/${sort}@${program.hash}`] : undefined,
  }, withdrawn);
  if (choice !== 'no') return choose(yes);
  // The protocol has no room for the user's words in an answer.
  if (comment) harness.emit({ type: 'mail.sent', agent: agent.id, message: { role: 'user', from: 'user', text: prompt('outside-denied', { call: what, text: comment }), typed: comment } });
  return choose(no);
}
