import readline from 'node:readline';
import { type Answer, needsPerson, type Question } from '../protocol/questions';
import { messageOf } from '../protocol/problem';
import { nameOf } from '../protocol/state';
import type { Session } from '../team/session';
import { indent, isInteractive, tell } from './terminal';

/** For this long before a question shows, input is thrown away: what was typed ahead must not answer what the user has not seen. */
const TYPE_AHEAD_MS = 100;

/** Answers the run's questions: by `--yes`, by asking at the terminal one at a time, or with no. Returns the function that stops it. */
export function answerQuestions(session: Session, yes: boolean, holdScreen: (held: boolean) => void): () => void {
  let asking: { id: number; input: readline.Interface; timer: NodeJS.Timeout } | undefined;
  let inputEnded = false;
  const describe = ({ agent, title, detail, options = [] }: Question) =>
    tell([`[${nameOf(session.state, agent)}] ${title}`, detail && indent(detail), ...options.map((option, index) => indent(`${index + 1}. ${option}`))].filter(Boolean).join('\n'));
  const answer = (id: number, given: Answer) => void session.send({ type: 'answer', id, answer: given }).catch((error: unknown) => tell(`warning: ${messageOf(error)}`));
  const stopAsking = () => {
    const stopped = asking;
    asking = undefined;
    clearTimeout(stopped?.timer);
    stopped?.input.close();
    holdScreen(false);
  };

  const next = (): void => {
    const { questions } = session.state;
    if (asking && questions.some(({ id }) => id === asking?.id)) return;
    stopAsking();
    const [question] = questions;
    if (!question) return;
    const automatic = yes && !needsPerson(question);
    if (automatic || inputEnded || !isInteractive()) {
      describe(question);
      tell(indent(automatic ? 'Yes (--yes).' : `No, as there is no terminal to ask at. --yes ${needsPerson(question) ? 'does not answer this' : 'would answer yes'}.`));
      return answer(question.id, { choice: automatic ? 'yes' : 'no' });
    }
    holdScreen(true);
    const input = readline.createInterface({ input: process.stdin, terminal: false });
    const timer = setTimeout(() => {
      describe(question);
      tell(promptFor(question), '');
      input.once('line', (line) => answer(question.id, parseAnswer(line.trim(), question)));
    }, TYPE_AHEAD_MS);
    asking = { id: question.id, input, timer };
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

function promptFor({ kind, remember }: Question): string {
  if (kind === 'ask') return 'Your answer: ';
  const always = remember ? `, [a]lways allow ${remember.map((item) => `"${item}"`).join(', ')}` : '';
  return `[y]es, [n]o${always}, or say ${kind === 'approach' ? 'what to change' : 'why not'}: `;
}

function parseAnswer(text: string, { kind, remember, options }: Question): Answer {
  if (kind === 'ask') return { choice: text ? 'yes' : 'no', comment: options?.[Number(text) - 1] ?? text };
  if (/^y(es)?$/i.test(text)) return { choice: 'yes' };
  if (remember && /^a(lways)?$/i.test(text)) return { choice: 'always' };
  return { choice: 'no', comment: /^(no?)?$/i.test(text) ? undefined : text };
}
