import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { parseSeatFile } from '../../../extension/agent/seat-file';
import { allows, canWrite, oversizedBuiltIns, Seats, shellRefusal } from '../../../extension/agent/seats';
import { Problem } from '../../../extension/protocol/problem';
import { folders } from './folders';

const file = (head, body = '') => `---\n${head}\n---\n${body}\n`;
const withSeat = (name, content) => Seats.load(folders({ [`repo/.fanout/seats/${name}.md`]: content }));
const builtIn = new Seats();

describe('seats', () => {
  it('of our own keep within the prompt limit, and name only seats that exist', () => {
    expect(oversizedBuiltIns()).toEqual([]);
    expect(builtIn.get('lead').steps).toBe(Infinity);
    expect(builtIn.delegatesOf(builtIn.get('lead'))[0].name).toBe('builder');
  });

  it('are overridden field by field, by the user and then the repository', async () => {
    const seats = await Seats.load(folders({ 'home/.fanout/seats/builder.md': file('steps: 7\ntier: fast'), 'repo/.fanout/seats/Builder.MD': file('steps: 9') }));
    expect(seats.get('builder')).toEqual({ ...builtIn.get('builder'), steps: 9, tier: 'fast', source: expect.stringMatching(/Builder\.MD$/) });
    expect(seats.problems).toEqual([]);
  });

  it('are read as people save them', async () => {
    const text = `\ufeff\n${file('# mine\nDescription: Use when: docs change\nTOOLS: Read_File, task, mcp__GitHub__get_*\nTier:\u00a0Strong\nsteps: "12"\nthrowaway: yes\nshell: npm test*, git diff*', '\nWrite.\nWell.')}`;
    const seats = await withSeat('docs', text.replaceAll('\n', '\r\n'));
    expect(seats.problems).toEqual([]);
    expect(seats.get('docs')).toMatchObject({
      description: 'Use when: docs change', tools: ['read_file', 'mcp__GitHub__get_*'], tier: 'strong', steps: 12, throwaway: true,
      shell: ['npm test*', 'git diff*'], prompt: 'Write.\nWell.', skills: [], delegates: [],
    });
  });

  it.each([
    [file('steps: 3\ntool: [grep]'), /builder\.md, line 3: there is no key named "tool"/],
    [file('steps: 0'), /line 2: steps cannot be 0/],
    [file('tier: fast\ndelegates: *'), /line 3: .*Put quotes/],
    [file('tools: [*_file]'), /line 2: .*Put quotes/],
    [file('tools: [grep]\nTools: [bash]'), /line 3: tools is given twice/],
    ['---\ntools: [grep]\nRead.', /line 1: .*never closed/],
    [`# Builder\n${file('tools: [grep]')}`, /line 3: tools is outside the front matter/],
    [Buffer.from(`\ufeff${file('tools: [grep]')}`, 'utf16le'), /not UTF-8/],
    ['x'.repeat(300_000), /the limit is 256000/],
  ].map(([content, cause]) => ({ content, cause })))('are unavailable after a broken override: $cause', async ({ content, cause }) => {
    const seats = await withSeat('builder', content);
    expect(seats.problems).toEqual([expect.stringMatching(cause)]);
    expect(() => seats.get('builder')).toThrow(cause);
    expect(seats.delegatesOf(seats.get('lead')).map(({ name }) => name)).toEqual(builtIn.delegatesOf(builtIn.get('lead')).map(({ name }) => name).slice(1));
  });

  it('stay unavailable when a sound file overrides a broken one, but the lead always remains', async () => {
    const seats = await Seats.load(folders({ 'home/.fanout/seats/builder.md': file('tool: grep'), 'repo/.fanout/seats/builder.md': file('steps: 5'), 'repo/.fanout/seats/lead.md': file('tool: grep') }));
    expect([seats.find('builder'), seats.get('lead'), seats.problems.length]).toEqual([undefined, builtIn.get('lead'), 2]);
  });

  it('lose unknown tools and delegates, and warn of a long prompt', async () => {
    const seats = await withSeat('docs', file('tools: [grep, grap]\ndelegates: [wizard, lead, explorer]', 'word '.repeat(900)));
    expect(seats.get('docs')).toMatchObject({ tools: ['grep'], delegates: ['explorer'] });
    expect(seats.problems).toEqual([/line 2: .*"grap"/, /line 5: .*1125 tokens/, /line 3: "wizard"/, /line 3: "lead"/].map((cause) => expect.stringMatching(cause)));
  });

  it('resolve wildcards in the order listed, never to the lead', async () => {
    const seats = await withSeat('a', file('tools: "*_file"\ndelegates: [explorer, "*"]', 'Go.'));
    const names = seats.delegatesOf(seats.get('a')).map(({ name }) => name);
    expect([names.slice(0, 2), names.at(-1), names.includes('lead'), canWrite(seats.get('a'))]).toEqual([['explorer', 'builder'], 'a', false, true]);
  });

  it("follow the user's links, and none out of the checkout", async () => {
    const files = { 'elsewhere/seats/a.md': 'Secret.' };
    expect((await Seats.load(folders(files, { 'home/.fanout': 'elsewhere' }))).get('a').prompt).toBe('Secret.');
    for (const links of [{ 'repo/.fanout': 'elsewhere' }, { 'repo/.fanout/seats/a.md': 'elsewhere/seats/a.md' }]) {
      const seats = await Seats.load(folders(files, links));
      expect([seats.find('a'), seats.problems]).toEqual([undefined, [expect.stringMatching(/a link leads out/)]]);
    }
  });

  it('are parsed or refused with a line, whatever the text', () => {
    const piece = fc.constantFrom('---\n', '\n', '\r\n', 'tools: ', 'steps: ', 'name: ', 'description: ', '[', ']', '{', '*a', '&a ', '- ', '"', ': ', '? ', '!!set ', 'grep', '  ', '#', '1');
    fc.assert(fc.property(fc.array(piece, { maxLength: 14 }), (pieces) => {
      try {
        parseSeatFile('a', `---\n${pieces.join('')}\n---\nGo.`, 'a.md');
      } catch (error) {
        expect(error).toBeInstanceOf(Problem);
        expect(error.message).toMatch(/^a\.md, line [1-9]\d*: /);
      }
    }), { seed: 1, numRuns: 1000 });
  });
});

