// Keeping the secrets in the user's own dotenv files out of what models are sent and what is stored.
import path from 'node:path';
import type { Checkout } from '../git/checkout';
import { Problem } from '../protocol/problem';
import { readDefinition } from '../system/definitions';
import { SECRET } from '../tools/environment';

const FILES = ['.env', '.env.*', '*.env', '.envrc', '.dev.vars'];
const TEMPLATE = /\.(example|sample|template|dist)$/i;
const URL_PASSWORD = /(:\/\/[^\s:/@]*:)([^\s/@$][^\s/@]*)@/;
const MARK = '[hidden secret ';
const markOf = (name = '') => `${MARK}${name}]`;

/** A value such as "postgres" is also an ordinary word, so it is hidden only where it stands as in its file. */
const isDistinct = (value: string) => value.length >= 20 || (value.length >= 12 && /\d/.test(value));
const escaped = (text: string) => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');

interface Secret {
  name: string;
  value: string;
  /** A pattern for what must come just before it. */
  before: string;
}

export class Secrets {
  private reader?: Promise<() => Secret[]>;

  constructor(private readonly checkout: Checkout) {}

  async hide(text: string): Promise<string> {
    return hidden(text, await this.read());
  }

  /** `hide`, for a caller that cannot wait each time. */
  async hider(): Promise<(text: string) => string> {
    const read = await (this.reader ??= this.find());
    return (text) => hidden(text, read());
  }

  /** Writing back what it was shown, a model would put the mark in place of the secret. */
  async refuseMarks(input: string): Promise<void> {
    const mark = input.includes(MARK) && (await this.read()).map(({ name }) => markOf(name)).find((each) => input.includes(each));
    if (mark) throw new Problem('refused', `${mark} stands for a value of the user's that you are not shown. Leave it where it is, and use edit_file on the text around it.`);
  }

  /** The files are read each time, as the user may add a key while a run goes on. */
  private async read(): Promise<Secret[]> {
    return (await (this.reader ??= this.find()))();
  }

  /** A file that git tracks is part of the code that agents are given. */
  private async find(): Promise<() => Secret[]> {
    const files = (await this.checkout.untrackedNamed(FILES)).filter((file) => !TEMPLATE.test(file));
    if (!files.length) return () => [];
    const { default: dotenv } = await import('dotenv');
    return () => files.flatMap((file) => Object.entries(dotenv.parse(textOf(path.join(this.checkout.root, file)))).flatMap(secretsIn));
  }
}

function hidden(text: string, found: Secret[]): string {
  const secrets = found.toSorted((a, b) => b.value.length - a.value.length);
  if (!secrets.length) return text;
  const pattern = new RegExp(secrets.map(({ value, before }) => `(?<=${before})(${escaped(value)})`).join('|'), 'g');
  return text.replace(pattern, (...groups: unknown[]) => markOf(secrets.find((_, index) => groups[index + 1])?.name));
}

function textOf(file: string): string {
  try {
    return readDefinition(file);
  } catch {
    return '';
  }
}

function secretsIn([name, whole]: [string, string]): Secret[] {
  const secret = (value: string, before: string) => ({ name, value, before: isDistinct(value) ? '' : before });
  const [, start, password] = URL_PASSWORD.exec(whole) ?? [];
  if (start && password) return [secret(password, escaped(start))];
  // A value of several lines, such as a private key, is shown with a number before each.
  const lines = SECRET.test(name) && !whole.startsWith('$') ? whole.split(/\r?\n|\\n/).filter((line) => line && !line.startsWith('-----')) : [];
  return lines.map((line) => secret(line, `\\b${escaped(name)} ?= ?["']?`));
}
