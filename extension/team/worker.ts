import type { Ending, Footing, Harness } from '../agent/harness';
import { runAgent } from '../agent/loop';
import { prompt } from '../agent/prompts';
import type { Seat } from '../agent/seats';
import type { Start } from '../protocol/jobs';
import { Problem } from '../protocol/problem';
import type { Answer, Ask } from '../protocol/questions';
import { agentOf } from '../protocol/state';
import { callText } from '../protocol/wording';
import { Scope } from '../system/abort';
import type { Place } from '../tools/place';
import { Shell } from '../tools/shell';
import type { Tool, ToolContext } from '../tools/tool';
import type { Asking } from './approvals';
import { roster } from './report';
import type { Team } from './team';
import { Toolbox } from './toolbox';
import type { Post } from './tools/gated';
import { Watch } from './watch';

/** How the lead and a child differ. */
export interface Role extends Pick<Footing, 'from' | 'limit'>, Pick<ToolContext, 'change' | 'buffers'> {
  seat: Seat;
  /** `<provider>/<id>`; absent for the model that the user chose. */
  model?: string;
  /** 0 for the lead. */
  depth: number;
  readOnly(): boolean;
  /** Added to the system prompt. */
  addenda(): (string | false | undefined)[];
  postscript?(): string;
  /** Why a tool that its seat has is withheld, if it is. */
  withheld(tool: Tool): string | undefined;
  brief(): string;
  place(): Promise<Place>;
  /** Where its commands run, if that is a copy that nobody reads. */
  scratch?: () => Promise<Place>;
  /** Wraps a wait for other agents. */
  standBy<T>(wait: () => Promise<T>): Promise<T>;
  /** What its children start from, where that is not the checkout. */
  handDown?(): Promise<{ start: Start; branch: string }>;
}

/** One agent at work: its watchdog, its processes, and its loop. */
export class Worker {
  readonly scope: Scope;
  readonly watch: Watch;
  readonly shell: Shell;
  /** Set by a tool to stop the loop once the present calls have their results. */
  yielding = false;

  constructor(readonly team: Team, readonly id: string, signal: AbortSignal) {
    this.scope = new Scope(signal);
    this.shell = new Shell({ sandbox: team.settings.sandbox, ask: (question, cancel) => this.ask(question, { signal: cancel }) });
    this.watch = new Watch(team.settings, this.scope, (activity) => team.ledger.emit({ type: 'activity', agent: id, activity }), () => this.shell.background);
  }

  ask(question: Ask, { signal = this.scope.signal, ...asking }: Asking & { signal?: AbortSignal } = {}): Promise<Answer> {
    return this.watch.paused({ is: 'asking' }, () => this.team.approvals.ask(this.id, question, signal, asking));
  }

  async post(role: Role): Promise<Post> {
    const outfit = await this.team.outfit();
    const gateway = await outfit.gateway(role.model);
    return { worker: this, role, outfit, window: () => gateway.window() };
  }

  /** Runs our loop, or the outside agent that the seat names. */
  async run(post: Post): Promise<Ending> {
    const { team, id } = this;
    const { role, outfit } = post;
    const { register } = team.settings;
    const { outside } = role.seat;
    const footing: Footing = {
      agent: agentOf(team.state, id),
      signal: this.scope.signal,
      emit: team.ledger.emit,
      from: role.from,
      limit: role.limit,
      // An outside agent reads the repository's instructions itself.
      system: () => [role.seat.prompt, register !== 'off' && prompt(`style-${register}`), outside ? prompt('outside') : outfit.kit.instructions, ...role.addenda()].filter(Boolean).join('\n\n'),
    };
    return outside ? (await import('./outside')).runOutside(post, footing, outside) : runAgent(await this.harness(post, footing));
  }

  private async harness(post: Post, footing: Footing): Promise<Harness> {
    const { team, id, watch } = this;
    const { role, outfit } = post;
    const { signal } = footing;
    const { emit } = team.ledger;
    const [gateway, toolbox] = [await outfit.gateway(role.model), await Toolbox.open(post)];
    return {
      ...footing,
      temperature: role.seat.temperature,
      watchesLoops: team.settings['watchdog.enabled'],
      yields: () => this.yielding || team.state.jobs[id]?.member?.abandons !== undefined,
      postscript: () => role.postscript?.() ?? '',
      secrets: () => team.secrets(),
      tools: () => toolbox.offered(),
      refusal: (name) => toolbox.refusal(name),
      keep: () => ({ brief: role.brief(), roster: roster(team.state, id) }),
      window: (rejected) => gateway.window(rejected),
      request: async (request, size, quiet) => {
        const { message, tokens } = await gateway.request({ agent: id, watch, signal }, request, size, quiet);
        return { message, inputTokens: tokens?.input };
      },
      // A command's own output may speak of a full disk, which is the model's business.
      isFatal: (error) => !(error instanceof Problem && !error.message.startsWith('git ')) && !!team.haltFor(error),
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
        pause: (detail) => watch.pause({ is: 'tool', detail }),
      })),
    };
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
