/** Breaks text into lines of at most `width` characters, between words. */
export function wrap(text, width) {
  throw new Error(`wrap(${text}, ${width}) is not written yet`);
}
