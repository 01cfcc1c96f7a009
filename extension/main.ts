import * as vscode from 'vscode';
import { Chip } from './editor/chip';
import { BOARD_VIEW, commandIds, LAST_FOLDER, PARTICIPANT, TREE_SCHEME } from './editor/names';
import { TreeFiles } from './editor/tree-files';
import type { Workbench } from './editor/workbench';

let loaded: Promise<Workbench> | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const log = vscode.window.createOutputChannel('Fanout', { log: true });
  const chip = new Chip();
  const workbench = () => (loaded ??= import('./editor/workbench').then(({ Workbench }) => new Workbench(context, chip, log)));

  const board: vscode.WebviewViewProvider = { resolveWebviewView: async (view) => (await workbench()).panel.attachView(view) };
  const trees = new TreeFiles(async (tree, path) => (await (await workbench()).active.session()).readFile(tree, path));
  const participant = vscode.chat.createChatParticipant(PARTICIPANT, async (request, _, response, token) => (await workbench()).chat(request, response, token));
  participant.iconPath = vscode.Uri.joinPath(context.extensionUri, 'media', 'icon.png');
  context.subscriptions.push(
    log,
    chip,
    participant,
    vscode.window.registerWebviewViewProvider(BOARD_VIEW, board, { webviewOptions: { retainContextWhenHidden: true } }),
    vscode.workspace.registerFileSystemProvider(TREE_SCHEME, trees, { isCaseSensitive: true, isReadonly: true }),
    ...commandIds.map((id) => vscode.commands.registerCommand(`fanout.${id}`, async (argument: unknown, more: unknown) => (await workbench()).run(id, argument, more))),
  );

  if (context.workspaceState.get(LAST_FOLDER)) void workbench().then((started) => started.restore());
}

export async function deactivate(): Promise<void> {
  await (await loaded)?.close();
}
