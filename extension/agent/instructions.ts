import fs from 'node:fs';
import { entryNamed, faultOf, readDefinition } from '../system/definitions';
import { clip } from '../tools/bounds';
import { prompt } from './prompts';

/** Bytes that a model is given. */
const LIMIT = 32_000;

/** The repository's AGENTS.md, in any letter case, as part of a system prompt. What is cut or cannot be read is added to `problems`. */
export function repositoryInstructions(root: string, problems: string[]): string {
  const file = entryNamed(root, 'agents.md', undefined, problems);
  if (!file || !fs.existsSync(file)) return '';
  try {
    const text = readDefinition(file, root).replace(/\r\n?/g, '\n').trim();
    const size = Buffer.byteLength(text);
    if (size > LIMIT) problems.push(`${file}: it has ${size} bytes, and agents are given ${LIMIT}, so its middle is cut.`);
    return text && prompt('instructions', { text: clip(text, LIMIT) });
  } catch (error) {
    problems.push(`${faultOf(file, error)} Agents are not given it.`);
    return '';
  }
}
