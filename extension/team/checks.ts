import type { FileChange } from '../protocol/jobs';
import type { Answer, Ask } from '../protocol/questions';
import { LEAD } from '../protocol/state';
import { durationText } from '../protocol/wording';
import { unlessAborted } from '../system/abort';
import { clip } from '../tools/bounds';
import type { Place } from '../tools/place';
import { type CommandRequest, type CommandResult, Shell } from '../tools/shell';
import type { Team } from './team';
import { worktreePlace } from './workplace';

const OUTPUT_LIMIT = 8000;

export interface CheckResult {
  is: 'passed' | 'failed' | 'refused';
  /** The command, what it printed and how it ended. */
  output: string;
}

/** Runs checks and set-up commands: under the shell policy and a deadline, and judged by exit status alone. */
export class Checks {
  private readonly answers = new Map<string, Promise<Answer>>();
  private readonly results = new Map<string, CheckResult>();
  private setup: 'untried' | 'needs-network' | 'reported' = 'untried';

  constructor(private readonly team: Team) {}

  /** The project's check on a tree, in a worktree of its own. `incoming` are the changes in it that have not landed. */
  async project(tree: string, incoming: FileChange[], signal: AbortSignal): Promise<CheckResult> {
    const { team } = this;
    const known = this.results.get(tree);
    if (known) return known;
    const worktree = await team.repository.pool.lease({ base: tree, tree, head: await team.destination.head() }, signal);
    try {
      let setup = '';
      const place = worktreePlace(team, worktree, signal, (output) => (setup = `${output}\n`), { agent: LEAD, incoming, holding: () => Promise.resolve({ base: tree, tree, ignored: [] }) });
      const { is, output } = await this.run(place, team.settings.verify, signal);
      const result = { is, output: setup + output };
      // A job's red may be a flake, so it is run again when the job comes back.
      if (is === 'passed' || !incoming.length) this.results.set(tree, result);
      return result;
    } finally {
      team.repository.pool.release(worktree);
    }
  }

  /** The user is asked about the network only once the command has shown that it cannot do without. */
  async setUp(place: Place, command: string, signal: AbortSignal): Promise<CheckResult> {
    let result = this.setup === 'needs-network' ? undefined : await this.run(place, command, signal);
    if (!result || result.is === 'failed') {
      const online = await this.run(place, command, signal, { network: true });
      if (online.is === 'passed') this.setup = 'needs-network';
      if (!result || online.is !== 'refused') result = online;
    }
    if (result.is !== 'passed' && this.setup !== 'reported') {
      this.setup = 'reported';
      this.team.ledger.notice('warning', `The set-up command failed in a worktree.\n${clip(result.output, 2000)}`);
    }
    return result;
  }

  /** With `agent`, the command is that agent's like any other. Without, it is the project's, and is asked about only once. */
  run(place: Place, command: string, signal: AbortSignal, { agent, network }: { agent?: string; network?: boolean } = {}): Promise<CheckResult> {
    return this.inShell({ place, command, signal, network }, agent, async (shell, request) => {
      const result = await shell.run(request);
      return judge(command, 'output' in result ? { ...result, output: (await this.team.secrets()).hide(result.output) } : result, request.timeoutMs);
    });
  }

  /** Whether the project's command may run, by the questions that `run` would ask. */
  allows(place: Place, command: string, signal: AbortSignal, network: boolean): Promise<boolean> {
    return this.inShell({ place, command, signal, network }, undefined, (shell, request) => shell.allows(request));
  }

  private async inShell<T>(wanted: Omit<CommandRequest, 'readOnly' | 'timeoutMs'>, agent: string | undefined, action: (shell: Shell, request: CommandRequest) => Promise<T>): Promise<T> {
    const { settings, approvals } = this.team;
    const ask = (question: Ask, cancel: AbortSignal) => (agent ? approvals.ask(agent, question, cancel) : unlessAborted(this.askOnce(question, wanted.command), cancel));
    const shell = new Shell({ sandbox: settings.sandbox, ask });
    return action(shell, { ...wanted, readOnly: false, timeoutMs: settings.verifyTimeoutMs }).finally(() => shell.close());
  }

  private askOnce(question: Ask, command: string): Promise<Answer> {
    const key = `${question.kind} ${command}`;
    const answer = this.answers.get(key) ?? this.team.approvals.ask(LEAD, { ...question, remember: question.remember ?? [command] }, this.team.signal);
    this.answers.set(key, answer);
    return answer;
  }
}

function judge(command: string, result: CommandResult, timeoutMs: number): CheckResult {
  const describe = (ending: string, output = '') => [`$ ${command}`, clip(output, OUTPUT_LIMIT).trimEnd(), `[${ending}]`].filter(Boolean).join('\n');
  switch (result.is) {
    case 'exited':
      return { is: result.code ? 'failed' : 'passed', output: describe(`exit status ${result.code}`, result.output) };
    case 'timed-out':
      return { is: 'failed', output: describe(`timed out after ${durationText(timeoutMs)} (verifyTimeoutMs)`, result.output) };
    case 'refused':
      return { is: 'refused', output: describe(result.reason) };
    case 'background':
      throw new Error('A check never runs in the background.');
  }
}
