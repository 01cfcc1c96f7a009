import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import * as vscode from 'vscode';
import type { Session } from '../engine/mirror';
import type { SetUpPlan } from '../protocol/catalogue';
import { messageOf, Problem } from '../protocol/problem';
import { oneLine } from '../protocol/wording';
import type { ActiveSession } from './active-session';
import { plainText } from './plain-text';
import { answered } from './trouble';

const SCHEME = 'fanout-proposed';

const offeredKey = (root: string): string => `setUpOffered:${root}`;

/** `Team: Set Up Repository`, and the one offer of it that a repository gets, at its first message with no check set. */
export class SetUp implements vscode.Disposable {
  private readonly owned: vscode.Disposable[];
  /** The files of each proposal so far. A document is read once, so each proposal has addresses of its own. */
  private readonly proposals: SetUpPlan['files'][] = [];

  constructor(private readonly memory: vscode.Memento, private readonly active: ActiveSession, log: vscode.LogOutputChannel) {
    this.owned = [
      vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
        provideTextDocumentContent: (uri) => this.proposals[Number(uri.query)]?.find(({ path }) => uri.path.endsWith(`/${path}`))?.text,
      }),
      active.onEvent((event) => {
        const { place } = active;
        if (event.type === 'turn.started' && !event.settings.verify && place && !place.demo) this.offer(place.session).catch((error) => log.warn(`Could not offer to set the repository up: ${messageOf(error)}`));
      }),
    ];
  }

  /** Shows what would be written, and writes it only when the user says so. */
  async propose(): Promise<void> {
    const session = await this.active.session();
    const [root, plan] = await Promise.all([session.root(), session.planSetUp()]);
    await this.memory.update(offeredKey(root), true);
    if (!plan.files.length) return void vscode.window.showInformationMessage('This repository is set up already.');

    const query = String(this.proposals.push(plan.files) - 1);
    const sides = plan.files.map(({ path, exists }) => {
      const file = vscode.Uri.file(join(root, path));
      return [file, exists ? file : undefined, file.with({ scheme: SCHEME, query })];
    });
    await vscode.commands.executeCommand('vscode.changes', 'Proposed set-up', sides);
    const check = plan.verify ? `The check is "${oneLine(plan.verify, 100)}".` : 'No check was found: add one under "verify".';
    const question = `Write ${plan.files.map(({ path }) => path).join(' and ')} as shown? ${check}`;
    if ((await answered(vscode.window.showInformationMessage(plainText(question), 'Write Files', 'Cancel'))) === 'Cancel') return;

    if (!isDeepStrictEqual(await session.planSetUp(), plan)) throw new Problem('refused', 'The files have changed since they were shown, so nothing was written. Run "Team: Set Up Repository" again.');
    await session.applySetUp(plan);
    vscode.window.setStatusBarMessage('The repository is set up.', 5000);
  }

  dispose(): void {
    for (const owned of this.owned) owned.dispose();
  }

  private async offer(session: Session): Promise<void> {
    const key = offeredKey(await session.root());
    if (this.memory.get(key)) return;
    await this.memory.update(key, true);
    if (!(await session.planSetUp()).files.length) return;
    const chosen = await vscode.window.showInformationMessage("Fanout can find this repository's check and note it for later runs. You see the changes first.", 'Set Up Repository', 'No Thanks');
    if (chosen === 'Set Up Repository') await vscode.commands.executeCommand('fanout.setUp');
  }
}
