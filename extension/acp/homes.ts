// The folders in which an outside agent keeps its login, its settings and its conversations.
import fs from 'node:fs';
import path from 'node:path';
import { Problem } from '../protocol/problem';
import { within } from '../system/paths';
import { resolveLinks } from '../tools/paths';

const XDG = { XDG_DATA_HOME: '~/.local/share', XDG_STATE_HOME: '~/.local/state', XDG_CONFIG_HOME: '~/.config' };

/** By the name of the program or its npm package. */
const KNOWN: [RegExp, (environment: NodeJS.ProcessEnv) => string[]][] = [
  [/^opencode(-ai)?$/, (environment) => Object.entries(XDG).map(([name, usual]) => `${environment[name] || usual}/opencode`)],
  [/^gemini(-cli)?$/, () => ['~/.gemini']],
  [/^claude-(agent|code)-acp$/, ({ CLAUDE_CONFIG_DIR }) => (CLAUDE_CONFIG_DIR ? [CLAUDE_CONFIG_DIR] : ['~/.claude', '~/.claude.json'])],
  [/^codex-acp$/, ({ CODEX_HOME }) => [CODEX_HOME || '~/.codex']],
];

/** Empty for a program that we do not know. */
export function usualHome(command: string[], environment: NodeJS.ProcessEnv): string[] {
  const names = command.map((word) => path.basename(word).replace(/@.*$|\.(cmd|exe)$/i, ''));
  return KNOWN.find(([pattern]) => names.some((name) => pattern.test(name)))?.[1](environment) ?? [];
}

/** Their real paths, ready to be mounted: missing folders are made. Refuses one that would open any of `guarded` to writing. */
export async function readyHome(home: string[], guarded: string[]): Promise<string[]> {
  const resolved = (paths: string[]) => Promise.all(paths.map((each) => resolveLinks(each)));
  const [wanted, ours] = await Promise.all([resolved(home), resolved(guarded)]);
  for (const folder of wanted) {
    const clash = ours.find((other) => within(folder, other) || within(other, folder));
    if (clash) throw new Problem('settings', `its home cannot include ${folder}, as an outside agent is kept from ${clash}. List only the agent's own folders.`);
  }
  for (const folder of wanted) if (!fs.existsSync(folder) && !folder.endsWith('.json')) fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
  return wanted.filter((each) => fs.existsSync(each));
}
