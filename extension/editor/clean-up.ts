import * as vscode from 'vscode';
import type { Session } from '../engine/mirror';
import { listText, oneLine, plural } from '../protocol/wording';
import type { Cleanup } from '../team/session';
import { plainText } from './plain-text';
import { answered } from './trouble';

const sizeText = (bytes: number): string => (bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} kB` : bytes < 1e9 ? `${(bytes / 1e6).toFixed(1)} MB` : `${(bytes / 1e9).toFixed(1)} GB`);

const freedText = ({ worktrees, runs, bytes }: Omit<Cleanup, 'kept'>): string => `${plural(worktrees, 'worktree')} and ${plural(runs, 'run')}, ${sizeText(bytes)}`;

/** Says what it would free before it frees anything, and asks a second time for work that never landed. */
export async function cleanUp(session: Session): Promise<void> {
  const clean = (options: Parameters<Session['clean']>[0]) =>
    vscode.window.withProgress({ location: vscode.ProgressLocation.Window, title: options.dryRun ? 'Measuring worktrees' : 'Cleaning up worktrees' }, () => session.clean(options));
  const plan = await clean({ dryRun: true });
  const kept = plan.kept.filter(({ status }) => status !== 'running');
  const idle = plan.worktrees + plan.runs > 0;
  if (!idle && !kept.length) return void vscode.window.showInformationMessage('There is nothing to clean up.');

  if (idle) {
    const detail = 'Your checkout is not touched. The landings of removed runs can no longer be undone.';
    await answered(vscode.window.showInformationMessage(`Free ${freedText(plan)}?`, { modal: true, detail }, 'Clean Up'));
  }
  const unlanded = kept.length > 0 && (await deletesKept(kept));
  if (idle || unlanded) void vscode.window.showInformationMessage(`Freed ${freedText(await clean({ unlanded }))}.`);
}

async function deletesKept(kept: Cleanup['kept']): Promise<boolean> {
  const runs = kept.map(({ brief, unlanded, status }) => `"${oneLine(brief, 60)}" (${unlanded ? `${plural(unlanded, 'job')} not landed` : status})`);
  const keep = { title: 'Keep' };
  const remove = { title: 'Delete Unlanded Work' };
  const question = `Delete ${plural(kept.length, 'run')} that can be resumed or ${kept.length === 1 ? 'holds' : 'hold'} unlanded work?`;
  // Keep comes first, so that it is what Enter chooses.
  const choice = await answered(vscode.window.showWarningMessage(question, { modal: true, detail: plainText(`${listText(runs)}. This cannot be undone.`) }, keep, remove));
  return choice.title === remove.title;
}
