import { isWithin } from '../git/git';
import type { Ask } from '../protocol/questions';
import type { Team } from './team';

/** Git, the editor or Fanout itself runs what these say, later and outside any sandbox. */
const SENSITIVE = ['.fanout', '.husky', '.vscode/tasks.json', '.vscode/settings.json', '.vscode/launch.json', '.vscode/mcp.json', '.worktreeinclude'];

export const sensitivePaths = ({ repository }: Team): string[] => [...SENSITIVE, repository.checkout.hooksFolder() || []].flat().filter((path) => !path.startsWith('..'));

/** The question to ask before these paths change in the user's checkout, if they need one. */
export function sensitiveQuestion(team: Team, who: string, paths: string[]): Ask | undefined {
  const guarded = sensitivePaths(team).map((path) => path.toLowerCase());
  // A link put in place of a folder above a guarded path changes that path too.
  const found = paths.filter((path) => guarded.some((other) => isWithin(path.toLowerCase(), other) || isWithin(other, path.toLowerCase())));
  return found.length ? { kind: 'sensitive', title: `Let ${who} change files that take effect outside the sandbox?`, detail: found.join('\n') } : undefined;
}
