import type { Ending, Harness } from '../agent/harness';
import { runAgent } from '../agent/loop';
import type { Seat } from '../agent/seats';
import { LEAD } from '../protocol/events';
import type { Start } from '../protocol/jobs';
import { Problem } from '../protocol/problem';
import type { Answer, Ask } from '../protocol/questions';
import { agentOf } from '../protocol/state';
import { callText } from '../protocol/wording';
import { builtinTools, leadBash } from '../tools/builtin';
import type { Place } from '../tools/place';
import { Shell } from '../tools/shell';
import type { Tool, ToolContext } from '../tools/tool';
import { Scope } from './interruptions';
import { roster } from './report';
import type { Team } from './team';
import { TeamTools } from './team-tools';
import { Watch } from './watch';

/** How the lead and a child differ. */
export interface Role extends Pick<Harness, 'from' | 'limit'>, Pick<ToolContext, 'change' | 'buffers'> {
  seat: Seat;
  /** 0 for the lead. */
  depth: number;
  readOnly(): boolean;
  /** Added to the system prompt. */
  addendum?(): string;
  /** Why a tool that its seat has is withheld, if it is. */
  withheld?(tool: string): string | undefined;
  brief(): string;
  place(): Promise<Place>;
  /** Wraps the wait for its own children. */
  standBy<T>(wait: () => Promise<T>): Promise<T>;
  /** What its children start from, where that is not the checkout. */
  handDown?(): Promise<{ start: Start; branch: string }>;
}

/** One agent at work: its watchdog, its processes, and its loop. */
export class Worker {
  readonly scope: Scope;
  readonly watch: Watch;
  readonly shell: Shell;

  constructor(readonly team: Team, readonly id: string, signal: AbortSignal) {
    this.scope = new Scope(signal);
    this.shell = new Shell({ sandbox: team.settings.sandbox, ask: (question, cancel) => this.ask(question, cancel) });
    this.watch = new Watch(team.settings, this.scope, (activity) => team.ledger.emit({ type: 'activity', agent: id, activity }), () => this.shell.background);
  }

  ask(question: Ask, signal = this.scope.signal, silenceMs?: number): Promise<Answer> {
    return this.watch.paused({ is: 'asking' }, () => this.team.approvals.ask(this.id, question, signal, silenceMs));
  }

  async run(role: Role): Promise<Ending> {
    const { team, id, watch } = this;
    const { signal } = this.scope;
    const { emit } = team.ledger;
    const gateway = await team.gateway();
    const seated = builtinTools(team.host).filter(({ name }) => role.seat.tools.includes(name)).map((tool) => (id === LEAD && tool.name === 'bash' ? leadBash : tool));
    const teamTools = new TeamTools(this, role, () => gateway.window());
    const withheld = (tool?: Tool) => {
      if (!tool?.writes || !role.readOnly()) return undefined;
      return role.withheld?.(tool.name) ?? `This job is read-only, so you cannot use ${tool.name}. Describe the change in your report instead.`;
    };
    return runAgent({
      agent: agentOf(team.state, id),
      signal,
      emit,
      from: role.from,
      limit: role.limit,
      watchesLoops: team.settings['watchdog.enabled'],
      system: () => [role.seat.prompt, team.instructions(), role.addendum?.()].filter(Boolean).join('\n\n'),
      tools: () => [...seated.filter((tool) => !withheld(tool)), ...teamTools.offered()],
      refusal: (name) => withheld(seated.find((tool) => tool.name === name)) ?? teamTools.refusal(name),
      keep: () => ({ brief: role.brief(), roster: roster(team.state, id) }),
      window: (rejected) => gateway.window(rejected),
      request: async (request, size, quiet) => {
        const { message, tokens } = await gateway.request({ agent: id, watch, signal }, request, size, quiet);
        return { message, inputTokens: tokens?.input };
      },
      isFatal: (error) => !(error instanceof Problem && error.code !== 'failed') && !!team.haltFor(error),
      supervise: (call, action) => watch.tool(callText(call), () => action({
        signal,
        call: call.id,
        readOnly: role.readOnly(),
        place: () => role.place(),
        shell: this.shell,
        buffers: role.buffers,
        change: role.change,
        ask: (question) => this.ask(question),
        begin: () => {
          emit({ type: 'call.began', agent: id, call: call.id });
          team.ledger.flush();
        },
        deadline: (ms) => watch.deadline(ms),
      })),
    });
  }

  /** Resolves once its processes have ended. */
  async close(): Promise<void> {
    try {
      await this.shell.close();
    } finally {
      this.watch.close();
      this.scope.dispose();
    }
  }
}
