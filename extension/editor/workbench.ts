import { setTimeout as delay } from 'node:timers/promises';
import * as vscode from 'vscode';
import type { Session } from '../engine/mirror';
import type { Command } from '../protocol/commands';
import { messageOf } from '../protocol/problem';
import { parseTeamArgument } from '../protocol/team-argument';
import { oneLine } from '../protocol/wording';
import { ActiveSession } from './active-session';
import { Attention } from './attention';
import { exportBeads, importBeads } from './beads';
import { answerChat } from './chat';
import type { Chip } from './chip';
import { chipFace } from './chip-face';
import { chooseMode, choosePreset, startTeam } from './choices';
import { cleanUp } from './clean-up';
import { logEvent } from './log';
import { mentionsOf } from './mentions';
import { pickCommand } from './menu';
import { chooseModel, setApiKey } from './model-choice';
import type { CommandId } from './names';
import { Panel } from './panel';
import { plainText } from './plain-text';
import { workspaceFolders } from './repository';
import { openDiff } from './review';
import { SetUp } from './set-up';
import { answered, requireTrust, showTrouble, troubleOf } from './trouble';

/** After a reload, the last extension host gets five seconds to end, and holds its run until then. */
const HANDOVER_MS = 6000;

/** Everything that is loaded on first use, and the palette's commands over it. */
export class Workbench {
  readonly active: ActiveSession;
  readonly panel: Panel;
  private readonly setUp: SetUp;
  private readonly owned: vscode.Disposable[];
  /** A brief that was refused, offered again so that the user need not retype it. */
  private refused = '';

  constructor(private readonly context: vscode.ExtensionContext, chip: Chip, private readonly log: vscode.LogOutputChannel) {
    this.active = new ActiveSession(context, log);
    this.panel = new Panel(context.extensionUri, this.active, log);
    this.setUp = new SetUp(context.globalState, this.active, log);
    this.owned = [this.panel, this.setUp, new Attention(this.active, this.panel, chip), this.active.onEvent((event) => logEvent(log, this.active.state, event))];
  }

  private readonly commands: Record<CommandId, (argument: unknown, more: unknown) => unknown> = {
    forceFanOut: (argument) => this.forceFanOut(typeof argument === 'string' ? argument : undefined),
    arm: (count) => this.send({ type: 'arm', count: typeof count === 'number' && Number.isInteger(count) && count > 0 ? count : undefined }),
    disarm: () => this.active.place?.session.send({ type: 'disarm' }),
    showStatus: () => this.showStatus(),
    showBoard: () => this.panel.show('board'),
    openBoard: () => this.panel.openInEditor(),
    newRun: () => this.active.newRun().then(() => this.panel.show('lead')),
    stopAll: () => this.active.place?.session.send({ type: 'stop' }),
    resume: (run) => this.send({ type: 'resume', run: typeof run === 'string' ? run : undefined }).then(() => this.panel.show('lead')),
    reviewChanges: async () => openDiff(await this.withRun()),
    undoLastLanding: () => this.undo(),
    chooseModel: () => chooseModel(this.context.secrets),
    setApiKey: () => setApiKey(this.context.secrets),
    cleanUp: async () => cleanUp(await this.active.session()),
    showLog: () => this.log.show(),
    tryDemo: () => this.active.startDemo().then(() => this.panel.show('lead')),
    showMenu: async () => this.run(await pickCommand(this.active.state)),
    compose: () => this.panel.compose(),
    addFiles: async (clicked, selected) => this.panel.compose(await mentionsOf(await (await this.active.session()).root(), clicked, selected)),
    chooseMode: async () => chooseMode(await this.active.session()),
    choosePreset: async () => choosePreset(await this.active.session()),
    startTeam: async () => startTeam(await this.active.session()).then(() => this.panel.show('board')),
    setUp: () => this.setUp.propose(),
    importBeads: async () => importBeads(await this.active.session()).then(() => this.panel.show('board')),
    exportBeads: async () => exportBeads(await this.active.session()),
    openMemory: async () => void (await vscode.window.showTextDocument(vscode.Uri.file(await (await this.active.session()).memoryFile()))),
  };

