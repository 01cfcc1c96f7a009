import { expect, it } from 'vitest';
import type { Message } from '../../../extension/protocol/messages';
import { type Agent, newAgent } from '../../../extension/protocol/state';
import { answerGist, editedFiles, lastReplyAt, latestWords } from '../../../webview/board/glance';

const said = (text: string): Message => ({ role: 'assistant', finish: 'stop', parts: [{ type: 'text', text }] });
const agentWith = (messages: Message[], text = ''): Agent => ({ ...newAgent('a'), messages, draft: { text, reasoning: '' } });
const used = (name: string, path: string, failed = false): Message[] => [
  { role: 'assistant', finish: 'stop', parts: [{ type: 'call', id: 'c', name, input: JSON.stringify({ path }) }] },
  { role: 'tool', call: 'c', name, text: '', failed },
];

it.each([
  ['', 'Then I edit.'],
  ['Half a sent', 'Then I edit.'],
  ['It is in `a.js`. It **fails** there. And th', 'It fails there.'],
  ['Steps:\n\n- Read it\n- Mend', 'Read it'],
  ['Like so:\n```js\nrun();\n```\n', 'Like so:'],
  [`Like so:\n\`\`\`js\n${'run();\n'.repeat(500)}`, 'Then I edit.'],
])('a card shows the last whole sentence outside code (%#)', (draft, words) => {
  expect(latestWords(agentWith([said('I read. Then I edit.'), ...used('read_file', 'a')], draft), 0)).toBe(words);
});

it('a card shows how an answer begins, and nothing from before the attempt', () => {
  const agent = agentWith([said('Looking.'), said('# Report\n\nThere are **two** callers.\n\n- `a.js`')]);
  expect([answerGist(agent, 0), answerGist(agent, 2), latestWords(agent, 2)]).toEqual(['There are two callers. a.js', '', undefined]);
});

it('a card looks for a reply no further back than the first message that the page lacks', () => {
  const messages = Object.assign([said('Old.')], { 3: used('edit_file', 'a')[0], 4: used('edit_file', 'a')[1] });
  expect([lastReplyAt(agentWith(messages), 0), answerGist(agentWith(messages), 0), editedFiles(agentWith(messages), 0)]).toEqual([2, '', ['a']]);
});

it('a card lists each file that was edited once, latest first', () => {
  const agent = agentWith([used('write_file', 'a'), used('edit_file', 'b'), used('read_file', 'c'), used('edit_file', 'd', true), used('edit_file', 'a')].flat());
  expect(editedFiles(agent, 0)).toEqual(['a', 'b']);
});
