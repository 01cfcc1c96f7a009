import * as vscode from 'vscode';
import { type Step, stepTitles, type Trouble } from '../protocol/panel';
import { messageOf, Problem, type ProblemCode } from '../protocol/problem';
import { plainText } from './plain-text';

export class Untrusted extends Problem {
  constructor() {
    super('refused', 'Fanout runs nothing in an untrusted workspace, because agents run commands and edit files.');
  }
}

export function requireTrust(): void {
  if (!vscode.workspace.isTrusted) throw new Untrusted();
}

const nextSteps: Partial<Record<ProblemCode, Step>> = {
  'no-git': 'getGit',
  'no-repository': 'openFolder',
  'no-model': 'chooseModel',
  'no-key': 'setApiKey',
  settings: 'openSettings',
};

const stepCommands: Record<Step, [command: string, ...unknown[]]> = {
  forceFanOut: ['fanout.forceFanOut'],
  chooseModel: ['fanout.chooseModel'],
  choosePreset: ['fanout.choosePreset'],
  setApiKey: ['fanout.setApiKey'],
  startTeam: ['fanout.startTeam'],
  tryDemo: ['fanout.tryDemo'],
  newRun: ['fanout.newRun'],
  showLog: ['fanout.showLog'],
  manageTrust: ['workbench.trust.manage'],
  openFolder: ['vscode.openFolder'],
  getGit: ['vscode.open', vscode.Uri.parse('https://git-scm.com/downloads')],
  openSettings: ['workbench.action.openSettings', '@ext:fanout.fanout'],
};

/** A step as the command of a button. */
export function commandOf(step: Step): { command: string; arguments: unknown[] } {
  const [command, ...rest] = stepCommands[step];
  return { command, arguments: rest };
}

export async function takeStep(step: Step): Promise<void> {
  await vscode.commands.executeCommand(...stepCommands[step]);
}

/** Undefined when the user only backed out of a prompt. Anything but a `Problem` is a bug, and is logged with its stack. */
export function troubleOf(error: unknown, log: vscode.LogOutputChannel): Trouble | undefined {
  if (error instanceof vscode.CancellationError) return undefined;
  if (error instanceof Problem) return { message: error.message, step: error instanceof Untrusted ? 'manageTrust' : nextSteps[error.code] };
  log.error(error instanceof Error ? error : String(error));
  return { message: `Fanout ran into an unexpected error: ${messageOf(error)}`, step: 'showLog' };
}

export function showTrouble({ message, step }: Trouble): void {
  void vscode.window.showErrorMessage(plainText(message), ...(step ? [stepTitles[step]] : [])).then((chosen) => (chosen && step ? takeStep(step) : undefined));
}

/** The answer to a prompt, or a cancellation when it was dismissed. */
export async function answered<T>(prompt: Thenable<T | undefined>): Promise<T> {
  const answer = await prompt;
  if (answer === undefined) throw new vscode.CancellationError();
  return answer;
}
