import * as z from 'zod';
import type { ToolDefinition } from '../models/model';
import type { Call } from '../protocol/messages';
import { messageOf, Problem } from '../protocol/problem';
import { oneLine } from '../protocol/wording';
import { clip } from '../tools/bounds';
import { RESULT_LIMIT, type Tool, type ToolResult } from '../tools/tool';
import type { Harness } from './harness';
import { prompt } from './prompts';

/** Bytes that the results of one reply may take: about a third of the context window. */
export const resultRoom = (window: number): number => Math.max(4000, window);

const definitions = new WeakMap<Tool, ToolDefinition>();

export function definitionOf(tool: Tool): ToolDefinition {
  let definition = definitions.get(tool);
  if (!definition) {
    const schema = { ...(tool.schema ?? z.toJSONSchema(tool.input, { io: 'input' })) };
    delete schema.$schema;
    definitions.set(tool, (definition = { name: tool.name, description: tool.description, schema }));
  }
  return definition;
}

/** Runs a reply's calls in order. Neighbours that may run together do. */
export async function runCalls(harness: Harness, calls: Call[]): Promise<void> {
  const room = Math.max(2000, Math.floor(resultRoom(harness.window()) / calls.length));
  const answer = (call: Call, { text, ...rest }: ToolResult, failed: boolean) => {
    const message = { role: 'tool', call: call.id, name: call.name, text: clip(text, failed ? Math.min(room, RESULT_LIMIT) : room), failed, ...rest } as const;
    harness.emit({ type: 'message', agent: harness.agent.id, message });
  };
  const run = async (call: Call, tool: Tool, input: unknown) => {
    let result: string | ToolResult;
    let failed = false;
    try {
      if (tool.writes || tool.name === 'bash') (await harness.secrets()).refuseMarks(call.input);
      result = await harness.supervise(call, (context) => tool.run(input, context));
    } catch (error) {
      harness.signal.throwIfAborted();
      if (harness.isFatal(error)) throw error;
      [result, failed] = [`Error: ${messageOf(error)}`, true];
    }
    if (typeof result === 'string') result = { text: result };
    answer(call, { ...result, text: (await harness.secrets()).hide(result.text) }, failed);
  };

  let running: Promise<PromiseSettledResult<void>[]>[] = [];
  const finish = async () => {
    const results = (await Promise.all(running)).flat();
    running = [];
    for (const result of results) if (result.status === 'rejected') throw result.reason;
  };
  for (const call of calls) {
    const checked = harness.agent.begun.includes(call.id) ? new Problem('failed', prompt('interrupted')) : check(harness, call);
    if (checked instanceof Problem) {
      answer(call, { text: `Error: ${checked.message}` }, true);
      continue;
    }
    const alone = calls.length > 1 && !(await checked.tool.concurrent(checked.input));
    if (alone) await finish();
    if (harness.signal.aborted) break;
    running.push(Promise.allSettled([run(call, checked.tool, checked.input)]));
    if (alone) await finish();
  }
  await finish();
}

function check(harness: Harness, call: Call): { tool: Tool; input: unknown } | Problem {
  const tools = harness.tools();
  const tool = tools.find(({ name }) => name === call.name);
  if (!tool) return new Problem('refused', harness.refusal(call.name) ?? `You have no tool named "${oneLine(call.name, 60)}". Your tools are: ${tools.map(({ name }) => name).join(', ') || 'none'}.`);
  const expected = `It takes ${JSON.stringify(definitionOf(tool).schema)}`;
  let json: unknown;
  try {
    // Models often send null for a parameter that they mean to leave out.
    json = JSON.parse(call.input.trim() || '{}', (_, value: unknown) => value ?? undefined);
  } catch (error) {
    return new Problem('usage', `The arguments of ${tool.name} are not valid JSON (${messageOf(error)}). If they were cut off, send less at a time. ${expected}`);
  }
  const parsed = tool.input.safeParse(json);
  if (parsed.success) return { tool, input: parsed.data };
  const faults = parsed.error.issues.slice(0, 8).map(({ path, message }) => `${path.join('.') || 'arguments'}: ${message}`);
  return new Problem('usage', `Bad arguments for ${tool.name}. ${faults.join('; ')}. ${expected}`);
}
