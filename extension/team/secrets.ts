// Keeping the secrets in the user's own dotenv files, .npmrc and git config out of what models are sent and what is stored.
import fs from 'node:fs';
import path from 'node:path';
import type { Checkout } from '../git/checkout';
import { Problem } from '../protocol/problem';
import { asPattern } from '../system/patterns';
import { FILE_LIMIT } from '../tools/documents';
import { decode } from '../tools/encoding';
import { SECRET } from '../tools/environment';

const FILES = ['.env', '.env.*', '*.env', '.envrc', '.dev.vars', '.npmrc'];
const TEMPLATE = /\.(example|sample|template|dist)$/i;
const NAMED = new RegExp(`(^|/)(${FILES.map((glob) => glob.split('*').map(asPattern).join('[^/]*')).join('|')})$`);
const URL_PASSWORD = /(:\/\/[^\s:/@]*:)([^\s/@$][^\s/@]*)@/;
/** A token that stands alone before a URL's host, or in the header that git is told to send. */
const BARE_TOKEN = /:\/\/([^\s:/@$]{20,})@|^authorization: *\w+ +(\S{20,})$/i;
const MARK = '[hidden secret ';
const markOf = (name = '') => `${MARK}${name}]`;

/** Whether a file at this path counts as a dotenv file, unless git tracks it. */
export const isDotenv = (file: string): boolean => NAMED.test(file) && !TEMPLATE.test(file);

/** A value such as "postgres" is also an ordinary word, so it is hidden only where it stands as in its file. */
const isDistinct = (value: string) => value.length >= 20 || (value.length >= 12 && /\d/.test(value));

interface Secret {
  name: string;
  value: string;
  /** The source of a pattern for what must come just before it, if anything must. */
  before: string;
}

type Parse = (text: string) => Record<string, string>;

export class Secrets {
  private last = { text: '', secrets: [] as Secret[] };

  private constructor(private readonly sources: string[], private readonly parse: Parse) {}

  /** A file that git tracks is part of the code that agents are given. */
  static async find(checkout: Checkout): Promise<Secrets> {
    const [files, dotenv] = await Promise.all([checkout.untrackedNamed(FILES), import('dotenv')]);
    return new Secrets([...files.filter(isDotenv).map((file) => path.join(checkout.root, file)), path.join(checkout.commonFolder, 'config')], dotenv.default.parse);
  }

  hide(text: string): string {
    return hidden(text, this.read());
  }

  /** Writing back what it was shown, a model would put the mark in place of the secret. */
  refuseMarks(input: string): void {
    const mark = input.includes(MARK) && this.read().map(({ name }) => markOf(name)).find((each) => input.includes(each));
    if (mark) throw new Problem('refused', `${mark} stands for a value of the user's that you are not shown. Leave it where it is, and use edit_file on the text around it.`);
  }

  /** The user may add a key while a run goes on. */
  private read(): Secret[] {
    const texts = this.sources.map(textOf);
    if (texts.join() !== this.last.text) this.last = { text: texts.join(), secrets: texts.flatMap((text) => assignmentsIn(text, this.parse)).flatMap(secretsIn) };
    return this.last.secrets;
  }
}

function hidden(text: string, secrets: Secret[]): string {
  const spans = secrets.flatMap((secret) => spansOf(secret, text)).sort((a, b) => a.start - b.start || b.end - a.end);
  let [shown, from] = ['', 0];
  for (const { name, start, end } of spans) {
    if (end > from) [shown, from] = [shown + text.slice(from, start) + markOf(name), end];
  }
  return shown + text.slice(from);
}

/** Values are searched for as plain text, as one may be longer than a pattern can be. */
function spansOf({ name, value, before }: Secret, text: string): { name: string; start: number; end: number }[] {
  const spans = [];
  let follows;
  for (let start = text.indexOf(value); start >= 0; start = text.indexOf(value, start + 1)) {
    follows ??= new RegExp(`(?<=${before})`, 'y');
    follows.lastIndex = start;
    if (!follows.test(text)) continue;
    spans.push({ name, start, end: start + value.length });
    start += value.length - 1;
  }
  return spans;
}

/** The text as the file tools would show it. */
function textOf(file: string): string {
  try {
    const stats = fs.statSync(file);
    return (stats.isFile() && stats.size <= FILE_LIMIT ? decode(fs.readFileSync(file))?.content : undefined) ?? '';
  } catch {
    return '';
  }
}

/** With those that are commented out or set again further down, whose values are often still good. */
function assignmentsIn(text: string, parse: Parse): [string, string][] {
  // The parser's time grows with the square of a run of blank lines.
  const lines = text.split(/[\r\n]/).filter((line) => line.trim());
  const alone = lines.flatMap((line) => Object.entries(parse(line.replace(/^[\s#]*(\/\/[^=]*\/:)?/, '')))).filter(([, value]) => !/^["'`]/.test(value));
  return [...Object.entries(parse(lines.join('\n'))), ...alone];
}

function secretsIn([name, whole]: [string, string]): Secret[] {
  const secret = (value: string, before: string) => ({ name, value, before: isDistinct(value) ? '' : before });
  const [, start, password] = URL_PASSWORD.exec(whole) ?? [];
  if (start && password) return [secret(password, asPattern(start))];
  const token = BARE_TOKEN.exec(whole)?.slice(1).find(Boolean);
  if (token) return [secret(token, '')];
  // A value of several lines, such as a private key, is shown with a number before each.
  const lines = SECRET.test(name) && !whole.startsWith('$') ? whole.split(/\r?\n|\\n/).filter((line) => line && !line.startsWith('-----')) : [];
  return lines.map((line) => secret(line, `\\b${asPattern(name)}[ \\t]*[=:][ \\t]*["'\`]?`));
}
