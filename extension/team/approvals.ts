import type { Answer, Ask, Question } from '../protocol/questions';
import type { Consents } from '../store/consents';
import type { Ledger } from './ledger';

/** The one queue of questions for the whole tree. A question is an event, and a command answers it. */
export class Approvals {
  private readonly open = new Map<number, { question: Question; settle(answer: Answer): void }>();

  constructor(private readonly ledger: Ledger, private readonly consents: Consents, private readonly allowed: string[] = []) {}

  /** With `silenceMs`, no answer within that time is a yes. */
  async ask(agent: string, ask: Ask, signal: AbortSignal, silenceMs?: number): Promise<Answer> {
    signal.throwIfAborted();
    if (this.isAllowed(ask)) return { choice: 'yes' };
    const question = { ...ask, agent, id: this.ledger.state.last.question + 1 };
    const withdraw = () => this.answer(question.id, { choice: 'no' });
    const timer = silenceMs === undefined ? undefined : setTimeout(() => this.answer(question.id, { choice: 'yes' }), silenceMs);
    signal.addEventListener('abort', withdraw);
    const answer = await new Promise<Answer>((settle) => {
      this.open.set(question.id, { question, settle });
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
    this.open.delete(id);
    this.ledger.emit({ type: 'question.answered', id, answer });
    entry.settle(answer);
    const { kind, remember } = entry.question;
    if (answer.choice !== 'always' || !remember) return;
    this.consents.add(kind, remember);
    for (const { question } of [...this.open.values()]) if (this.isAllowed(question)) this.answer(question.id, { choice: 'yes' });
  }

  private isAllowed({ kind, remember }: Ask): boolean {
    return !!remember?.length && remember.every((item) => (kind === 'command' && this.allowed.includes(item)) || this.consents.has(kind, item));
  }
}
