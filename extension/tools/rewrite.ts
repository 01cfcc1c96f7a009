import type { SyntaxNode } from 'unbash';
import { asPattern } from '../system/patterns';
import type { Place } from './place';
import type { Parser } from './syntax';

const backslashed = (path: string): string => path.replace(/[^\w/.:@%+,\u0080-\uffff-]/g, '\\$&');

/** A pattern for the ways to write a path. Git's bash takes `C:\a`, `C:/a` and `/c/a`. */
function spellings(path: string, windows: boolean): string {
  const plain = [path, backslashed(path)].map(asPattern).join('|');
  return windows ? plain.replaceAll('/', '(?:/|\\\\{1,2})').replace(/(?<=^|\|)([a-z]):/gi, '(?:$1:|/$1)') : plain;
}

/** How to spell a path at an offset in a command. Undefined in a here-document, which is data that may end up in a file. */
function spell(parser: Parser, script: SyntaxNode, offset: number, path: string): string | undefined {
  let spelling: string | undefined = backslashed(path);
  const visit = (node: SyntaxNode): void => {
    if (node.pos <= offset && offset < node.end) {
      if (node.type === 'HereDocBody') spelling = undefined;
      else if (node.type === 'SingleQuoted') spelling = path.replaceAll("'", "'\\''");
      else if (node.type === 'DoubleQuoted') spelling = path.replace(/["$`\\]/g, '\\$&');
      else if (node.type === 'CommandExpansion') spelling = backslashed(path);
    }
    parser.forEachChild(node, visit);
  };
  visit(script);
  return spelling;
}

/** Points a command that names the user's checkout at the agent's own tree. */
export function aimAtOwnTree(parser: Parser, command: string, place: Place, platform = process.platform): string {
  if (place.root === place.checkout) return command;
  const windows = platform === 'win32';
  const forShell = (path: string): string => (windows ? path.replaceAll('\\', '/') : path);
  const flags = windows ? 'i' : '';
  const ours = new RegExp(`^(?:${[place.root, place.temp, place.cache].map((folder) => spellings(forShell(folder), windows)).join('|')})`, flags);
  const mention = new RegExp(`(?<![\\w./~}-])(${spellings(forShell(place.checkout), windows)})(?=$|[/${windows ? '\\\\' : ''}\\s'"\`;:&|<>)])`, `g${flags}`);
  let script: SyntaxNode | undefined;
  return command.replace(mention, (text: string, _: string, offset: number) => {
    if (ours.test(command.slice(offset))) return text;
    return spell(parser, (script ??= parser.parse(command)), offset, forShell(place.root)) ?? text;
  });
}
