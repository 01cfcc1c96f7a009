import fs from 'node:fs';
import path from 'node:path';
import { Problem } from '../protocol/problem';
import { readDefinition } from '../system/definitions';
import { replaceFile } from './files';
import { withBriefLock } from './lock';

const NOTE_LIMIT = 300;
const MOST_NOTES = 40;

/** Short notes that the lead keeps for one checkout, one a line in a file that the user may edit. */
export class Memory {
  readonly file: string;

  constructor(private readonly stateFolder: string) {
    this.file = path.join(stateFolder, 'memory.md');
  }

  notes(): string[] {
    const text = fs.existsSync(this.file) ? readDefinition(this.file, undefined, Infinity) : '';
    return text.split(/[\r\n]/).map((line) => line.trim().replace(/^[-*](\s+|$)/, '')).filter(Boolean);
  }

  add(text: string): void {
    const note = text.replace(/\s+/g, ' ').trim();
    if (!note || note.length > NOTE_LIMIT) throw new Problem('usage', `A note takes 1 to ${NOTE_LIMIT} characters, and this one has ${note.length}.`);
    this.change((notes) => {
      if (notes.includes(note)) return notes;
      if (notes.length >= MOST_NOTES) throw new Problem('refused', `There are ${MOST_NOTES} notes already. The user can delete some with "fanout memory".`);
      return [...notes, note];
    });
  }

  change(edit: (notes: string[]) => string[]): void {
    withBriefLock(path.join(this.stateFolder, 'locks', 'memory'), () => replaceFile(this.file, edit(this.notes()).map((note) => `- ${note}\n`).join('')));
  }
}
