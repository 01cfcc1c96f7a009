import path from 'node:path';
import { readText, replaceFile } from './files';

/** What the user has allowed for good in one checkout. It lives in the state folder, where a repository cannot write. */
export class Consents {
  private readonly file: string;

  constructor(stateFolder: string) {
    this.file = path.join(stateFolder, 'allowed.txt');
  }

  /** One a line, as `<kind>: <what>`. Users may edit the file. */
  private lines(): string[] {
    return (readText(this.file) ?? '').split(/[\r\n]/).map((line) => line.trim()).filter(Boolean);
  }

  has(kind: string, item: string): boolean {
    return this.lines().includes(lineOf(kind, item));
  }

  add(kind: string, items: string[]): void {
    replaceFile(this.file, `${[...new Set([...this.lines(), ...items.map((item) => lineOf(kind, item))])].join('\n')}\n`);
  }
}

const lineOf = (kind: string, item: string) => `${kind}: ${JSON.stringify(item).slice(1, -1)}`;
