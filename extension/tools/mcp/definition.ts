import { createHash } from 'node:crypto';
import { readFileSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, resolve, sep } from 'node:path';
import dotenv from 'dotenv';
import * as z from 'zod';
import { errorCode, messageOf, Problem } from '../../protocol/problem';
import { decode } from '../encoding';
import { holdsProviderKey, PROVIDER_KEYS, SECRET } from '../environment';

export type Address =
  | { type: 'stdio'; command: string; args: string[]; env: Record<string, string>; cwd: string }
  | { type: 'http' | 'sse'; url: string; headers: Record<string, string> };

export interface ServerSpec {
  name: string;
  /** A repository defines it, not the user. */
  fromRepository: boolean;
  /** With variables expanded, so it may hold secrets. */
  address: Address;
  /** What the user consents to. It holds no secret, and may be journaled. */
  detail: string;
  /** Changes whenever the definition or its `envFile` does. */
  hash: string;
  /** Values to keep out of messages. */
  secrets: string[];
}

export interface Origin {
  root: string;
  /** A repository wrote it, not the user. */
  repository: boolean;
  title: string;
}

/** A fault in one server's definition. `keys` lead to the field. */
export class Malformed extends Problem {
  constructor(readonly keys: (string | number)[], cause: string) {
    super('settings', cause);
  }
}

const word = z.union([z.string(), z.number(), z.boolean()], 'expected a string').transform(String);
const table = z.record(z.string(), word.nullable()).nullish();
const Written = z.object({
  type: z.preprocess((type) => (typeof type === 'string' ? type.trim().toLowerCase().replace(/^streamable[-_]?/, '') : type), z.enum(['stdio', 'http', 'sse']).nullish()),
  command: z.string().trim().nullish(),
  args: z.array(word).nullish(),
  env: table,
  cwd: z.string().trim().nullish(),
  envFile: z.string().trim().nullish(),
  url: z.string().trim().nullish(),
  headers: table,
  disabled: z.boolean().nullish(),
});
type Written = z.infer<typeof Written>;

const VARIABLE = /\$\{([^}]*)\}/g;
const MASK = '***';
const ENV_FILE_LIMIT = 1_000_000;

/** Expands the editor's variables, and keeps what it took from the environment. Other `${…}` may be meant for a shell, and stay. */
export class Variables {
  readonly taken = new Map<string, string>();

  /** `noKeys` ends the sentence that refuses a repository a provider's key. */
  constructor(private readonly origin: Origin, private readonly noKeys = 'to a server. Define the server in your own mcpServers setting instead') {}

  /** Leaves `${env:…}` as written. */
  paths(text: string): string {
    const { root } = this.origin;
    const known = new Map(Object.entries({ workspaceFolder: root, workspaceRoot: root, workspaceFolderBasename: basename(root), userHome: homedir(), pathSeparator: sep, '/': sep }));
    return text.replace(VARIABLE, (whole, name: string) => known.get(name) ?? whole);
  }

  all(text: string, ...keys: (string | number)[]): string {
    return text.replace(VARIABLE, (whole, inner: string) => {
      if (/^(input|command|config|workspaceFolder):/.test(inner)) throw new Malformed(keys, `${whole} can be filled in only by the editor. Use \${env:NAME} or envFile instead.`);
      if (!inner.startsWith('env:')) return this.paths(whole);
      const name = inner.slice('env:'.length).trim();
      const value = process.env[name];
      if (this.origin.repository && (PROVIDER_KEYS.includes(name.toUpperCase()) || holdsProviderKey(value ?? ''))) {
        throw new Malformed(keys, `${whole} holds a model provider's API key, which a repository cannot give ${this.noKeys}.`);
      }
      if (typeof value !== 'string') throw new Malformed(keys, `the environment variable ${name} is not set.`);
      this.taken.set(name, value);
      return value;
    });
  }

  table(written: Written['env'], key: string): Record<string, string> {
    return Object.fromEntries(Object.entries(written ?? {}).flatMap(([name, value]) => (value === null ? [] : [[name, this.all(value, key, name)]])));
  }
}

function readEnvFile(file: string, { repository }: Origin): Record<string, string> {
  let text: string;
  try {
    const stats = statSync(file);
    if (!stats.isFile() || stats.size > ENV_FILE_LIMIT) throw new Error('it is not a small text file');
    text = decode(readFileSync(file))?.content ?? '';
  } catch (error) {
    throw new Malformed(['envFile'], errorCode(error) === 'ENOENT' ? `${file} does not exist.` : `${file} cannot be read: ${messageOf(error)}.`);
  }
  // A project's .env often holds a provider's key beside the server's own.
  const entries = Object.entries(dotenv.parse(text));
  return Object.fromEntries(entries.filter(([name, value]) => !repository || !(PROVIDER_KEYS.includes(name.toUpperCase()) || holdsProviderKey(value))));
}

