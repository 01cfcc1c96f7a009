import { mention } from '../../extension/protocol/panel';

export interface Suggestion { text: string; title: string; detail: string }

/** The word that the cursor ends, if it can be completed: from a list here, or for a mention by the host. */
export type Completable = { from: number } & ({ is: 'words'; suggestions: Suggestion[] } | { is: 'path'; query: string });

const COMMANDS = { '/team': 'Fan a brief out, or: on, off, status' };
const FLAGS = { '-n': 'How many children', '--parts': 'One child per part: api,ui', '--read-only': 'No child may write' };
const KEYWORDS = { on: 'Arm forced mode', off: 'Disarm forced mode', status: 'Say what is on' };
const ONLY_FLAGS = /^\s*\/team\s+((-n|--parts)[=\s]\s*\S+\s+|--read-only\s+)*$/i;

export function completableAt(text: string, cursor: number): Completable | undefined {
  let from = cursor;
  while (from > 0 && /\S/.test(text.charAt(from - 1))) from -= 1;
  const [before, word] = [text.slice(0, from), text.slice(from, cursor)];
  if (word.startsWith('@')) return word.length > 200 ? undefined : { from, is: 'path', query: word.slice(1) };

  const offered = !before.trim() && word ? COMMANDS : !ONLY_FLAGS.test(before) ? {} : /^\s*\S+\s+$/.test(before) ? { ...FLAGS, ...KEYWORDS } : FLAGS;
  const suggestions = Object.entries<string>(offered)
    .filter(([name]) => name.startsWith(word) && name !== word && !before.split(/[\s=]/).includes(name))
    .map(([name, detail]) => ({ text: name, title: name, detail }));
  return suggestions.length ? { from, is: 'words', suggestions } : undefined;
}

export function pathSuggestion(path: string): Suggestion {
  const cut = path.lastIndexOf('/');
  return { text: mention(path), title: path.slice(cut + 1), detail: path.slice(0, Math.max(0, cut)) };
}
