import type { Answer, Ask, Question } from '../protocol/questions';
import type { Consents } from '../store/consents';
import type { Ledger } from './ledger';

export interface Asking {
  /** No answer within this time is a yes. */
  silenceMs?: number;
  /** Throws to refuse an answer, which leaves the question open. */
  check?(answer: Answer): unknown;
}

/** The one queue of questions for the whole tree. A question is an event, and a command answers it. */
export class Approvals {
  private readonly open = new Map<number, { question: Question; asking: Asking; settle(answer: Answer): void }>();
  /** Hosts that the user has let this run fetch from. */
  private readonly hosts = new Set<string>();

  constructor(private readonly ledger: Ledger, private readonly consents: Consents, private readonly allowed: string[] = []) {}

  async ask(agent: string, ask: Ask, signal: AbortSignal, asking: Asking = {}): Promise<Answer> {
    const { silenceMs } = asking;
    signal.throwIfAborted();
    if (this.isAllowed(ask)) return { choice: 'yes' };
    const question = { ...ask, agent, id: this.ledger.state.last.question + 1 };
    const withdraw = () => this.answer(question.id, { choice: 'no' });
    const timer = silenceMs === undefined ? undefined : setTimeout(() => this.answer(question.id, { choice: 'yes' }), silenceMs);
    signal.addEventListener('abort', withdraw);
    const answer = await new Promise<Answer>((settle) => {
      this.open.set(question.id, { question, asking, settle });
      this.ledger.emit({ type: 'question.asked', question });
    });
    clearTimeout(timer);
    signal.removeEventListener('abort', withdraw);
    signal.throwIfAborted();
    return answer;
  }

  /** A late or repeated answer is ignored. */
  answer(id: number, answer: Answer): void {
    const entry = this.open.get(id);
    if (!entry) return;
    if (answer.choice !== 'no') entry.asking.check?.(answer);
    this.open.delete(id);
    this.ledger.emit({ type: 'question.answered', id, answer });
    entry.settle(answer);
    const { kind, remember } = entry.question;
    if (answer.choice === 'no' || !remember) return;
    if (answer.choice === 'always') this.consents.add(kind, remember);
    if (kind === 'web') for (const host of remember) this.hosts.add(host);
    for (const { question } of [...this.open.values()]) if (this.isAllowed(question)) this.answer(question.id, { choice: 'yes' });
  }

  private isAllowed({ kind, remember }: Ask): boolean {
    return !!remember?.length && remember.every((item) => (kind === 'command' && this.allowed.includes(item)) || (kind === 'web' && this.hosts.has(item)) || this.consents.has(kind, item));
  }
}
