import { join } from 'node:path';
import * as vscode from 'vscode';
import type { Session } from '../engine/mirror';
import { Problem } from '../protocol/problem';
import { nameOf } from '../protocol/state';
import { oneLine } from '../protocol/wording';
import { pathInside } from './inside';
import { plainText } from './plain-text';

/** Opens a file that an agent named: in its worktree while it has one, else in the checkout, and nowhere else. */
export async function openFile(session: Session, { agent, path, line }: { agent: string; path: string; line?: number }): Promise<void> {
  for (const root of [await session.worktreeOf(agent), await session.root()]) {
    const below = root && (await pathInside(root, path));
    if (!root || !below) continue;
    const uri = vscode.Uri.file(join(root, below));
    if ((await vscode.workspace.fs.stat(uri)).type & vscode.FileType.Directory) return vscode.commands.executeCommand('revealInExplorer', uri);
    return vscode.commands.executeCommand('vscode.open', uri, { selection: line && new vscode.Range(line - 1, 0, line - 1, 0) });
  }
  throw new Problem('usage', `There is no file "${oneLine(path, 120)}" in this repository.`);
}

export async function openTerminal(session: Session, job: string): Promise<void> {
  const name = plainText(nameOf(session.state, job)).replace(/\p{Cc}/gu, '');
  const cwd = await session.worktreeOf(job);
  if (!cwd) throw new Problem('refused', `${name} has no worktree at the moment. A child has one only while it works.`);
  const message = 'What you change here becomes part of this job. Once the job ends, another child gets this folder.';
  vscode.window.createTerminal({ name, cwd: vscode.Uri.file(cwd), message, iconPath: new vscode.ThemeIcon('type-hierarchy-sub'), isTransient: true }).show();
}