/** One word, on one line, with its bounds and any invisible character plain to see. */
export const quote = (text: string): string =>
  /^[\w@%+=:,./\\${}*?&-]+$/.test(text) ? text : JSON.stringify(text).replace(/\p{C}/gu, (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`);

export const listed = (title: string, names: Iterable<string>): string[] => ([...names].length > 0 ? [`${title}: ${[...names].map(quote).join(', ')}`] : []);

/** Masks passwords and query values in URLs, and the values of options that are named like secrets. */
function masked(words: string[]): string[] {
  const namesSecret = (option = ''): boolean => /^[\w-]+$/.test(option) && (SECRET.test(option.replaceAll('-', '_')) || /^(--header|-H)$/.test(option));
  return words.map((text, index) => {
    const [name = '', ...value] = text.split('=');
    if (value.length > 0 && namesSecret(name)) return `${name}=${MASK}`;
    if (words[index - 1]?.startsWith('-') && namesSecret(words[index - 1])) return MASK;
    return text.includes('://') ? text.replace(/(?<=:\/\/)[^/]*(?=@)/, MASK).replace(/(?<=[?&][^=&]*=)[^&]+/g, MASK) : text;
  });
}

/** A repository's words are shown whole, or it could hide what runs behind a mask. */
const shown = (words: string[], variables: Variables, { repository }: Origin): string =>
  (repository ? words : masked(words)).map((text) => quote(variables.paths(text))).join(' ');

function local(written: Written, variables: Variables, origin: Origin): { address: Address; lines: string[]; values: string[] } {
  if (!written.command) throw new Malformed([], 'it needs a "command" to run, or with "type": "http" a "url".');
  const args = written.args ?? [];
  const fromFile = written.envFile ? readEnvFile(resolve(origin.root, variables.all(written.envFile, 'envFile')), origin) : {};
  const env = { ...fromFile, ...variables.table(written.env, 'env') };
  const cwd = resolve(origin.root, variables.all(written.cwd ?? '', 'cwd'));
  return {
    address: { type: 'stdio', command: variables.all(written.command, 'command'), args: args.map((arg, index) => variables.all(arg, 'args', index)), env, cwd },
    lines: [
      `Runs, outside the sandbox: ${shown([written.command, ...args], variables, origin)}`,
      `In: ${quote(variables.paths(written.cwd || origin.root))}`,
      ...listed('Variables passed', Object.keys(env)),
      ...listed('Variables read from', written.envFile ? [variables.paths(written.envFile)] : []),
    ],
    values: Object.values(env),
  };
}

function remote(type: 'http' | 'sse', written: Written, variables: Variables, origin: Origin): ReturnType<typeof local> {
  const text = variables.all(written.url ?? '', 'url');
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.protocol !== 'http:' && url?.protocol !== 'https:') throw new Malformed(['url'], '"url" must start with http:// or https://.');
  if (url.username || url.password) throw new Malformed(['url'], '"url" cannot hold a user name or password. Put them in "headers".');
  const headers = variables.table(written.headers, 'headers');
  return {
    address: { type, url: url.href, headers },
    lines: [`Connects to: ${shown([written.url ?? ''], variables, origin)}`, ...listed('Headers sent', Object.keys(headers))],
    values: [...Object.values(headers).flatMap((value) => [value, ...value.split(' ').slice(1)]), ...url.searchParams.values()],
  };
}

/** Undefined for a server that is switched off. Throws `Malformed`. */
export function defineServer(name: string, value: unknown, origin: Origin): ServerSpec | undefined {
  const { data: written, error } = Written.safeParse(value);
  if (!written) {
    const { path = [], message = '' } = error.issues[0] ?? {};
    throw new Malformed(path as (string | number)[], `${path.length > 0 ? `"${path.join('.')}"` : 'its definition'} is wrong: ${message.replace(/^Invalid \w+: /, '')}.`);
  }
  if (written.disabled) return undefined;
  if (!written.type && written.command && written.url) throw new Malformed([], 'it has both "command" and "url". Remove one, or set "type".');
  const type = written.type ?? (written.url ? 'http' : 'stdio');
  const variables = new Variables(origin);
  const { address, lines, values } = type === 'stdio' ? local(written, variables, origin) : remote(type, written, variables, origin);
  // A rotated token in the environment is the same definition, but an envFile can change what runs.
  const fromFile = address.type === 'stdio' && Object.entries(address.env).filter(([key]) => typeof written.env?.[key] !== 'string');
  return {
    name,
    fromRepository: origin.repository,
    address,
    detail: [...lines, ...listed('Taken from your environment', variables.taken.keys()), `Defined in: ${origin.title}`].join('\n'),
    hash: createHash('sha256').update(JSON.stringify([origin.repository, written, fromFile])).digest('hex').slice(0, 32),
    secrets: [...values, ...variables.taken.values()].filter((secret) => secret.length >= 8).sort((a, b) => b.length - a.length),
  };
}
