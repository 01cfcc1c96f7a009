import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { Problem } from '../../../extension/protocol/problem';
import { narrow, parseTeamArgument } from '../../../extension/protocol/team-argument';
import { seeded } from '../../support/seeds';

const brief = (text, flags = {}) => ({ is: 'brief', brief: text, readOnly: false, ...flags });

describe('the team argument', () => {
  it.each([
    ['', { is: 'status' }],
    [' Status ', { is: 'status' }],
    ['ON', { is: 'on' }],
    ['off', { is: 'off' }],
    ['off by one in pager', brief('off by one in pager')],
    ['"off"', brief('off')],
    ['"-n 3 is the flag"', brief('-n 3 is the flag')],
    ['"a" and "b"', brief('"a" and "b"')],
    ['-n 6 go', brief('go', { count: 6 })],
    ['-n=6 --read-only go\n  on', brief('go\n  on', { count: 6, readOnly: true })],
    ['--parts api,ui,docs go', brief('go', { parts: ['api', 'ui', 'docs'] })],
    ['--parts=api, ui go', brief('go', { parts: ['api', 'ui'] })],
    ['--parts "the api,ui" go', brief('go', { parts: ['the api', 'ui'] })],
    ['fix -n 3 --wat', brief('fix -n 3 --wat')],
    ['-n 2 -- --force is broken', brief('--force is broken', { count: 2 })],
    ['- first\n- second', brief('- first\n- second')],
    ['-n 2 off', brief('off', { count: 2 })],
  ])('reads %j', (argument, expected) => expect(parseTeamArgument(argument)).toEqual(expected));

  it.each([
    ['-n 0 go', '"0"'], ['-n 2.5 go', '"2.5"'], ['-n -1 go', '"-1"'], ['-n fix it', '"fix"'], ['-n', '"-n"'],
    ['-n 2 --parts a,b go', '"--parts"'], ['--parts , go', '"--parts"'], ['--parts --read-only go', '"--read-only"'],
    ['--force go', '"--force"'], ['-n4 go', '"-n4"'],
    ['-n 3', 'no brief after "3"'], ['--read-only', 'no brief after "--read-only"'], ['""', 'no brief'],
  ])('refuses %j, naming %s', (argument, word) => expect(() => parseTeamArgument(argument)).toThrow(word));

  it('defaults to four children or the cap, and narrows only what was typed with a notice', () => {
    expect([narrow({}, 8), narrow({}, 2)].map(({ forced, narrowed }) => [forced.count, narrowed])).toEqual([[4, undefined], [2, undefined]]);
    expect(narrow({ count: 12 }, 8)).toMatchObject({ forced: { count: 8 }, narrowed: expect.stringMatching(/12.*maxSubagents/) });
  });

  it('keeps any text after -- as it is', () => {
    fc.assert(fc.property(fc.string({ unit: 'binary' }).filter((text) => text.trim() && !text.includes('"')), fc.integer({ min: 1, max: 99 }), (text, count) => {
      expect(parseTeamArgument(`-n ${count} -- ${text}`)).toEqual(brief(text.trim(), { count }));
    }), seeded(100));
  });

  it('gives a brief that is part of its input, a keyword or a usage error, whatever it is given', () => {
    const word = fc.oneof(fc.constantFrom('-n', '-n=', '--parts', '--parts=', '--read-only', '--', '-', '"', ',', ' ', '\n', '3', 'on', 'a,b'), fc.string());
    fc.assert(fc.property(fc.array(word).map((words) => words.join('')), (argument) => {
      let parsed;
      try {
        parsed = parseTeamArgument(argument);
      } catch (error) {
        return error instanceof Problem && error.code === 'usage';
      }
      return parsed.is !== 'brief' || (!!parsed.brief && argument.includes(parsed.brief));
    }), seeded(2000));
  });
});
