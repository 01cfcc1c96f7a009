import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { findNodeAtLocation, getNodeValue, type Node, type ParseError, parseTree, printParseErrorCode } from 'jsonc-parser';
import { errorCode, messageOf } from '../../protocol/problem';
import { DEFINITION_LIMIT } from '../../system/definitions';
import { decode } from '../encoding';
import { defineServer, Malformed, type Origin, type ServerSpec } from './definition';

export type { ServerSpec } from './definition';

const FILE = '.vscode/mcp.json';
const SETTING = 'the mcpServers setting';

interface Entry {
  name: string;
  value: unknown;
  origin: Origin;
  /** Names the place of a field for a message. */
  locate(keys: (string | number)[]): string;
}

function readText(file: string, problems: string[]): string {
  try {
    const stats = statSync(file);
    if (stats.size > DEFINITION_LIMIT) throw new Error(`it has ${stats.size} bytes, and the limit is ${DEFINITION_LIMIT}`);
    const text = stats.isFile() ? decode(readFileSync(file)) : undefined;
    if (text) return text.content;
    problems.push(`${FILE} is not a text file. Save it as UTF-8.`);
  } catch (error) {
    if (errorCode(error) !== 'ENOENT' && errorCode(error) !== 'ENOTDIR') problems.push(`${FILE} cannot be read: ${messageOf(error)}.`);
  }
  return '';
}

function propertiesOf(object: Node): { name: string; node: Node }[] {
  return (object.children ?? []).flatMap(({ children: [key, node] = [] }) => (key && node ? [{ name: String(key.value), node }] : []));
}

function entriesInFile(root: string, problems: string[]): Entry[] {
  const text = readText(join(root, FILE), problems);
  const errors: ParseError[] = [];
  const tree = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const at = ({ offset }: { offset: number }): string => `${FILE}, line ${text.slice(0, offset).split(/\r\n?|\n/).length}`;
  const fault = (place: { offset: number }, cause: string): [] => (problems.push(`${at(place)}: ${cause}`), []);
  if (errors[0]) fault(errors[0], `this is not valid JSON (${printParseErrorCode(errors[0].error).replace(/\B[A-Z]/g, ' $&').toLowerCase()}).`);
  if (!tree) return [];

  const sections = tree.type === 'object' ? propertiesOf(tree).filter(({ name }) => name !== 'inputs' && name !== '$schema') : undefined;
  const lists = sections?.filter(({ name }) => /^(mcp)?servers$/i.test(name.trim())) ?? [];
  if (lists.length === 0 && sections?.length !== 0 && !errors[0]) return fault(tree, 'servers belong under "servers", as in { "servers": { "name": { "command": "…" } } }.');

  const origin = { root, repository: true, title: FILE };
  const seen = new Set<string>();
  return lists.flatMap((list) => {
    if (list.node.type !== 'object') return fault(list.node, `"${list.name}" must be an object, with each server under its name.`);
    return propertiesOf(list.node).flatMap(({ name, node }) => {
      // The parser recovers from an error by guessing, and a guessed command must not run.
      if (errors.some(({ offset }) => offset >= node.offset && offset < node.offset + node.length)) return fault(node, `MCP server "${name}" is skipped: it is not valid JSON.`);
      if (seen.has(name)) return fault(node, `MCP server "${name}" is defined twice, and only the first is used.`);
      seen.add(name);
      return [{ name, value: getNodeValue(node) as unknown, origin, locate: (keys: (string | number)[]) => at(findNodeAtLocation(node, keys) ?? node) }];
    });
  });
}

/** The servers of the repository and of the user's setting, which wins where both use a name. Starts nothing. */
export function readServers(root: string, fromSettings: Record<string, unknown>): { servers: ServerSpec[]; problems: string[] } {
  const problems: string[] = [];
  const origin = { root, repository: false, title: SETTING };
  const entries: Entry[] = [
    ...entriesInFile(root, problems).filter(({ name }) => !Object.hasOwn(fromSettings, name)),
    ...Object.entries(fromSettings).map(([name, value]) => ({ name, value, origin, locate: () => `In ${SETTING}` })),
  ];
  const servers = entries.flatMap((entry) => {
    try {
      return defineServer(entry.name, entry.value, entry.origin) ?? [];
    } catch (error) {
      if (!(error instanceof Malformed)) throw error;
      problems.push(`${entry.locate(error.keys)}: MCP server "${entry.name}" is skipped: ${error.message}`);
      return [];
    }
  });
  return { servers, problems };
}
