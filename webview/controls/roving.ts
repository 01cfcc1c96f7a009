/** Where an arrow key, Home or End leads from `index` in a list of `length` items; undefined for any other key. */
export function rove(key: string, index: number, length: number, direction: 'row' | 'column'): number | undefined {
  const [back, forward] = direction === 'row' ? ['ArrowLeft', 'ArrowRight'] : ['ArrowUp', 'ArrowDown'];
  return { [back]: (index + length - 1) % length, [forward]: (index + 1) % length, Home: 0, End: length - 1 }[key];
}
