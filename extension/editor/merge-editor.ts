import { lstat, realpath } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import * as vscode from 'vscode';
import type { Session } from '../engine/mirror';
import { errorCode } from '../protocol/problem';
import { nameOf } from '../protocol/state';
import type { Conflict } from '../team/session';
import { rewrite, withLineEndsOf } from './buffers';
import { plainText } from './plain-text';
import { withCleanChanges } from './text-edits';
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
    if (!(await isPlain(file.fsPath))) leave(`${path} is a folder or a link in your checkout, so it stays as it is.`, incoming && conflict);
    else if (current && incoming && (await isText(file, [base, current, incoming]))) await merge(conflict, { base, incoming }, file, label);
    else if (!(await chooseSide(path, file, label, current, incoming))) leave(`${path} could not be changed.`, incoming && conflict);
  }
}

function leave(message: string, conflict?: Conflict): void {
  void vscode.window.showWarningMessage(plainText(message), ...(conflict ? ["Open the Job's Version"] : []))
    .then((chosen) => chosen && conflict && vscode.commands.executeCommand('vscode.open', treeUri(conflict.incoming, conflict.path)));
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

/**
 * The merge editor merges by itself only into a file with conflict markers, and then drops the user's lines from each
 * conflict until it is resolved. So the job's clean changes go in first, and each conflict starts as the user has it.
 */
async function merge({ path, base, current, incoming }: Conflict, sides: { base?: Uint8Array; incoming: Uint8Array }, output: vscode.Uri, label: string): Promise<void> {
  const document = await vscode.workspace.openTextDocument(output);
  const textOf = async (bytes?: Uint8Array) => (bytes ? withLineEndsOf(document, await vscode.workspace.decode(bytes, { encoding: document.encoding })) : '');
  const [original, changed] = await Promise.all([textOf(sides.base), textOf(sides.incoming)]);
  await rewrite(document, withCleanChanges(original, document.getText(), changed));

  const theirs = treeUri(incoming, path);
  await vscode.commands.executeCommand('_open.mergeEditor', {
    base: treeUri(sides.base && base, path),
    input1: { uri: treeUri(current, path), title: 'Current', description: 'your checkout', detail: 'kept in each conflict' },
    input2: { uri: theirs, title: 'Incoming', description: plainText(label), detail: 'accept what you want' },
    output,
  });
  // It opens as a preview, which the next file's would replace.
  if (await shown(theirs)) await vscode.commands.executeCommand('workbench.action.keepEditor');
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

/** For what has no lines to merge: a deletion against an edit, or a binary file. False when the side that the user took could not be written. */
async function chooseSide(path: string, file: vscode.Uri, label: string, current?: Uint8Array, incoming?: Uint8Array): Promise<boolean> {
  if (!current && !incoming) return true;
  const [situation, take] = !incoming ? [`${label} deleted ${path}, which you changed.`, 'Delete It']
    : !current ? [`${label} changed ${path}, which your checkout does not have.`, 'Create It']
    : [`You and ${label} both changed ${path}, which is not text.`, 'Replace Mine'];
  const keep = { title: 'Keep Mine', isCloseAffordance: true };
  if ((await vscode.window.showWarningMessage<vscode.MessageItem>(plainText(situation), { modal: true }, { title: take }, keep))?.title !== take) return true;
  // As a workspace edit, this can be undone in the editor.
  const edit = new vscode.WorkspaceEdit();
  if (incoming) edit.createFile(file, { overwrite: !!current, contents: incoming });
  else edit.deleteFile(file, { ignoreIfNotExists: true });
  return vscode.workspace.applyEdit(edit);
}
