import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import treeSitter, { type Language, type Node } from '@vscode/tree-sitter-wasm';
import { Problem } from '../../protocol/problem';

export interface SourceSymbol {
  /** How many symbols it lies in. */
  depth: number;
  firstLine: number;
  lastLine: number;
  /** Its source up to its body or value, on one line. */
  heading: string;
}

/** Node types of all the grammars, which do not clash. These are symbols wherever they are. */
const DECLARATIONS = new Set([
  ...['function_declaration', 'generator_function_declaration', 'function_signature', 'class_declaration', 'abstract_class_declaration', 'interface_declaration'],
  ...['type_alias_declaration', 'enum_declaration', 'internal_module', 'method_definition', 'method_signature', 'abstract_method_signature'],
  ...['function_definition', 'class_definition', 'method_declaration', 'method_elem', 'type_spec', 'type_alias'],
  ...['function_item', 'function_signature_item', 'struct_item', 'enum_item', 'union_item', 'trait_item', 'impl_item', 'mod_item', 'type_item', 'macro_definition'],
  ...['record_declaration', 'annotation_type_declaration', 'constructor_declaration', 'compact_constructor_declaration', 'trait_declaration', 'namespace_definition'],
]);
/** Symbols unless they are local to a function. */
const VARIABLES = new Set(['variable_declarator', 'public_field_definition', 'field_definition', 'assignment', 'const_spec', 'var_spec', 'const_item', 'static_item']);
/** Symbols only when they name a function or a class. */
const BINDINGS = new Set(['pair', 'assignment_expression', 'export_statement']);
const LITERALS = new Set(['arrow_function', 'function_expression', 'generator_function', 'class']);
const LOCAL_SCOPE = /function|method|constructor|lambda|closure|func_literal|^for_|initializer|static_block/;
const PREAMBLE = /^(decorator|marker_annotation|annotation|attribute_list|comment|line_comment|block_comment)$/;

const PARSE_MS = 10_000;
const LONGEST_HEADING = 160;

/** Built, this is a chunk beside `dist/grammars`. From source, the grammars are still in their package. */
const folder = [join(__dirname, '../grammars')].find((path) => existsSync(path)) ?? join(__dirname, '../../../node_modules/@vscode/tree-sitter-wasm/wasm');

/** The runtime cannot link two grammars at once. */
let loading: Promise<unknown> | undefined;
const languages = new Map<string, Promise<Language>>();

function load(grammar: string): Promise<Language> {
  let language = languages.get(grammar);
  if (!language) {
    loading ??= treeSitter.Parser.init({ locateFile: (file) => join(folder, file) });
    language = loading.then(async () => treeSitter.Language.load(await readFile(join(folder, `tree-sitter-${grammar}.wasm`))));
    loading = language.catch(() => undefined);
    languages.set(grammar, language);
  }
  return language;
}

const valueOf = (node: Node): Node | null => node.childForFieldName('value') ?? node.childForFieldName('right');

function isSymbol(node: Node): boolean {
  if (DECLARATIONS.has(node.type) || LITERALS.has(valueOf(node)?.type ?? '')) return true;
  if (!VARIABLES.has(node.type)) return false;
  for (let outer = node.parent; outer; outer = outer.parent) if (LOCAL_SCOPE.test(outer.type)) return false;
  return true;
}

/** Skips annotations and the like, which come before the line that names the symbol. */
function firstToken(node: Node): Node | undefined {
  const parts = node.children.flatMap((child) => (child?.type === 'modifiers' ? child.children : [child]));
  return parts.find((part) => part && !PREAMBLE.test(part.type)) ?? undefined;
}

/** The node whose text starts with the symbol's keywords, such as `export const` or Go's `type`. */
function withKeywords(node: Node): Node {
  const { parent } = node;
  const leads = parent && /^(export_statement|(lexical|variable|field|constant|type|const|var)_declaration)$/.test(parent.type);
  const isFirst = node.previousNamedSibling?.type !== node.type;
  return leads && isFirst && (firstToken(parent) ?? parent).startPosition.row === node.startPosition.row ? withKeywords(parent) : node;
}

function describe(node: Node, source: string, depth: number): SourceSymbol {
  const outer = withKeywords(node);
  const start = firstToken(outer) ?? outer;
  const value = valueOf(node);
  const rest = (value && LITERALS.has(value.type) ? value : node).childForFieldName('body') ?? value;
  const text = source.slice(start.startIndex, Math.min(rest?.startIndex ?? node.endIndex, start.startIndex + 10 * LONGEST_HEADING));
  const heading = (rest ? text : (text.split(/\{\s*\n/)[0] ?? '')).replace(/\s+/g, ' ').replace(/( ?(=>|[=:;]))? ?$/, '');
  return { depth, firstLine: start.startPosition.row + 1, lastLine: node.endPosition.row + 1, heading: heading.length > LONGEST_HEADING ? `${heading.slice(0, LONGEST_HEADING)}…` : heading };
}

/** In source order. `faulty` says that the file did not parse cleanly. */
export async function symbolsIn(source: string, grammar: string): Promise<{ symbols: SourceSymbol[]; faulty: boolean }> {
  const language = await load(grammar);
  const parser = new treeSitter.Parser().setLanguage(language);
  const deadline = performance.now() + PARSE_MS;
  const tree = parser.parse(source, null, { progressCallback: () => performance.now() > deadline });
  try {
    if (!tree) throw new Problem('failed', 'The file takes too long to parse. Use grep.');
    const symbols: SourceSymbol[] = [];
    let enclosingEnds: number[] = [];
    for (const node of tree.rootNode.descendantsOfType([...DECLARATIONS, ...VARIABLES, ...BINDINGS])) {
      if (!node || !isSymbol(node)) continue;
      enclosingEnds = enclosingEnds.filter((end) => end > node.startIndex);
      symbols.push(describe(node, source, enclosingEnds.length));
      enclosingEnds.push(node.endIndex);
    }
    return { symbols, faulty: tree.rootNode.hasError };
  } finally {
    tree?.delete();
    parser.delete();
  }
}
