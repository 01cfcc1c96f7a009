import { Limiter } from '../models/limiter';
import type { Model } from '../models/model';
import { LEAD } from '../protocol/events';
import type { Answer, Ask } from '../protocol/questions';
import type { Settings } from '../protocol/settings';
import { McpHub } from '../tools/mcp/hub';
import { Budget } from './budget';
import { Gateway } from './gateway';
import { Kit, ModelChoice } from './kit';
import type { Team } from './team';

/** What a team needs only once an agent is to work: its kit, its models and its MCP servers. */
export class Outfit {
  readonly mcp: McpHub;
  private readonly limiter = new Limiter();
  private readonly budget: Budget;
  private readonly gateways = new Map<string, Promise<Gateway>>();

  private constructor(private readonly team: Team, readonly kit: Kit, readonly models: ModelChoice, private readonly model: Model) {
    const { ledger, approvals, signal, repository } = team;
    this.budget = new Budget(ledger, approvals, signal);
    this.mcp = new McpHub({ servers: kit.servers.servers, root: repository.checkout.root, signal, ask: (question) => this.askToStart(question), warn: (text) => team.warnOnce(text) });
  }

  static async load(team: Team, given?: Model): Promise<Outfit> {
    const { host, settings, repository } = team;
    const [kit, model] = await Promise.all([Kit.load(host, repository.checkout.root, settings), given ?? host.model(settings)]);
    return new Outfit(team, kit, await ModelChoice.of(host, settings, model), model);
  }

  /** All of a run's models are of one provider, and so share one limiter. A name from before the provider changed gives the chosen model. */
  gateway(wanted?: string): Promise<Gateway> {
    const { host, settings, ledger } = this.team;
    const name = wanted?.startsWith(`${this.models.provider}/`) ? wanted : this.models.chosen;
    let gateway = this.gateways.get(name);
    if (!gateway) {
      const own: Settings = { ...settings, model: name };
      const model = name === this.models.chosen ? Promise.resolve(this.model) : host.model(own);
      this.gateways.set(name, (gateway = model.then((found) => Gateway.open(found, own, { ledger, budget: this.budget, limiter: this.limiter }))));
    }
    return gateway;
  }

  /** Servers stop between messages, and the user is not asked again each time that they start. */
  private async askToStart(question: Ask): Promise<Answer> {
    const { approvals, signal, memo } = this.team;
    const key = `mcp ${question.remember?.join() ?? question.detail}`;
    const answer = memo.answers.get(key) ?? (await approvals.ask(LEAD, question, signal));
    memo.answers.set(key, answer);
    return answer;
  }
}
