import fs from 'node:fs';
import path from 'node:path';
import { within } from '../system/paths';
import { clip } from '../tools/bounds';
import { prompt } from './prompts';

const LIMIT = 32_000;

/** The repository's AGENTS.md, in any letter case, as part of a system prompt. A link that leads out of the checkout is not followed. */
export function repositoryInstructions(root: string): string {
  const name = fs.readdirSync(root).sort().find((entry) => entry.toLowerCase() === 'agents.md');
  if (!name || !fs.existsSync(path.join(root, name))) return '';
  const file = fs.realpathSync.native(path.join(root, name));
  if (!within(root, file) || !fs.statSync(file).isFile()) return '';
  const text = new TextDecoder().decode(fs.readFileSync(file)).replaceAll('\r\n', '\n').trim();
  return text && prompt('instructions', { text: clip(text, LIMIT) });
}
