import type * as Unbash from 'unbash';

export type Parser = Pick<typeof Unbash, 'parse' | 'forEachChild'>;

let loading: Promise<Parser> | undefined;
export const loadParser = (): Promise<Parser> => (loading ??= import('unbash'));

export interface Argument {
  /** Without its quotes. */
  value: string;
  /** A `glob` expands to file names; what a `computed` word expands to is unknown. */
  is: 'literal' | 'glob' | 'computed';
}

/** One simple command: its name, then its arguments. */
export type Segment = Argument[];

export interface Script {
  /** Every simple command, those in substitutions included. */
  segments: Segment[];
  /** Files that are redirected to standard input. */
  inputs: Argument[];
  /** It holds something whose effect the segments do not show: a syntax error, an assignment, a redirect into a file. */
  opaque: boolean;
  /** It starts something with `&`. */
  forks: boolean;
}

/** Syntax with no effect of its own. Whatever is not listed here or handled by name is opaque. */
const INERT = new Set<Unbash.SyntaxNode['type']>([
  'CompoundList', 'AndOr', 'Pipeline', 'Negation', 'Time', 'Subshell', 'BraceGroup', 'Redirected', 'If', 'Elif',
  'Word', 'Literal', 'SingleQuoted', 'DoubleQuoted', 'Glob', 'BraceExpansion', 'SimpleExpansion',
  'FileDescriptor', 'HereString', 'HereDoc', 'HereDocDelimiter', 'HereDocBody',
]);

function isFixed(part: Unbash.WordPart): boolean {
  if (part.type === 'DoubleQuoted') return part.parts.every(isFixed);
  return part.type === 'Literal' || part.type === 'SingleQuoted';
}

function argumentOf(word: Unbash.Word | Unbash.Assignment): Argument {
  if (word.type === 'Assignment') return { value: word.text, is: 'computed' };
  const open = (word.parts ?? []).filter((part) => !isFixed(part));
  const plainGlob = (part: Unbash.WordPart): boolean => part.type === 'Glob' && (part.parts ?? []).every(isFixed);
  if (/^~|^\w+=(.*:)?~/.test(word.text) || !open.every(plainGlob)) return { value: word.value, is: 'computed' };
  return { value: word.value, is: open.length > 0 ? 'glob' : 'literal' };
}

function discards({ operator, target }: Unbash.Redirect): boolean {
  if (target?.text === '/dev/null') return true;
  return (operator === '>&' || operator === '<&') && /^([0-2]|-)$/.test(target?.text ?? '');
}

function isInert(node: Unbash.SyntaxNode): boolean {
  switch (node.type) {
    case 'Script':
      return !node.errors?.length;
    case 'Statement':
      return !node.background;
    case 'Command': {
      // Plain sh reads `a &>/dev/null b` as two commands.
      const both = node.suffix.findIndex((item) => item.type === 'Redirect' && item.operator.startsWith('&'));
      return node.name !== undefined && (both < 0 || both === node.suffix.length - 1);
    }
    case 'Redirect':
      return node.operator === '<' || discards(node);
    case 'For':
      // The variables that change what a program does have longer or upper-case names.
      return /^[a-z]+$/.test(node.name.text);
    case 'ParameterExpansion':
      return node.prefix === undefined && node.index === undefined && node.operation === undefined;
    case 'CommandExpansion':
    case 'ProcessSubstitution':
      return node.script !== undefined;
    default:
      return INERT.has(node.type);
  }
}

/** Flattens a command to what the policy needs to know of it. */
export function readScript(parser: Parser, command: string): Script {
  // eslint-disable-next-line no-control-regex -- shells and the parser may disagree on control characters
  const script: Script = { segments: [], inputs: [], opaque: /[\0-\x08\x0b-\x1f\x7f]/.test(command), forks: false };
  const visit = (node: Unbash.SyntaxNode): void => {
    if (!isInert(node)) script.opaque = true;
    if (node.type === 'Statement' && node.background) script.forks = true;
    if (node.type === 'Command' && node.name) script.segments.push([node.name, ...node.args].map(argumentOf));
    if (node.type === 'Redirect' && node.operator === '<' && node.target) script.inputs.push(argumentOf(node.target));
    parser.forEachChild(node, visit);
  };
  try {
    visit(parser.parse(command));
  } catch {
    // Nesting deep enough to overflow the stack.
    script.opaque = true;
  }
  return script;
}
