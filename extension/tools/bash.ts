import * as z from 'zod';
import { Problem } from '../protocol/problem';
import { isReadOnlyCommand } from './policy';
import { defineTool, type ToolContext, type ToolResult } from './tool';

const FOREGROUND_MS = 120_000;
const BACKGROUND_MS = 1_800_000;
const LONGEST_MS = 3_600_000;

const ChildInput = z.object({
  command: z.string(),
  timeoutMs: z.number().optional(),
  background: z.boolean().optional(),
  network: z.boolean().optional(),
});
const LeadInput = ChildInput.extend({ outside: z.boolean().optional() });
type Input = z.infer<typeof LeadInput>;

const description =
  'Run a command in a new shell at the repository root, with no stdin. `timeoutMs` defaults to 120000. ' +
  '`background` returns a log file at once; servers should use $PORT. `network` asks the user for network access.';

const concurrent = async ({ command, background, network, outside }: Input): Promise<boolean> =>
  !background && !network && !outside && (await isReadOnlyCommand(command));

async function run({ command, background, network, outside, timeoutMs: wanted = 0 }: Input, context: ToolContext): Promise<string | ToolResult> {
  if (command.trim() === '') throw new Problem('usage', '`command` is empty.');
  const usual = background ? BACKGROUND_MS : FOREGROUND_MS;
  const timeoutMs = wanted > 0 ? Math.min(Math.ceil(wanted), LONGEST_MS) : usual;
  const result = await context.shell.run({
    command,
    background,
    network,
    outside,
    timeoutMs,
    place: await context.place(),
    readOnly: context.readOnly,
    signal: context.signal,
    onStart() {
      context.begin();
      context.deadline(timeoutMs);
    },
    around: (action, path) => context.change(path, action),
    call: context.call,
    pause: (detail) => context.pause?.(detail),
  });
  switch (result.is) {
    case 'exited': {
      const text = result.code === 0 ? result.output || '(no output)' : `${result.output}\n[exit status ${result.code}]`.trimStart();
      return /^\s*sleep\s/.test(command) ? { text, waiting: true } : text;
    }
    case 'timed-out':
      throw new Problem('failed', `${result.output}\n[Timed out after ${timeoutMs} ms and was ended. Raise timeoutMs or use background.]`.trimStart());
    case 'background':
      return `Running in the background. Its output, and at the end its exit status, go to ${result.log}`;
    case 'refused':
      throw new Problem('refused', result.reason);
  }
}

export const bash = defineTool({
  name: 'bash',
  description,
  // Loose, so that an `outside` that was never offered is refused instead of dropped.
  input: ChildInput.loose(),
  concurrent,
  async run(input, context) {
    if (input.outside) throw new Problem('refused', 'Only the lead may ask to leave the sandbox. Run it without `outside`, or say in your report what is needed.');
    return run(input, context);
  },
});

export const leadBash = defineTool({
  name: 'bash',
  description: `${description} \`outside\` asks to run it outside the sandbox, as git commit needs.`,
  input: LeadInput,
  concurrent,
  run,
});
