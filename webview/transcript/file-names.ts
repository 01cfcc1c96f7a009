const PLACE = /^([^\s:#?][^:#?]*)(?::(\d{1,9})(?:[:-]\d+)?|#L(\d{1,9})(?:-L?\d+)?)?$/;
const SOURCE = /\.([cm]?[jt]sx?|jsonc?|md|py|rs|go|java|kt|rb|php|cs|cpp|[ch]|swift|s?css|html|svelte|vue|ya?ml|toml|sh|sql|txt)$/;

/** Reads `path`, `path:12` or `path#L12`. Undefined for an address with a scheme or a host. */
export function fileNamedBy(text: string): { path: string; line?: number } | undefined {
  const [, path, line, anchor] = PLACE.exec(text) ?? [];
  return path && !/^[\\/]{2}/.test(path) ? { path, line: Number(line ?? anchor) || undefined } : undefined;
}

/** Whether a piece of inline code is more likely a file than an expression such as `items.length`. */
export function looksLikeFile(code: string): boolean {
  const path = fileNamedBy(code)?.path ?? '';
  return /^[\p{L}\d_./@+-]*[\p{L}\d_]\.[a-z]\w*$/u.test(path) && (path.includes('/') || SOURCE.test(path));
}
