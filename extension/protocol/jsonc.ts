import { findNodeAtLocation, getNodeValue, type ParseError, parseTree, printParseErrorCode } from 'jsonc-parser';
import { Problem, type ProblemCode } from './problem';

export type Keys = (string | number)[];

export interface Jsonc {
  /** Undefined when the text holds only blanks and comments. */
  value: unknown;
  /** The source and line of a value. */
  locate: (keys: Keys) => string;
}

export const isRecord = (value: unknown): value is Record<string, unknown> => typeof value === 'object' && value !== null && !Array.isArray(value);

/** JSON with comments and trailing commas allowed. Anything else is a `Problem` that names the source, line and cause. */
export function parseJsonc(text: string, source: string, code: ProblemCode, firstLine = 1): Jsonc {
  const errors: ParseError[] = [];
  const at = (offset: number) => `${source}, line ${text.slice(0, offset).split(/\r\n?|\n/).length + firstLine - 1}`;
  try {
    const tree = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
    if (errors[0]) {
      const cause = printParseErrorCode(errors[0].error).replace(/\B[A-Z]/g, ' $&').toLowerCase();
      throw new Problem(code, `${at(errors[0].offset)}: this is not valid JSON (${cause}). Fix it, and save it as UTF-8.`);
    }
    return { value: tree && (getNodeValue(tree) as unknown), locate: (keys) => at((tree && (findNodeAtLocation(tree, keys) ?? tree))?.offset ?? 0) };
  } catch (error) {
    throw error instanceof RangeError ? new Problem(code, `${at(0)}: this JSON is nested too deeply.`) : error;
  }
}
