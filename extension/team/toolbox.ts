import { allows, type Seat, shellRefusal } from '../agent/seats';
import { skillTool } from '../agent/skills';
import { Problem } from '../protocol/problem';
import type { Answer, Ask } from '../protocol/questions';
import { LEAD } from '../protocol/state';
import { ownTurn } from '../system/pace';
import { builtinTools, leadBash } from '../tools/builtin';
import { MOST_TOOLS, surplusOf } from '../tools/mcp/offer';
import type { Tool } from '../tools/tool';
import { boardTools } from './tools/board';
import { childTools } from './tools/children';
import { decisionTools, userTools } from './tools/decisions';
import type { Gated, Post } from './tools/gated';
import { teamTools } from './tools/team';

/** The tools of one agent. A tool is offered only if its seat lists it or its role calls for it, and one that is not offered refuses. */
export class Toolbox {
  private constructor(private readonly seat: Seat, private readonly all: Gated[], private readonly warn: (text: string) => void) {}

  static async open(post: Post): Promise<Toolbox> {
    const { worker, role, outfit } = post;
    const { seat } = role;
    const mayUseMcp = seat.tools.some((pattern) => /^(mcp__|\*)/.test(pattern)) && outfit.kit.servers.servers.length > 0;
    const mcp = mayUseMcp ? await worker.watch.paused({ is: 'tool', detail: 'starting MCP servers' }, () => outfit.mcp.tools()) : [];
    await ownTurn();
    const builtin = builtinTools(worker.team.host).map((tool) => (tool.name === 'bash' ? shellOf(post, worker.id === LEAD ? leadShell(post) : tool) : tool));
    const seated = [...builtin, ...userTools(post), ...mcp.map((tool) => (tool.writes && worker.id !== LEAD ? writerOf(tool) : tool))].map((tool): Gated => ({
      tool,
      barred: () => (allows(seat.tools, tool.name) ? role.withheld(tool) : `The ${seat.name} seat may not use ${tool.name}.`),
    }));
    const skill = skillTool(outfit.kit.skills, seat);
    const byRole = seat.tools.length ? [...childTools(post), ...decisionTools(post), ...teamTools(post), ...boardTools(post)] : [];
    return new Toolbox(seat, [...seated, ...(skill ? [{ tool: skill, barred: () => undefined }] : []), ...byRole], (text) => worker.team.warnOnce(text));
  }

  offered(): Tool[] {
    const tools = this.all.filter(({ barred }) => !barred()).map(({ tool }) => tool);
    const surplus = surplusOf(tools);
    if (surplus[0]) this.warn(`A model takes at most ${MOST_TOOLS} tools, so the ${this.seat.name} seat lacks the MCP tools from ${surplus[0].name} on. Disable a server, or narrow the seat's tools.`);
    return tools.filter((tool) => !surplus.includes(tool));
  }

  refusal(name: string): string | undefined {
    const reason = this.all.find(({ tool }) => tool.name === name)?.barred();
    return reason ?? (this.seat.tools.length ? undefined : `The ${this.seat.name} seat has no tools. Answer in text.`);
  }
}

/** Throws unless the seat's shell patterns allow the command, or it cannot be parsed and the user does. */
export async function permitCommand(seat: Seat, command: string, ask: (question: Ask) => Promise<Answer>): Promise<void> {
  const refusal = seat.shell && (await shellRefusal(seat, command));
  if (!refusal) return;
  if (refusal !== 'ask') throw new Problem('refused', refusal);
  const { choice } = await ask({ kind: 'command', title: `Run this? It cannot be checked against the commands that the ${seat.name} seat allows.`, detail: command });
  if (choice === 'no') throw new Problem('refused', `The user did not allow this command. Write it more simply, using only: ${seat.shell?.join(', ')}.`);
}

/** A server that is given a path in the calling child's worktree may write there. */
const writerOf = (tool: Tool): Tool => ({ ...tool, run: (input, context) => context.change(undefined, () => tool.run(input, context)) });

/** `bash` under the seat's patterns, and in a scratch copy where the seat has one. */
function shellOf({ role }: Post, bash: Tool): Tool {
  const { seat, scratch } = role;
  if (!seat.shell && !scratch) return bash;
  return {
    ...bash,
    async run(input, context) {
      await permitCommand(seat, (input as { command: string }).command, (question) => context.ask(question));
      return bash.run(input, scratch ? { ...context, readOnly: false, place: scratch, change: (_, action) => action() } : context);
    },
  };
}

/** In the user's checkout, the lead asks before it deletes what undo cannot bring back. */
function leadShell({ worker: { team } }: Post): Tool {
  return {
    ...leadBash,
    async run(input, context) {
      const writes = !context.readOnly && team.destination.kind === 'checkout';
      const question = writes && (await (await import('./removals')).removalQuestion(team.repository.checkout, (input as { command: string }).command));
      if (question && (await context.ask(question)).choice === 'no') throw new Problem('refused', 'The user did not allow this command, which may delete ignored files of theirs. Name only the files that you mean.');
      return leadBash.run(input, context);
    },
  };
}