it('matches an allow-list as a regular expression would', () => {
  const text = (...units) => fc.string({ unit: fc.constantFrom(...units), maxLength: 6 });
  fc.assert(fc.property(text('a', 'b', '*'), text('a', 'b'), (pattern, name) => allows([pattern], name) === new RegExp(`^${pattern.replaceAll('*', '.*')}$`).test(name)), { seed: 1, numRuns: 2000 });
});

describe('shell patterns', () => {
  const seat = { ...builtIn.get('builder'), shell: ['npm test*', 'git diff *', 'ls'] };
  it.each(['npm  test -- a', 'git diff | ls', '"npm" test 2>&1'])('allow %s', async (command) => expect(await shellRefusal(seat, command)).toBeUndefined());
  it.each(['ls -l', 'npm test; rm a', 'npm test $(rm a)', 'npm test `rm a`', '"npm test"', 'git difftool', 'rm a > b', '$X test'])('refuse %s', async (command) => {
    expect(await shellRefusal(seat, command)).toMatch(/may not run .*npm test\*/);
  });
  it.each(['npm test > a', 'A=1 npm test', 'npm test "a'])('ask about %s', async (command) => expect(await shellRefusal(seat, command)).toBe('ask'));
  it('allow everything when absent, and nothing when empty', async () => {
    expect(await shellRefusal({ ...seat, shell: undefined }, 'rm a')).toBeUndefined();
    expect(await shellRefusal({ ...seat, shell: [] }, '> a')).toMatch(/no commands/);
  });
});
