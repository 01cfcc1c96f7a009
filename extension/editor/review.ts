import { basename, join } from 'node:path';
import * as vscode from 'vscode';
import type { Session } from '../engine/mirror';
import { nameOf } from '../protocol/state';
import { plainText } from './plain-text';
import { treeUri } from './tree-files';

/** Opens the changes of the whole run, of one agent, or of one of its files. */
export async function openDiff(session: Session, agent?: string, path?: string): Promise<void> {
  const owner = agent === undefined ? 'this run' : nameOf(session.state, agent);
  const differences = (await session.differences(agent)).filter((difference) => path === undefined || difference.path === path);
  const [first] = differences;
  if (!first) return void vscode.window.showInformationMessage(plainText(`There are no changes from ${owner}.`));

  if (path !== undefined && differences.length === 1) {
    const before = treeUri(first.change === 'added' ? undefined : first.before, path);
    const after = treeUri(first.change === 'deleted' ? undefined : first.after, path);
    return vscode.commands.executeCommand('vscode.diff', before, after, plainText(`${basename(path)} (${owner})`));
  }
  const root = await session.root();
  const files = differences.map(({ path, change, before, after }) => [
    vscode.Uri.file(join(root, path)),
    change === 'added' ? undefined : treeUri(before, path),
    change === 'deleted' ? undefined : treeUri(after, path),
  ]);
  return vscode.commands.executeCommand('vscode.changes', plainText(`Changes from ${owner}`), files);
}
