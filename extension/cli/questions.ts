import readline from 'node:readline';
import { type Answer, needsPerson, type Question } from '../protocol/questions';
import { nameOf } from '../protocol/state';
import type { Session } from '../team/session';
import { indent, isInteractive, tell } from './terminal';

/** Answers the run's questions: by `--yes`, by asking at the terminal one at a time, or with no. Returns the function that stops it. */
export function answerQuestions(session: Session, yes: boolean): () => void {
  let asking: { id: number; input: readline.Interface } | undefined;
  let inputEnded = false;
  const describe = ({ agent, title, detail }: Question) => tell(`[${nameOf(session.state, agent)}] ${title}${detail ? `\n${indent(detail)}` : ''}`);
  const answer = (id: number, given: Answer) => void session.send({ type: 'answer', id, answer: given });
  const stopAsking = () => {
    const input = asking?.input;
    asking = undefined;
    input?.close();
  };

  const next = (): void => {
    const { questions } = session.state;
    if (asking && questions.some(({ id }) => id === asking?.id)) return;
    stopAsking();
    const [question] = questions;
    if (!question) return;
    describe(question);
    const automatic = yes && !needsPerson(question);
    if (automatic || inputEnded || !isInteractive()) {
      tell(indent(automatic ? 'Yes (--yes).' : `No, as there is no terminal to ask at.${needsPerson(question) ? '' : ' --yes would answer yes.'}`));
      return answer(question.id, { choice: automatic ? 'yes' : 'no' });
    }
    tell(`[y]es, [n]o${question.remember ? `, [a]lways allow ${question.remember.map((item) => `"${item}"`).join(', ')}` : ''}, or say why not: `, '');
    const input = readline.createInterface({ input: process.stdin, terminal: false });
    asking = { id: question.id, input };
    input.once('line', (line) => answer(question.id, parseAnswer(line.trim(), !!question.remember)));
    input.once('close', () => {
      if (asking?.input !== input) return;
      inputEnded = true;
      answer(question.id, { choice: 'no' });
    });
  };

  const unsubscribe = session.subscribe({ event: ({ type }) => type.startsWith('question.') && queueMicrotask(next) });
  return () => {
    unsubscribe();
    stopAsking();
  };
}

function parseAnswer(text: string, canRemember: boolean): Answer {
  if (/^y(es)?$/i.test(text)) return { choice: 'yes' };
  if (canRemember && /^a(lways)?$/i.test(text)) return { choice: 'always' };
  return { choice: 'no', comment: /^(no?)?$/i.test(text) ? undefined : text };
}
