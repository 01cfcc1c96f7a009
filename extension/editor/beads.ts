import * as vscode from 'vscode';
import type { Session } from '../engine/mirror';
import { Problem } from '../protocol/problem';
import { plainText } from './plain-text';
import { answered } from './trouble';

const filters = { 'Beads JSON Lines': ['jsonl'] };

export async function importBeads(session: Session): Promise<void> {
  const defaultUri = vscode.Uri.file(await session.root());
  const [file] = await answered(vscode.window.showOpenDialog({ title: 'Team: Import Beads', openLabel: 'Import', defaultUri, filters }));
  // In a remote window, the dialog can also pick from the user's own machine.
  if (file?.scheme !== 'file') throw new Problem('usage', 'Choose a file on the machine that holds the repository.');
  void vscode.window.showInformationMessage(plainText(await session.importBeads(file.fsPath)));
}

export async function exportBeads(session: Session): Promise<void> {
  const text = await session.exportBeads();
  if (!text) throw new Problem('usage', 'The board has no cards to export.');
  const defaultUri = vscode.Uri.joinPath(vscode.Uri.file(await session.root()), 'beads.jsonl');
  const file = await answered(vscode.window.showSaveDialog({ title: 'Team: Export Beads', saveLabel: 'Export', defaultUri, filters }));
  await vscode.workspace.fs.writeFile(file, Buffer.from(text));
  void vscode.window.showInformationMessage(plainText(`The board is exported to ${vscode.workspace.asRelativePath(file)}.`));
}
