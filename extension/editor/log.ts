import type * as vscode from 'vscode';
import type { RunEvent } from '../protocol/events';
import { callsOf } from '../protocol/speech';
import { jobOf, nameOf, type RunState } from '../protocol/state';
import { callText, changesText, oneLine, statusText } from '../protocol/wording';

/** Writes the steps of a run to the log, one line each. Tool calls show at the debug level; transcripts stay in the journal. */
export function logEvent(log: vscode.LogOutputChannel, state: RunState, event: RunEvent): void {
  const write = (level: 'debug' | 'info' | 'warn' | 'error', text: string) => log[level](oneLine(text, 1000));
  switch (event.type) {
    case 'run.started':
      return write('info', `Run ${event.run} in ${event.root}`);
    case 'turn.started':
    case 'turn.resumed':
      return write('info', `Turn ${event.type === 'turn.started' ? 'started' : 'resumed'} with ${event.settings.model || 'the default model'}`);
    case 'turn.ended':
      return event.outcome.is === 'answered' ? write('info', 'Turn answered') : write('warn', `Turn ${event.outcome.is}: ${event.outcome.text}`);
    case 'notice':
      return write(event.level === 'warning' ? 'warn' : event.level, event.text);
    case 'question.asked':
      return write('info', `Question ${event.question.id} from ${nameOf(state, event.question.agent)}: ${event.question.title}`);
    case 'question.answered':
      return write('info', `Question ${event.id} answered ${event.answer.choice}`);
    case 'dispatch.planned':
      return write('info', `Planned ${event.jobs.map(({ spec }) => spec.label).join(', ')}`);
    case 'job.moved':
    case 'job.returned':
    case 'job.retried':
      return write('info', `${nameOf(state, event.job)}: ${statusText(jobOf(state, event.job))}`);
    case 'write.started':
    case 'landed':
      return event.landings.forEach(({ agent, files, to }) => write('info', `${nameOf(state, agent)}: ${changesText(files)} to the ${to}`));
    case 'message':
      if (event.message.role === 'assistant') for (const call of callsOf(event.message)) write('debug', `${nameOf(state, event.agent)}: ${callText(call)}`);
      return;
    default:
      return;
  }
}
