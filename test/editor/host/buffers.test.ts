import assert from 'node:assert/strict';
import { mkdtempSync, readFileSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import * as vscode from 'vscode';
import { EditorBuffers } from '../../../extension/editor/buffers';

describe('unsaved buffers', () => {
  let buffers: EditorBuffers;
  let folder: string;

  beforeEach(() => {
    buffers = new EditorBuffers();
    folder = realpathSync(mkdtempSync(join(tmpdir(), 'fanout-buffers-')));
  });

  afterEach(async () => {
    buffers.dispose();
    await vscode.commands.executeCommand('workbench.action.revertAndCloseActiveEditor');
    rmSync(folder, { recursive: true });
  });

  /** Opens a file that holds `bytes` and types `x` at its start. */
  async function typeInto(bytes: string | Buffer, encoding?: string, through = folder) {
    const path = join(folder, 'file.txt');
    writeFileSync(path, bytes);
    const editor = await vscode.window.showTextDocument(await vscode.workspace.openTextDocument(join(through, 'file.txt'), { encoding }));
    await editor.edit((edit) => edit.insert(new vscode.Position(0, 0), 'x'));
    if (!editor.document.isDirty) await new Promise((resolve) => vscode.workspace.onDidChangeTextDocument(resolve));
    return { path, editor, held: async () => Buffer.from((await buffers.unsaved()).get(path)!) };
  }

  it('gives the bytes that saving would write, BOM and CRLF included', async () => {
    const { held } = await typeInto('\ufeffone\r\ntwo\r\n');
    assert.deepEqual(await held(), Buffer.from('\ufeffxone\r\ntwo\r\n'));
  });

  it('reads and lands in the encoding of the document', async () => {
    const { path, editor, held } = await typeInto(Buffer.from('café\n', 'latin1'), 'windows1252');
    assert.deepEqual(await held(), Buffer.from('xcafé\n', 'latin1'));
    assert.equal(await buffers.replace(path, await held(), Buffer.from('xcafé\nthé\n', 'latin1')), true);
    assert.equal(editor.document.getText(), 'xcafé\nthé\n');
  });

  it('knows a file that was opened through a link by its real path', async () => {
    symlinkSync(folder, join(folder, 'link'), 'junction');
    const { path } = await typeInto('one\n', undefined, join(folder, 'link'));
    assert.deepEqual([...(await buffers.unsaved()).keys()], [path]);
  });

  it('lands around the cursor, and leaves the document unsaved', async () => {
    const { path, editor, held } = await typeInto('one\ntwo\nthree\n');
    editor.selection = new vscode.Selection(1, 2, 1, 2);
    assert.equal(await buffers.replace(path, await held(), Buffer.from('zero\nxone\ntwo\n3\n')), true);
    await vscode.commands.executeCommand('default:type', { text: '|' });
    assert.equal(editor.document.getText(), 'zero\nxone\ntw|o\n3\n');
    assert.equal(readFileSync(path, 'utf8'), 'one\ntwo\nthree\n');
  });

  it('changes the line ends when the landing does', async () => {
    const { path, held } = await typeInto('one\ntwo\n');
    await buffers.replace(path, await held(), Buffer.from('xone\r\n2\r\n'));
    assert.equal(String(await held()), 'xone\r\n2\r\n');
  });

  it('changes nothing once the user has typed more', async () => {
    const { path, editor, held } = await typeInto('one\n');
    const expected = await held();
    await editor.edit((edit) => edit.insert(new vscode.Position(0, 0), 'y'));
    assert.equal(await buffers.replace(path, expected, Buffer.from('other\n')), false);
    assert.equal(editor.document.getText(), 'yxone\n');
  });

  it('loses no keystroke that races a landing', async () => {
    const { path, editor, held } = await typeInto('\nend\n');
    let typing = true;
    const typed = (async () => {
      for (let count = 0; count < 40; count++) await vscode.commands.executeCommand('default:type', { text: 'k' });
      typing = false;
    })();
    let landed = 0;
    while (typing || !landed) {
      const expected = await held();
      if (await buffers.replace(path, expected, Buffer.concat([expected, Buffer.from('landed\n')]))) landed += 1;
    }
    await typed;
    assert.equal(editor.document.getText(), `x${'k'.repeat(40)}\nend\n${'landed\n'.repeat(landed)}`);
  });

  it('counts typing as an edit of the user, but not a landing', async () => {
    const { path, held } = await typeInto('one\n');
    assert.deepEqual(await buffers.editedSince(0), [path]);
    const later = new EditorBuffers();
    await later.replace(path, await held(), Buffer.from('two\n'));
    assert.deepEqual(await later.editedSince(0), []);
    later.dispose();
  });
});
