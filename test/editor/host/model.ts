import * as vscode from 'vscode';

/** Makes the test extension's model answer with `script`. */
export async function answerWith(script: (request: any) => AsyncIterable<object> | Iterable<object>): Promise<void> {
  (await vscode.extensions.getExtension('fanout-test.scripted-model')!.activate()).answerWith(script);
}
