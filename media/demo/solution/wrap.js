/** Breaks text into lines of at most `width` characters, between words. */
export function wrap(text, width) {
  const lines = [];
  for (const word of text.match(/\S+/g) ?? []) {
    const joined = `${lines.at(-1)} ${word}`;
    if (lines.length && joined.length <= width) lines[lines.length - 1] = joined;
    else lines.push(word);
  }
  return lines;
}
