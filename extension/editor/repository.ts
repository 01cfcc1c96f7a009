import * as vscode from 'vscode';
import { Problem } from '../protocol/problem';
import { plainText } from './plain-text';
import { answered } from './trouble';

export const workspaceFolders = (): vscode.WorkspaceFolder[] => (vscode.workspace.workspaceFolders ?? []).filter(({ uri }) => uri.scheme === 'file');

/**
 * The workspace folder to work in. Where there are several repositories it is the active editor's,
 * unless there is none or `ask` is set. `rootOf` is undefined for a folder outside any repository.
 */
export async function pickFolder(rootOf: (folder: string) => Promise<string | undefined>, { ask }: { ask: boolean }): Promise<string> {
  const folders = workspaceFolders();
  const [first] = folders;
  if (!first) throw new Problem('no-repository', 'No folder is open. Open a git repository for Fanout to work in.');
  if (folders.length === 1) return first.uri.fsPath;

  const document = vscode.window.activeTextEditor?.document;
  const active = document && vscode.workspace.getWorkspaceFolder(document.uri);
  const rooted = await Promise.all(folders.map(async (folder) => ({ folder, root: await rootOf(folder.uri.fsPath) })));
  const items = rooted
    .toSorted((a, b) => Number(b.folder === active) - Number(a.folder === active))
    .filter(({ root }, index, all) => root && all.findIndex((other) => other.root === root) === index)
    .map(({ folder }) => ({ label: plainText(folder.name), description: plainText(folder.uri.fsPath), folder }));

  const obvious = items.length < 2 || (!ask && items[0]?.folder === active);
  const picked = obvious ? items[0] : await answered(vscode.window.showQuickPick(items, { title: 'Fanout', placeHolder: 'The repository to work in' }));
  return (picked?.folder ?? first).uri.fsPath;
}
