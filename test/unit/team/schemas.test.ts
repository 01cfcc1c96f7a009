import { describe, expect, it } from 'vitest';
import * as z from 'zod';
import { Seats } from '../../../extension/agent/seats';
import { settingNames, Settings } from '../../../extension/protocol/settings';
import { resolveSettings } from '../../../extension/team/settings';
import { parseTeamSpec } from '../../../extension/team/team-specs';
import config from '../../../media/schemas/config.schema.json';
import team from '../../../media/schemas/team.schema.json';

describe("the schema of a repository's config", () => {
  const listed = Object.keys(config.properties).filter((key) => !['$schema', 'budget', 'watchdog'].includes(key));
  const defaults = Settings.parse({});
  const own = (name) => z.toJSONSchema(Settings.shape[name], { unrepresentable: 'any' });

  it('lists exactly what a repository may set', () => {
    const others = (name) => own(name).enum ?? [1, 'x', true, false, { cheap: {} }, { a: 'fast' }];
    const settable = settingNames.filter((name) => others(name).some((value) =>
      value !== defaults[name] && Settings.shape[name].safeParse(value).success && !resolveSettings({ workspace: { source: 'x', values: { [name]: value } } }).ignored.length));
    expect(listed.sort()).toEqual(settable.sort());
  });

  it.each(listed)('has the type, bounds and default of %s, dotted and nested', (name) => {
    expect({ ...config.properties[name], description: undefined }).toEqual({ ...own(name), default: defaults[name], $schema: undefined });
    const [group, key] = name.split('.');
    if (key) expect(config.properties[group].properties[key]).toEqual(config.properties[name]);
  });
});

describe('the schema of a team', () => {
  const [example] = team.examples;
  const members = (count) => ({ members: Array(count).fill({ category: 'quick' }) });
  const { category, subagent_type: seat } = team.definitions.member.properties;

  it.each([
    [example, true], [members(8), true], [{ ...example, concurrent: 8, lead: 'lead' }, true], [{ members: ['explorer'] }, true],
    [{ members: category.examples.map((each) => ({ category: each })) }, true], [{ members: seat.examples.map((each) => ({ subagent_type: each })) }, true],
    [{}, false], [members(0), false], [members(9), false], [{ ...example, concurrent: 9 }, false], [{ ...example, concurrent: 0 }, false], [{ members: [{ prompt: {} }] }, false],
  ])('agrees with the parser on %j', (spec, valid) => {
    expect(z.fromJSONSchema(team).safeParse(spec).success).toBe(valid);
    const parse = () => parseTeamSpec(spec, new Seats(), 'x');
    if (valid) expect(parse().members).toHaveLength(spec.members.length);
    else expect(parse).toThrow();
  });
});
