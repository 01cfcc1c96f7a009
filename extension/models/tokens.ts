/**
 * A quick estimate that errs high. Lower-case words take about four characters a token, while
 * digits, capitals and punctuation take far fewer, which is why a count of bytes reads low on JSON.
 */
export function estimateTokens(text: string): number {
  let quarters = 0;
  for (let i = 0; i < text.length; i++) {
    const code = text.charCodeAt(i);
    if (code === 0x20 || (code >= 0x61 && code <= 0x7a)) quarters += 1;
    else if (code < 0x80) quarters += 3;
    else quarters += code < 0x800 ? 2 : 4;
  }
  return Math.ceil(quarters / 4);
}
