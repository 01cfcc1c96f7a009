import { realpathSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import * as vscode from 'vscode';
import type { Buffers } from '../protocol/buffers';
import { Problem } from '../protocol/problem';
import { textChanges } from './text-edits';

/** Resolves as much of the path as exists: an unsaved document's file may have been deleted. */
function resolved(path: string): string {
  try {
    return realpathSync.native(path);
  } catch {
    return dirname(path) === path ? path : join(resolved(dirname(path)), basename(path));
  }
}

const isUnsaved = ({ isDirty, uri }: vscode.TextDocument): boolean => isDirty && uri.scheme === 'file';

const bytesOf = (document: vscode.TextDocument): Thenable<Uint8Array> => vscode.workspace.encode(document.getText(), { encoding: document.encoding });

export class EditorBuffers implements Buffers, vscode.Disposable {
  private readonly typedAt = new Map<string, number>();
  /** Documents that we are editing, whose changes are not the user's. */
  private readonly landing = new Set<vscode.TextDocument>();
  // A reload from disk changes a document too, but leaves it clean.
  private readonly listener = vscode.workspace.onDidChangeTextDocument(({ document }) => {
    if (isUnsaved(document) && !this.landing.has(document)) this.typedAt.set(document.uri.fsPath, Date.now());
  });

  async unsaved(): Promise<Map<string, Uint8Array>> {
    const documents = vscode.workspace.textDocuments.filter(isUnsaved);
    return new Map(await Promise.all(documents.map(async (document) => [resolved(document.uri.fsPath), await bytesOf(document)] as const)));
  }

  async replace(path: string, expected: Uint8Array, next: Uint8Array): Promise<boolean> {
    const document = vscode.workspace.textDocuments.find((open) => isUnsaved(open) && resolved(open.uri.fsPath) === path);
    if (!document) return false;
    const { version, encoding } = document;
    const [held, text] = await Promise.all([bytesOf(document), vscode.workspace.decode(next, { encoding }).then(undefined, () => undefined)]);
    if (document.version !== version || !document.isDirty || Buffer.compare(held, expected)) return false;
    if (text === undefined) throw new Problem('failed', `${path} has unsaved changes, and its new content is not text. Save or close it, then retry.`);

    // Nothing may be awaited between the version check and the edit.
    this.landing.add(document);
    try {
      return await rewrite(document, text);
    } finally {
      this.landing.delete(document);
    }
  }

  editedSince(time: number): Promise<string[]> {
    return Promise.resolve([...this.typedAt].filter(([, at]) => at >= time).map(([path]) => resolved(path)));
  }

  dispose(): void {
    this.listener.dispose();
  }
}

/** Gives a document this text, by small edits. They carry its version as of this call, and fail if a keystroke got there first. */
export function rewrite(document: vscode.TextDocument, text: string): Thenable<boolean> {
  const edit = new vscode.WorkspaceEdit();
  edit.set(document.uri, editsFor(document, text));
  return vscode.workspace.applyEdit(edit);
}

export const withLineEndsOf = ({ eol }: vscode.TextDocument, text: string): string => text.replace(/\r\n?|\n/g, eol === vscode.EndOfLine.CRLF ? '\r\n' : '\n');

/** A document has one kind of line end. It changes only when `text` has none of that kind and some of the other. */
function editsFor(document: vscode.TextDocument, text: string): vscode.TextEdit[] {
  const crlf = document.eol === vscode.EndOfLine.CRLF;
  const edits = textChanges(document.getText(), withLineEndsOf(document, text))
    .map((change) => vscode.TextEdit.replace(new vscode.Range(document.positionAt(change.start), document.positionAt(change.end)), change.text));
  const converted = text.includes('\n') && !(crlf ? /\r\n/ : /(?<!\r)\n/).test(text);
  return converted ? [...edits, vscode.TextEdit.setEndOfLine(crlf ? vscode.EndOfLine.LF : vscode.EndOfLine.CRLF)] : edits;
}
