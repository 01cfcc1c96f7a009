import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { Seats } from '../../../extension/agent/seats';
import { Problem } from '../../../extension/protocol/problem';
import { slug } from '../../../extension/team/specs';
import { loadTeams, parseTeamSpec } from '../../../extension/team/team-specs';
import { folders } from '../agent/folders';
import { seeded } from '../../support/seeds';

const seats = new Seats();
const parse = (members, more = {}) => parseTeamSpec({ name: 'My Team', members, ...more }, seats, 'inline_spec');
const quick = (name) => ({ name, category: 'quick' });

describe('a team spec', () => {
  it.each([
    [{ name: 'The API', category: 'Deep', systemPrompt: 'Go.', loadSkills: ['x'] }, { name: 'the-api', seat: 'builder', category: 'deep', prompt: 'Go.' }],
    [{ kind: 'writing', prompt: 'Go.' }, { name: 'writing', seat: 'builder', category: 'writing' }],
    [{ role: 'Tester', capabilities: ['unit', 'e2e'] }, { name: 'tester', seat: 'builder', prompt: 'Your role: Tester\nunit, e2e' }],
    [{ Name: 'a', Kind: 'subagent_type', subagentType: 'Explorer', prompt: null }, { name: 'a', seat: 'explorer', prompt: '' }],
    [{ subagent_type: 'sisyphus-junior' }, { seat: 'builder' }],
    ['explorer', { name: 'explorer', seat: 'explorer' }],
  ])('takes the member %j', (member, expected) => expect(parse([member])).toMatchObject({ name: 'my-team', members: [expected] }));

  it.each([
    [[], /1 to 8 members/],
    [Array(9).fill(quick('a')), /9 members/],
    [[quick('a'), { subagent_type: 'oracle' }], /member 2: .*"oracle".*`task`/],
    [[quick('Lead')], /cannot be named/],
    [[quick('*')], /cannot be named/],
    [[{ name: 'a', seat: 'lead' }], /lead seat/],
    [[{ name: 'a', kind: 'subagent_type', prompt: 'Go.' }], /needs a subagent_type/],
    [[{ name: 'a' }], /it needs/],
    [[{ ...quick('a'), members: [] }], /nested/],
  ])('refuses %j', (members, reason) => expect(() => parse(members)).toThrow(reason));

  it('makes names unique', () => expect(parse(['a', 'A', 'a-2'].map(quick)).members.map(({ name }) => name)).toEqual(['a', 'a-3', 'a-2']));

  it('takes its lead out of the members, however it is marked', () => {
    const boss = { name: 'boss', kind: 'subagent_type', subagent_type: 'sisyphus', prompt: 'Steer.' };
    for (const spec of [parse([boss, quick('a')], { leadAgentId: 'boss' }), parse([quick('a'), { ...boss, isLead: true }]), parse([quick('a')], { lead: boss }), parse([boss, quick('a')], { lead: boss })]) {
      expect([spec.lead, spec.leadPrompt, spec.members.map(({ name }) => name)]).toEqual([undefined, 'Steer.', ['a']]);
    }
    expect(parse([boss], { leadAgentId: 'boss' }).members).toHaveLength(1);
    expect(parse([quick('a')], { lead: 'Explorer', concurrent: '2' })).toMatchObject({ lead: 'explorer', concurrent: 2 });
    for (const more of [{ lead: 'wizard' }, { leadAgentId: 'wizard' }, { concurrent: 9 }]) expect(() => parse([quick('a')], more)).toThrow(/wizard|1 to 8/);
  });

  it('has members with distinct addresses, or is refused', () => {
    const word = fc.constantFrom('a', 'A', 'lead', '*', '', 'builder', 'category', 'x'.repeat(50));
    const member = fc.record({ name: word, kind: word, category: word, role: fc.oneof(word, fc.jsonValue({ maxDepth: 1 })) }, { requiredKeys: [] });
    fc.assert(fc.property(fc.oneof(fc.array(member, { maxLength: 4 }), fc.jsonValue()), (members) => {
      let names;
      try {
        names = parseTeamSpec(JSON.stringify({ members }), seats, 'x').members.map(({ name }) => name);
      } catch (error) {
        return error instanceof Problem && error.code === 'usage';
      }
      return new Set([...names, 'lead', '']).size === names.length + 2 && names.every((name) => slug(name) === name);
    }), seeded(1000));
  });
});

it('loads declared teams, the repository first, and names the line of a broken one', () => {
  const team = (name) => JSON.stringify({ members: [quick(name)] });
  const { teams, problems, broken } = loadTeams(folders({
    'home/.omo/teams/old/config.json': JSON.stringify({
      version: 1, name: 'old', createdAt: 1, leadAgentId: 'lead', teamAllowedPaths: ['/x'],
      members: [{ name: 'lead', kind: 'subagent_type', subagent_type: 'atlas' }, { name: 'scout', kind: 'category', category: 'deep', prompt: 'Look.', backendType: 'tmux', isActive: true }],
    }),
    'home/.fanout/teams/web.json': team('home'),
    'home/.fanout/teams/bad.json': team('home'),
    'repo/.fanout/teams/Web.JSON': '\ufeff// ours\r\n{ "Members": [{ "name": "repo", "category": "quick", },], }',
    'repo/.fanout/teams/bad.json': '{\n"members": [\n{ "subagent_type": "oracle" }\n]}',
    'elsewhere.json': team('out'),
  }, { 'repo/.fanout/teams/out.json': 'elsewhere.json' }), seats);
  expect(teams.map(({ name, members }) => [name, ...members.map((member) => member.name)])).toEqual([['old', 'scout'], ['web', 'repo']]);
  expect(Object.fromEntries(broken)).toEqual({ bad: expect.stringMatching(/bad\.json, line 3: member 1/), out: expect.stringMatching(/leads out/) });
  expect(problems).toEqual([...broken.values()]);
});
