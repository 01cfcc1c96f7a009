// The quick picks that choose how the team works.
import * as vscode from 'vscode';
import type { Session } from '../engine/mirror';
import { PRESETS, TIERS } from '../protocol/catalogue';
import { commandsFor, type ModeChoice, modeChoiceOf, modeChoices } from '../protocol/panel';
import { Problem } from '../protocol/problem';
import { oneLine } from '../protocol/wording';
import { plainText } from './plain-text';
import { answered } from './trouble';

export async function chooseMode(session: Session): Promise<void> {
  const current = modeChoiceOf(session.state);
  const items = (Object.keys(modeChoices) as ModeChoice[]).map((choice) => ({
    choice, label: modeChoices[choice].title, detail: modeChoices[choice].detail, description: choice === current ? 'current' : undefined,
  }));
  const { choice } = await answered(vscode.window.showQuickPick(items, { title: 'Team: Choose Mode', placeHolder: 'The mode for your next message' }));
  for (const command of commandsFor(choice, session.state)) await session.send(command);
}

export async function choosePreset(session: Session): Promise<void> {
  const { presets, settings } = await session.catalogue();
  const items = PRESETS.map((preset) => {
    const models = presets[preset];
    const detail = models && plainText(TIERS.map((tier) => `${tier}: ${models[tier].replace(/^[^/]*\//, '')}`).join(' · '));
    return { label: preset, detail, description: preset === (session.state.preset ?? settings.preset) ? 'current' : undefined };
  });
  const placeHolder = settings.pinModel ? 'No preset has an effect while fanout.pinModel is on' : "The children's models, from the next dispatch on";
  const { label: preset } = await answered(vscode.window.showQuickPick(items, { title: 'Team: Choose Preset', placeHolder }));
  await vscode.workspace.getConfiguration('fanout').update('preset', preset, vscode.ConfigurationTarget.Global);
  if (session.state.run) await session.send({ type: 'preset', preset });
}

export async function startTeam(session: Session): Promise<void> {
  const { teams, problems } = await session.catalogue();
  if (!teams.length) {
    throw new Problem('usage', ['No team is declared. Describe one in .fanout/teams/<name>.json, or ask the lead to form one.', ...problems].join(' '));
  }
  if (problems.length) void vscode.window.showWarningMessage(plainText(problems.join(' ')));
  const items = teams.map(({ name, description, members, source }) => ({
    name, label: plainText(name), description: plainText(members.join(', ')), detail: plainText(oneLine(description || source, 200)),
  }));
  const { name, label } = await answered(vscode.window.showQuickPick(items, { title: 'Team: Start Team', placeHolder: 'The team', matchOnDescription: true }));
  const validateInput = (text: string) => (text.trim() ? undefined : 'Say what the team should do.');
  const brief = await answered(vscode.window.showInputBox({ title: `Brief for ${label}`, prompt: 'What should the team do?', ignoreFocusOut: true, validateInput }));
  await session.send({ type: 'startTeam', name, brief });
}
