import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { stepStart } from '../../../extension/protocol/excerpts';
import type { Message } from '../../../extension/protocol/messages';
import { readDraft } from '../../../webview/composer/draft';
import { entriesOf } from '../../../webview/transcript/entries';
import { cutter, renderMarkdown } from '../../../webview/transcript/markdown';

describe('Markdown', () => {
  it('renders emphasis, code and web links, with the address as the tooltip', () => {
    expect(renderMarkdown('**a** `b` [c](https://example.com/ "safe")')).toBe('<p><strong>a</strong> <code>b</code> <a href="https://example.com/" title="https://example.com/">c</a></p>\n');
  });

  it.each([
    '<script>alert(1)</script>', '<a href="https://example.com">x</a>', '[x](command:fanout.arm)', '[x](javascript:alert(1))', '[x](file:///etc/hosts)',
    '<vscode://fanout.fanout>', '[x][1]\n\n[1]: command:fanout.arm', '[x](//example.com)', '![x](data:image/png;base64,AA==)',
  ])('makes no element of %s', (text) => {
    expect(renderMarkdown(text).replace(/<\/?p>/g, '')).not.toContain('<');
  });

  it('that is streaming is cut into pieces that render as the whole does', () => {
    const lines = fc.constantFrom('', '', 'text', '1', '1. one', '- item', '  - inner', '    code', '```', '# Head', '===', '> quote', '| a |', '|---|');
    fc.assert(fc.property(fc.array(lines, { maxLength: 20, size: 'max' }), fc.constantFrom('\n', '\r\n'), (chosen, end) => {
      const [text, cut] = [chosen.join(end), cutter(1)];
      for (let length = 0; length <= text.length; length++) expect(cut(text.slice(0, length)).map(renderMarkdown).join('')).toBe(renderMarkdown(text.slice(0, length)));
    }));
  });

  it('that is streaming leaves only its last two blocks open, and starts afresh with another text', () => {
    const cut = cutter(1);
    expect(cut('a\n\nb\n\n- c\n- d\n\ne')).toEqual(['a\n\nb\n\n', '- c\n- d\n\ne']);
    expect(cut('other')).toEqual(['other']);
  });

  it('loads no image and sets no inline style', () => {
    expect(renderMarkdown('![x](https://example.com/x.png)\n\n| a |\n|--:|\n| 1 |')).not.toMatch(/<img|style=/);
  });
});

describe('a transcript', () => {
  const result = (call: string): Message => ({ role: 'tool', call, name: 'glob', text: `result ${call}`, failed: false });
  const messages: Message[] = [
    { role: 'user', from: 'user', text: 'go' },
    { role: 'assistant', finish: 'stop', parts: ['a', 'b'].map((id) => ({ type: 'call', id, name: 'glob', input: '{}' })) },
    result('b'),
    result('a'),
    { role: 'assistant', finish: 'length', parts: [{ type: 'text', text: 'Half' }] },
  ];
  const notices = [0, 1, 5].map((position) => ({ level: 'info' as const, text: `at ${position}`, position }));
  const shown = (start: number) => entriesOf(messages, notices, start).map((entry) => (entry.is === 'notice' ? entry.notice.text : entry.is === 'call' ? entry.result?.text : entry.is));

  it('joins results to their calls and puts notices in their place', () => {
    expect(shown(0)).toEqual(['at 0', 'user', 'at 1', 'result a', 'result b', 'text', 'cut', 'at 5']);
  });

  it('has a tail that never starts between a call and its result', () => {
    expect(shown(stepStart(messages, messages.length - 2))).toEqual(['at 1', 'result a', 'result b', 'text', 'cut', 'at 5']);
  });
});

it.each([
  ['  ', { is: 'empty' }],
  ['/teamwork', { command: { type: 'say', text: '/teamwork' } }],
  ['/team', { command: { type: 'team', argument: '' } }],
  ['/team -n 2 fix it', { command: { type: 'team', argument: '-n 2 fix it' } }],
  ['/team --fast go', { is: 'invalid', error: expect.stringContaining('"--fast"') }],
])('the input box reads "%s"', (typed, draft) => {
  expect(readDraft(typed)).toMatchObject(draft);
});
