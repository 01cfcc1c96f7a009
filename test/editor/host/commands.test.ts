import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import * as vscode from 'vscode';
import { call, fanOut, gate, say, script, write } from '../script.mjs';
import { answerWith } from './model';

const run = (id: string, argument?: unknown) => vscode.commands.executeCommand<string>(`fanout.${id}`, argument);
const inProject = (path: string) => join(vscode.workspace.workspaceFolders![0]!.uri.fsPath, path);

/** Mocha's timeout is the deadline. */
async function until(condition: () => unknown): Promise<void> {
  while (!condition()) await delay(50);
}

describe('the commands', () => {
  beforeEach(() => vscode.extensions.getExtension('fanout.fanout')!.activate());
  afterEach(async () => {
    await run('stopAll');
    await run('disarm');
  });

  it('are all registered', async () => {
    const registered = await vscode.commands.getCommands();
    const { commands } = vscode.extensions.getExtension('fanout.fanout')!.packageJSON.contributes;
    assert.deepEqual(commands.filter(({ command }: any) => !registered.includes(command)), []);
  });

  it('arm, disarm and report the mode', async () => {
    const off = await run('showStatus');
    await run('arm', 6);
    assert.match(await run('showStatus'), /6 children/);
    await run('forceFanOut', 'off');
    assert.equal(await run('forceFanOut', 'status'), off);
  });

  it('fan out a brief given as an argument, show its diff and undo it', async () => {
    await answerWith(fanOut({ notes: { replies: [write('notes.txt', 'Notes\n')] } }));
    await run('forceFanOut', '-n 1 write the notes');
    await until(() => existsSync(inProject('notes.txt')));
    assert.equal(readFileSync(inProject('notes.txt'), 'utf8'), 'Notes\n');
    await run('stopAll');

    await run('reviewChanges');
    const shown = () => vscode.workspace.textDocuments.find(({ uri }) => uri.scheme === 'fanout-tree' && uri.path === '/notes.txt');
    await until(shown);
    assert.equal(shown()!.getText(), 'Notes\n');
    await assert.rejects(async () => vscode.workspace.fs.writeFile(shown()!.uri, Buffer.from('no')));

    await run('undoLastLanding');
    assert.equal(existsSync(inProject('notes.txt')), false);
  });

  it("search with the editor's own ripgrep", async () => {
    await run('newRun');
    const answered = gate();
    const replies = script({ lead: [call('grep', { pattern: 'Proj.ct' }), [answered, say('Found.')]] });
    let last: any;
    await answerWith((request) => replies((last = request)));
    await run('forceFanOut', 'find the title');
    await answered.reached;
    assert.match(last.messages.flatMap(({ parts }: any) => parts).find(({ result }: any) => result).result, /README\.md.*# Project/s);
  });
});
