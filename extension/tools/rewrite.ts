import { sep } from 'node:path';
import type { SyntaxNode } from 'unbash';
import type { Place } from './place';
import type { Parser } from './syntax';

const backslashed = (path: string): string => path.replace(/[^\w/.:@%+,\u0080-\uffff-]/g, '\\$&');
const asPattern = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
const forShell = (path: string): string => path.split(sep).join('/');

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
export function aimAtOwnTree(parser: Parser, command: string, place: Place): string {
  if (place.root === place.checkout) return command;
  const checkout = forShell(place.checkout);
  const ours = [place.root, place.temp, place.cache].map(forShell);
  const mention = new RegExp(`(?<![\\w./~}-])(${asPattern(checkout)}|${asPattern(backslashed(checkout))})(?=$|[/\\s'"\`;:&|<>)])`, 'g');
  let script: SyntaxNode | undefined;
  return command.replace(mention, (text: string, _: string, offset: number) => {
    if (ours.some((folder) => command.startsWith(folder, offset))) return text;
    return spell(parser, (script ??= parser.parse(command)), offset, forShell(place.root)) ?? text;
  });
}
