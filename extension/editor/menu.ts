import * as vscode from 'vscode';
import { canResume, type RunState } from '../protocol/state';
import { chipFace, isWorking } from './chip-face';
import type { CommandId } from './names';
import { plainText } from './plain-text';
import { answered } from './trouble';

/** The chip's quick pick: the commands that apply as things stand. */
export async function pickCommand(state: RunState): Promise<CommandId> {
  const offers: [applies: boolean, id: CommandId, label: string][] = [
    [true, 'forceFanOut', '$(type-hierarchy-sub) Force Fan-out'],
    [!state.armed, 'arm', '$(circle-large-filled) Arm Forced Mode'],
    [!!state.armed, 'disarm', '$(circle-large) Disarm Forced Mode'],
    [true, 'chooseMode', '$(settings) Choose Mode'],
    [!state.team, 'startTeam', '$(organization) Start Team'],
    [true, 'showBoard', '$(project) Show Job Board'],
    [isWorking(state), 'stopAll', '$(debug-stop) Stop All'],
    [canResume(state), 'resume', '$(debug-continue) Resume Run'],
    [state.landings.length > 0, 'reviewChanges', '$(diff-multiple) Review Changes'],
    [state.landings.some(({ to }) => to === 'checkout'), 'undoLastLanding', '$(discard) Undo Last Landing'],
    [true, 'newRun', '$(add) New Run'],
    [true, 'chooseModel', '$(sparkle) Choose Model'],
    [true, 'choosePreset', '$(dashboard) Choose Preset'],
    [true, 'showStatus', '$(info) Show Status'],
  ];
  const items = offers.filter(([applies]) => applies).map(([, id, label]) => ({ id, label }));
  return (await answered(vscode.window.showQuickPick(items, { title: 'Team', placeHolder: plainText(chipFace(state).tooltip) }))).id;
}
