// From what a seat file says to what is run, and to what the user is shown of it.
import { createHash } from 'node:crypto';
import path from 'node:path';
import type { Outside } from '../agent/seats';
import { messageOf, Problem } from '../protocol/problem';
import type { Folders } from '../system/definitions';
import { type Environment, SECRET } from '../tools/environment';
import { listed, quote, Variables } from '../tools/mcp/definition';
import { usualHome } from './homes';

/** Shorter values turn up in other text by chance. */
const SHORTEST_SECRET = 8;

export interface Program {
  /** The seat's. */
  name: string;
  /** With variables expanded, so these two may hold secrets. */
  argv: string[];
  variables: Environment;
  /** The absolute paths of its own files and folders. */
  home: string[];
  /** What the user consents to, a fact a line. It holds nothing from the environment. */
  facts: string[];
  /** Changes whenever the command, the variables or the home that the file gives do. */
  hash: string;
  /** Masks secrets. All that it says or prints goes through this. */
  redact: (text: string) => string;
}

export function defineProgram(name: string, { command, env, home, source, repository }: Outside, { root, userHome }: Folders): Program {
  const expander = new Variables({ root, repository, title: source }, 'to an outside agent. Define the seat in ~/.fanout/seats instead');
  const fromHome = (text: string) => (/^~[\\/]/.test(text) ? path.join(userHome, text.slice(2)) : text);
  let argv, variables, folders;
  try {
    argv = command.map((word) => fromHome(expander.all(word)));
    variables = Object.fromEntries(Object.entries(env).map(([key, value]) => [key, fromHome(expander.all(value))]));
    folders = (home ?? usualHome(command, { ...process.env, ...variables })).map((folder) => path.resolve(fromHome(folder)));
  } catch (error) {
    throw new Problem('settings', `${source}: ${messageOf(error)}`);
  }
  const secrets = [...expander.taken.values(), ...Object.entries(variables).flatMap(([key, value]) => (SECRET.test(key) ? [value] : []))]
    .filter((value) => value.length >= SHORTEST_SECRET && !path.isAbsolute(value))
    .sort((a, b) => b.length - a.length);
  return {
    name, argv, variables,
    home: folders,
    facts: [
      `Runs: ${command.map(quote).join(' ')}`,
      ...listed('Variables set', Object.entries(env).map(([key, value]) => `${key}=${value}`)),
      ...listed('Taken from your environment', expander.taken.keys()),
      ...listed('Reads and writes', home ?? folders),
      `Defined in: ${source}`,
    ],
    hash: createHash('sha256').update(JSON.stringify([repository, command, env, home])).digest('hex').slice(0, 32),
    redact: (text) => secrets.reduce((rest, secret) => rest.replaceAll(secret, '***'), text),
  };
}
