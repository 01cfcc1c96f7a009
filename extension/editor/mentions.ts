import { execFile } from 'node:child_process';
import { sep } from 'node:path';
import * as vscode from 'vscode';
import { mention } from '../protocol/panel';
import { Problem } from '../protocol/problem';
import { ripgrep } from './host';
import { pathInside } from './inside';
import { rankPaths } from './path-ranking';

/** Long enough to type a name, short enough for a new file to appear. */
const FRESH_MS = 10_000;
const OFFERED = 8;

/** Completes `@` in the input box from the files that git does not ignore. */
export class Mentions {
  private listed?: { root: string; at: number; paths: Promise<string[]> };

  async find(root: string, query: string): Promise<string[]> {
    if (this.listed?.root !== root || Date.now() - this.listed.at > FRESH_MS) this.listed = { root, at: Date.now(), paths: listFiles(root) };
    return rankPaths(await this.listed.paths, query, OFFERED);
  }
}

async function listFiles(cwd: string): Promise<string[]> {
  const program = await ripgrep();
  // An unreadable folder makes it fail, and what it did list is still worth offering.
  const listing = await new Promise<string>((resolve) => {
    execFile(program, ['--no-config', '--files', '--null', '--hidden', '--glob', '!.git'], { cwd, maxBuffer: 32e6, timeout: FRESH_MS }, (_, stdout) => resolve(stdout));
  });
  return listing.replaceAll(sep, '/').split('\0').slice(0, -1);
}

/** The mentions for a context menu's selection, or for the active editor's file. */
export async function mentionsOf(root: string, clicked: unknown, selected: unknown): Promise<string> {
  const given: unknown[] = Array.isArray(selected) && selected.length ? selected : [clicked ?? vscode.window.activeTextEditor?.document.uri];
  const files = given.filter((uri) => uri instanceof vscode.Uri).filter(({ scheme }) => scheme === 'file');
  const paths = (await Promise.all(files.map(({ fsPath }) => pathInside(root, fsPath)))).filter((path) => path !== undefined);
  if (!paths.length || paths.length < given.length) throw new Problem('usage', 'Only files of the repository that Fanout is working in can be added to a brief.');
  return paths.map((path) => `${mention(path || '.')} `).join('');
}
