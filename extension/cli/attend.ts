import type { Command } from '../protocol/commands';
import { type RunState, runSucceeded } from '../protocol/state';
import type { Session } from '../team/session';
import type { Invocation } from './arguments';
import { Display } from './display';
import { receiptLines } from './progress';
import { answerQuestions } from './questions';
import { print, printJson, tell } from './terminal';

export const EXIT = { ok: 0, failed: 1, usage: 2, interrupted: 130 };

export const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** Sends a command, and shows progress and asks questions until nothing is running. Returns whether the user interrupted it. */
export async function attend(session: Session, command: Command, { switches }: Invocation): Promise<boolean> {
  const display = switches.has('--json') ? undefined : new Display(session);
  let interrupted = false;
  const interrupt = () => {
    if (interrupted) process.exit(EXIT.interrupted);
    interrupted = true;
    display?.hold(false);
    tell('\nStopping, and saving work. Interrupt again to quit at once.');
    void session.send({ type: 'stop' });
  };
  for (const signal of SIGNALS) process.on(signal, interrupt);
  const stopAnswering = answerQuestions(session, switches.has('--yes'), (held) => display?.hold(held));
  const unsubscribe = session.subscribe({ event: (event) => (display ? display.show(event) : printJson(event)) });
  try {
    await session.send(command);
    return await session.idle().then(() => interrupted);
  } finally {
    await session.idle();
    unsubscribe();
    stopAnswering();
    display?.close();
    for (const signal of SIGNALS) process.off(signal, interrupt);
  }
}

/** Prints how the turn ended, and returns the exit status. */
export function conclude(state: RunState, { switches }: Invocation, interrupted: boolean): number {
  const status = state.turn?.status;
  if (!switches.has('--json')) {
    for (const line of receiptLines(state)) tell(line);
    if (status?.is === 'answered') print(status.text);
  }
  if (interrupted) return EXIT.interrupted;
  if (status && status.is !== 'answered' && status.is !== 'running') tell(`fanout: ${status.text}`);
  return runSucceeded(state) ? EXIT.ok : EXIT.failed;
}