  /** Never rejects: a failure becomes one message, with a button for the next step. */
  async run(id: CommandId, argument?: unknown, more?: unknown): Promise<unknown> {
    try {
      return await this.commands[id](argument, more);
    } catch (error) {
      const trouble = troubleOf(error, this.log);
      return trouble && showTrouble(trouble);
    }
  }

  chat(request: vscode.ChatRequest, response: vscode.ChatResponseStream, token: vscode.CancellationToken): Promise<void> {
    return answerChat(this.active, this.log, request, response, token);
  }

  /** Shows the latest run if it left something undecided, and offers to resume it if it was interrupted. Starts nothing. */
  async restore(): Promise<void> {
    try {
      const session = await this.active.lastUsed();
      if (!session) return;
      let [latest] = await session.runs(1);
      if (latest?.status === 'running') {
        await delay(HANDOVER_MS, undefined, { ref: false });
        [latest] = await session.runs(1);
      }
      if (!latest || latest.status === 'running' || session.state.run) return;
      if (latest.status === 'interrupted' || latest.unlanded) await session.send({ type: 'open', run: latest.run });
      if (latest.status !== 'interrupted') return;
      const chosen = await vscode.window.showInformationMessage(plainText(`A Fanout run was interrupted: "${oneLine(latest.brief, 100)}"`), 'Resume Run', 'Not Now');
      if (chosen === 'Resume Run') await this.run('resume', latest.run);
    } catch (error) {
      // Nobody asked for anything yet, so a repository that has gone is not worth a notification.
      this.log.warn(`Could not look for an interrupted run: ${messageOf(error)}`);
    }
  }

  async close(): Promise<void> {
    for (const owned of this.owned) owned.dispose();
    await this.active.close();
  }

  private async send(command: Command): Promise<void> {
    await (await this.active.session()).send(command);
  }

  /** The session, with the latest stored run open if it had none. */
  private async withRun(): Promise<Session> {
    const session = await this.active.session();
    if (!session.state.run && (await session.runs(1)).length) await session.send({ type: 'open' });
    return session;
  }

  private async undo(): Promise<void> {
    await this.send({ type: 'undo' });
    const notice = this.active.state.notices.at(-1);
    if (notice) void vscode.window.showInformationMessage(plainText(notice.text));
  }

  private async forceFanOut(given?: string): Promise<unknown> {
    requireTrust();
    const argument = given ?? (await answered(vscode.window.showInputBox({
      title: 'Team: Force Fan-out',
      prompt: 'What should the team do? Before the brief you can put -n 6, --parts api,ui or --read-only.',
      placeHolder: 'A brief, or: on, off, status',
      value: this.refused,
      ignoreFocusOut: true,
      validateInput: faultIn,
    })));
    const { is } = parseTeamArgument(argument);
    if (is === 'status') return this.showStatus();
    this.refused = argument;
    await this.send({ type: 'team', argument });
    this.refused = '';
    return is === 'brief' ? this.panel.show('lead') : undefined;
  }

  /** Answers without a session too, where getting one would fail or ask for a repository. */
  private async showStatus(): Promise<string> {
    requireTrust();
    const hasSession = this.active.place ?? workspaceFolders().length === 1;
    const status = hasSession ? await (await this.active.session()).status() : chipFace(this.active.state).tooltip;
    // Without a button, a notification shows only its first line.
    void vscode.window.showInformationMessage(plainText(status), 'Show Job Board').then((chosen) => chosen && this.run('showBoard'));
    return status;
  }
}

function faultIn(argument: string): string | undefined {
  try {
    parseTeamArgument(argument);
    return undefined;
  } catch (error) {
    return plainText(messageOf(error));
  }
}
