/** The paths that best match what was typed: a name that starts with it, then a path that holds it, then one with its letters in order. */
export function rankPaths(paths: string[], query: string, most: number): string[] {
  const typed = query.toLowerCase();
  const rankOf = (path: string): number => {
    if (path.startsWith(typed, path.lastIndexOf('/') + 1)) return 0;
    if (path.includes(typed)) return 1;
    let at = 0;
    return [...typed].every((letter) => (at = path.indexOf(letter, at) + 1)) ? 2 : -1;
  };
  return paths
    .map((path) => ({ path, rank: rankOf(path.toLowerCase()) }))
    .filter(({ rank }) => rank >= 0)
    .sort((a, b) => a.rank - b.rank || a.path.length - b.path.length || (a.path < b.path ? -1 : 1))
    .slice(0, most)
    .map(({ path }) => path);
}
