// A four-member team that works through twelve cards, with mail, a failure and a reassignment. Each reply follows from the conversation alone.
const call = (name, input) => ({ name, input });

export const MEMBERS = ['ann', 'bo', 'cy', 'di'];

/** Each card with those that block it. Card `n` writes `part-n.txt`, which lists the parts that its member could see. */
export const GRAPH = { 1: [], 2: [], 3: [], 4: [], 5: [1, 2], 6: [2, 3], 7: [3, 4], 8: [5], 9: [6, 7], 10: [7], 11: [8, 9], 12: [10, 11] };

export const expectedParts = Object.fromEntries(Object.entries(GRAPH).map(([id, blockers]) => [`part-${id}.txt`, `part ${id} after [${blockers}]\n`]));

/** `said` are the user messages so far and `results` the tool results, in order. */
export function leadReply({ said, results }) {
  if (!results.length) return call('team_create', { inline_spec: { name: 'parts', members: MEMBERS.map((name) => ({ name, category: 'quick', prompt: `Follow [[${name}]].` })) } });
  if (results.length === 1) return Object.entries(GRAPH).map(([id, blockedBy]) => call('team_task_create', { subject: `Write part ${id}`, blockedBy, owner: id === '6' ? 'bo' : undefined }));
  const failed = said.some((text) => text.includes('Job 6 on the board failed'));
  if (failed && !results.some((text) => text.startsWith('Updated #6'))) return call('team_task_update', { id: 6, owner: 'cy' });
  return 'The team is on it.';
}

/** `turns` is the whole conversation, as `{ role, text }`. */
export function memberReply(name, turns) {
  const offer = turns.findLastIndex(({ role, text }) => role === 'user' && /Job \d+ on the board is (yours|ready)/.test(text));
  if (offer < 0) return 'Ready.';
  const id = Number([...turns[offer].text.matchAll(/Job (\d+) on the board is/g)].at(-1)[1]);
  const results = turns.slice(offer).filter(({ role, text }) => role === 'tool' && !text.includes('was interrupted')).map(({ text }) => text);
  if (results.some((text) => text.startsWith('Error'))) return 'Somebody else has it.';
  const update = (status) => call('team_task_update', { id, status });
  const steps = id === 6 && name === 'bo'
    ? [update('in_progress'), call('write_file', { path: 'part-6.txt', content: 'botched\n' }), call('team_send_message', { to: 'cy', body: 'Part 6 is beyond me.' }), update('failed')]
    : [
        update('in_progress'),
        call('glob', { pattern: 'part-*.txt' }),
        call('write_file', { path: `part-${id}.txt`, content: `part ${id} after [${GRAPH[id].filter((other) => results[1]?.includes(`part-${other}.txt`))}]\n` }),
        update('completed'),
      ];
  return steps[results.length] ?? 'Idle.';
}

/** For `scriptedModel`. */
export const teamScripts = {
  lead: leadReply,
  '*': ({ name, body }) => memberReply(name, body.messages.map(({ role, content }) => ({ role, text: Array.isArray(content) ? content.map((part) => part.text).join('') : (content ?? '') }))),
};
