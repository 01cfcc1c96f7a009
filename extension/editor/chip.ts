import * as vscode from 'vscode';
import type { ChipFace } from './chip-face';

/** The status-bar item. It shows from start-up, before anything else is loaded. */
export class Chip implements vscode.Disposable {
  private readonly item = vscode.window.createStatusBarItem('mode', vscode.StatusBarAlignment.Left);

  constructor() {
    this.item.name = 'Fanout';
    this.item.command = 'fanout.showMenu';
    this.show({ icon: 'type-hierarchy-sub', text: 'Team', tooltip: 'Forced team mode is off.', urgent: false });
    this.item.show();
  }

  show({ icon, text, tooltip, urgent }: ChipFace): void {
    this.item.text = `$(${icon}) ${text}`;
    this.item.tooltip = tooltip;
    this.item.accessibilityInformation = { label: `${text}. ${tooltip}`, role: 'button' };
    this.item.backgroundColor = urgent ? new vscode.ThemeColor('statusBarItem.warningBackground') : undefined;
  }

  dispose(): void {
    this.item.dispose();
  }
}
