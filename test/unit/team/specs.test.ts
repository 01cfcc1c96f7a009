import { describe, expect, it } from 'vitest';
import { Seats } from '../../../extension/agent/seats';
import { planSpecs, Requested, scopeOf } from '../../../extension/team/specs';

const seats = await Seats.load();
const plan = (requested, rules = {}) => planSpecs(requested.map((spec) => Requested.parse({ prompt: 'Do it.', ...spec })), { seats: seats.delegatesOf(seats.get('lead')), modelOf: () => 'p/m', maxSubagents: 8, earlier: [], misfits: [], ...rules });

describe('a dispatch', () => {
  it('has its labels slugged and made unique, and says so', () => {
    const { specs, notes } = plan([{ label: 'The API!' }, { label: 'ui' }, { label: 'UI' }, { label: 'ui-2' }, { label: '***' }, { label: 'lead', dependsOn: 'the api' }]);
    expect(specs.map(({ label }) => label)).toEqual(['the-api', 'ui', 'ui-3', 'ui-2', 'job', 'lead-2']);
    expect([specs[5].dependsOn, notes.length]).toEqual([['the-api'], 4]);
  });

  it('is refused for a glob that could take very long to match', () => {
    expect(() => plan([{ label: 'a', files: ['*a'.repeat(10)] }])).toThrow('at most 5 wildcards');
    expect(plan([{ label: 'a', files: ['**/{*.a,*.b,*.c,*.d,*.e,*.f}'] }]).specs).toHaveLength(1);
  });

  it('has its descriptions shortened, and its seats chosen by readOnly', () => {
    const { specs, notes } = plan([{ label: 'a', description: 'x'.repeat(100) }, { label: 'b', readOnly: true }]);
    expect([specs[0].description.length, specs.map(({ seat }) => seat), notes]).toEqual([60, ['builder', 'explorer'], ['The description of "a" was shortened.']]);
  });

  it.each([
    [[], /empty/],
    [[{ label: 'a', prompt: ' ' }], /empty prompt/],
    [[{ label: 'a', seat: 'wizard' }], /"wizard".*builder, .*explorer/],
    [[{ label: 'a', dependsOn: ['z'] }], /"z", which is no label/],
    [[{ label: 'a', dependsOn: ['b'] }, { label: 'b', dependsOn: ['c'] }, { label: 'c', dependsOn: ['a'] }], /cycle: a → b → c → a/],
    [[{ label: 'a', dependsOn: ['a'] }], /cycle/],
    [[{ label: 'a' }, { label: 'a' }, { label: 'b', dependsOn: ['a'] }], /names several/],
    [[{ label: 'a', files: ['../x'] }], /relative/],
  ])('%j is refused', (requested, reason) => expect(() => plan(requested)).toThrow(reason));

  it.each([
    ['src/a.ts', 'src/a.ts', true], ['src/**', 'src/api/a.ts', true], ['src', './src/api/**', true], ['src/*.ts', 'src/a.ts', true], ['**/*.md', 'docs/*.md', true],
    ['src/a/**', 'src/b/**', false], ['src/*.ts', 'src/*.css', false], ['src/*.ts', 'src/api/**', false], ['src/api', 'src/api-docs', false],
  ])('with unordered writers of %s and %s is refused: %s', (a, b, refused) => {
    const both = (more = {}) => plan([{ label: 'a', files: [a] }, { label: 'between', dependsOn: ['a'] }, { label: 'b', files: [b], ...more }]);
    if (refused) expect(both).toThrow(/overlap/);
    else expect(both().specs).toHaveLength(3);
    for (const harmless of [{ dependsOn: ['between'] }, { readOnly: true }]) expect(both(harmless).specs).toHaveLength(3);
  });

  it("reads a job's files as globs, folders, literal names and exceptions", () => {
    const within = scopeOf(['src/**', 'docs', 'app/[id]/(x).ts', '!src/gen/**']);
    expect(['src/.hidden', 'docs/a/b.md', 'app/[id]/(x).ts', 'src/gen/a.ts', 'docs.md'].map(within)).toEqual([true, true, true, false, false]);
  });
});
