import { Limiter } from '../models/limiter';
import type { Model } from '../models/model';
import type { Answer, Ask } from '../protocol/questions';
import type { Settings } from '../protocol/settings';
import { LEAD } from '../protocol/state';
import { unlessAborted } from '../system/abort';
import { McpHub } from '../tools/mcp/hub';
import { Budget } from './budget';
import { Gateway } from './gateway';
import { Kit, ModelChoice } from './kit';
import type { Team } from './team';

/** What a team needs only once an agent is to work: its kit, its models and its MCP servers. */
export class Outfit {
  readonly mcp: McpHub;
  readonly budget: Budget;
  private readonly limiter = new Limiter();
  /** Consents to outside agents: the question that is out, and then its answer. */
  private readonly consents = new Map<string, Promise<Answer | undefined>>();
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

  /** Children that need the same consent share one question. A yes holds for the session, and a no until the work in hand has ended. */
  async consent(question: Ask, ask: () => Promise<Answer>, signal: AbortSignal): Promise<boolean> {
    const { answers } = this.team.memo;
    const key = `${question.kind} ${question.remember?.join()}`;
    if (answers.has(key)) return true;
    const shared = this.consents.get(key);
    const asking = shared ? unlessAborted(shared, signal) : ask();
    // If the child that asks is stopped, the next one asks afresh.
    if (!shared) this.consents.set(key, asking.catch(() => void this.consents.delete(key)));
    const answer = await asking;
    if (!answer) return this.consent(question, ask, signal);
    if (answer.choice !== 'no') answers.set(key, answer);
    return answer.choice !== 'no';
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
