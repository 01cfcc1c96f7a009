import { lstat, realpath } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import * as vscode from 'vscode';
import { errorCode } from '../protocol/problem';
import { nameOf } from '../protocol/state';
import type { Conflict, Session } from '../team/session';
import { plainText } from './plain-text';
import { treeUri } from './tree-files';

const OPENING_MS = 20_000;

/** Lands what merges cleanly of a held job, and hands each conflicted file to the user. */
export async function applyHeld(session: Session, job: string): Promise<void> {
  const label = nameOf(session.state, job);
  const root = await session.root();
  for (const conflict of await session.applyHeld(job)) {
    const { path } = conflict;
    const file = vscode.Uri.file(join(root, path));
    const [base, current, incoming] = await Promise.all([conflict.base, conflict.current, conflict.incoming].map((tree) => session.readFile(tree, path)));
    if (!(await isPlain(file.fsPath))) {
      void vscode.window.showWarningMessage(plainText(`${path} is a folder or a link in your checkout, so it stays as it is. The diff of ${label} has its version.`));
    } else if (current && incoming && (await isText(file, [base, current, incoming]))) await merge(conflict, !!base, file, label);
    else await chooseSide(path, file, label, current, incoming);
  }
}

/** A regular file or nothing, reached through no link. */
async function isPlain(path: string, kind: 'isFile' | 'isDirectory' = 'isFile'): Promise<boolean> {
  try {
    return (await lstat(path))[kind]() && (await realpath(path)) === path;
  } catch (error) {
    return errorCode(error) === 'ENOENT' && isPlain(dirname(path), 'isDirectory');
  }
}

const isText = (uri: vscode.Uri, sides: (Uint8Array | undefined)[]): Promise<boolean> =>
  Promise.all(sides.map(async (bytes) => bytes && vscode.workspace.decode(bytes, { uri }))).then(() => true, () => false);

async function merge({ path, base, current, incoming }: Conflict, hasBase: boolean, output: vscode.Uri, label: string): Promise<void> {
  const theirs = treeUri(incoming, path);
  await vscode.commands.executeCommand('_open.mergeEditor', {
    base: treeUri(hasBase ? base : undefined, path),
    input1: { uri: treeUri(current, path), title: 'Current', description: 'your checkout' },
    input2: { uri: theirs, title: 'Incoming', description: plainText(label) },
    output,
  });
  if (!(await shown(theirs))) return;
  // The editor merges by itself only into a file with conflict markers, and would take ours as resolved, dropping the
  // job's clean hunks. So merge, then put the user's lines back in each conflict, which leaves the job's side to decide.
  await vscode.commands.executeCommand('mergeEditor.resetResultToBaseAndAutoMerge');
  await vscode.commands.executeCommand('merge.acceptAllInput1');
}

/** `_open.mergeEditor` returns before its editor is ready. */
function shown(uri: vscode.Uri): Promise<boolean> {
  return new Promise((resolve) => {
    const end = (visible: boolean) => {
      clearTimeout(timer);
      listener.dispose();
      resolve(visible);
    };
    const look = () => vscode.window.visibleTextEditors.some(({ document }) => document.uri.toString() === uri.toString()) && end(true);
    const timer = setTimeout(end, OPENING_MS, false);
    const listener = vscode.window.onDidChangeVisibleTextEditors(look);
    look();
  });
}

/** For what has no lines to merge: a deletion against an edit, or a binary file. */
async function chooseSide(path: string, file: vscode.Uri, label: string, current?: Uint8Array, incoming?: Uint8Array): Promise<void> {
  if (!current && !incoming) return;
  const [situation, take] = !incoming ? [`${label} deleted ${path}, which you changed.`, 'Delete It']
    : !current ? [`${label} changed ${path}, which your checkout does not have.`, 'Create It']
    : [`You and ${label} both changed ${path}, which is not text.`, 'Replace Mine'];
  const keep = { title: 'Keep Mine', isCloseAffordance: true };
  if ((await vscode.window.showWarningMessage<vscode.MessageItem>(plainText(situation), { modal: true }, { title: take }, keep))?.title !== take) return;
  // As a workspace edit, this can be undone in the editor.
  const edit = new vscode.WorkspaceEdit();
  if (incoming) edit.createFile(file, { overwrite: !!current, contents: incoming });
  else edit.deleteFile(file, { ignoreIfNotExists: true });
  if (!(await vscode.workspace.applyEdit(edit))) void vscode.window.showErrorMessage(plainText(`${path} could not be changed. The diff of ${label} has its version.`));
}
