import * as vscode from 'vscode';
import { TREE_SCHEME } from './names';

/** A file of a git tree. Both sides of a diff share a path, or VS Code would show a rename. Without a tree, the file is empty. */
export const treeUri = (tree: string | undefined, path: string): vscode.Uri => vscode.Uri.from({ scheme: TREE_SCHEME, path: `/${path}`, query: tree });

/** The shadow repository's trees as a read-only file system, which leaves encodings and binary files to the editor. */
export class TreeFiles implements vscode.FileSystemProvider {
  // Trees never change.
  readonly onDidChangeFile = () => new vscode.Disposable(() => undefined);
  readonly watch = this.onDidChangeFile;

  constructor(private readonly read: (tree: string, path: string) => Promise<Uint8Array | undefined>) {}

  async readFile(uri: vscode.Uri): Promise<Uint8Array> {
    if (!uri.query) return new Uint8Array();
    const bytes = /^[0-9a-f]{40,64}$/.test(uri.query) ? await this.read(uri.query, uri.path.slice(1)) : undefined;
    if (!bytes) throw vscode.FileSystemError.FileNotFound(uri);
    return bytes;
  }

  async stat(uri: vscode.Uri): Promise<vscode.FileStat> {
    return { type: vscode.FileType.File, ctime: 0, mtime: 0, size: (await this.readFile(uri)).length };
  }

  readonly readDirectory = () => [];
  readonly createDirectory = refuse;
  readonly writeFile = refuse;
  readonly delete = refuse;
  readonly rename = refuse;
}

function refuse(uri: vscode.Uri): never {
  throw vscode.FileSystemError.NoPermissions(uri);
}
