import { isMap, isNode, isScalar, parseDocument } from 'yaml';
import { Problem } from '../protocol/problem';

export interface FrontMatter {
  /** By lower-case key. `at` is the file and line. */
  fields: Map<string, { value: unknown; at: string }>;
  body: string;
  /** The file and line at which the body begins. */
  bodyAt: string;
}

/** A description is prose, and people leave it unquoted even when it has a colon in it. */
const quoteProse = (yaml: string): string =>
  yaml.replace(/^(description:[ \t]+)([^\s"'|>#].*)$(?!\n[ \t]+\S)/im, (line, key: string, text: string) => (/:(\s|$)|^[`@*[{]/.test(text) ? key + JSON.stringify(text.trim()) : line));

/** Splits Markdown into the YAML between its opening `---` lines, if it has any, and the rest. Throws a `Problem` with the line and cause. */
export function parseFrontMatter(text: string, file: string): FrontMatter {
  const lines = text.split(/\r\n?|\n/);
  const at = (index: number) => `${file}, line ${index + 1}`;
  const fault = (index: number, cause: string) => new Problem('settings', `${at(index)}: ${cause}`);
  const fields: FrontMatter['fields'] = new Map();
  const bodyFrom = (index: number) => ({ fields, body: lines.slice(index).join('\n').trim(), bodyAt: at(index) });

  const nul = lines.findIndex((line) => line.includes('\0'));
  if (nul >= 0) throw fault(nul, 'this is not UTF-8 text. Save it as UTF-8.');
  const open = lines.findIndex((line) => line.trim());
  if (!/^\s*-{3,}\s*$/.test(lines[open] ?? '')) return bodyFrom(0);
  const close = lines.findIndex((line, index) => index > open && /^(-{3,}|\.{3})\s*$/.test(line));
  if (close < 0) throw fault(open, 'the front matter is never closed. End it with a line of ---.');

  // Text copied from a web page has no-break spaces, which YAML does not take for spaces.
  const yaml = quoteProse(lines.slice(open + 1, close).join('\n').replaceAll('\u00a0', ' '));
  const lineOf = (offset = 0) => open + yaml.slice(0, offset).split('\n').length;
  const invalid = (index: number, cause: string) =>
    fault(index, `this is not valid YAML (${cause}).${/[\s[,]\*/.test(lines[index] ?? '') ? ' Put quotes around a value that begins with *.' : ''}`);
  const document = parseDocument(yaml, { prettyErrors: false, uniqueKeys: false });
  const [error] = document.errors;
  if (error) throw invalid(lineOf(error.pos[0]), error.message);
  const { contents } = document;
  if (contents && !isMap(contents)) throw fault(lineOf(contents.range[0]), 'the front matter must be lines of `key: value`, with a space after the colon.');
  for (const { key, value } of contents?.items ?? []) {
    const line = lineOf(isNode(key) ? key.range[0] : 0);
    const name = isScalar(key) ? String(key.value).trim().toLowerCase() : '';
    if (fields.has(name)) throw fault(line, `${name} is given twice.`);
    try {
      fields.set(name, { value: value?.toJS(document) ?? null, at: at(line) });
    } catch {
      throw invalid(line, 'an alias cannot be resolved');
    }
  }
  return bodyFrom(close + 1);
}
