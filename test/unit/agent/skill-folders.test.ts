import { describe, expect, it } from 'vitest';
import { Seats } from '../../../extension/agent/seats';
import { Skills, skillTool } from '../../../extension/agent/skills';
import { RESULT_LIMIT } from '../../../extension/tools/tool';
import { folders } from './folders';

const seat = (...skills) => ({ ...new Seats().get('builder'), skills });
const skill = (body, description = 'Ships.') => `---\ndescription: ${description}\nlicense: MIT\n---\n${body}\n`;

describe('skills', () => {
  it('of our own load, with short descriptions', async () => {
    const skills = await Skills.load(folders());
    const granted = skills.grantedTo(seat('*'));
    expect([skills.problems, granted.map(({ name }) => name)]).toEqual([[], ['diagnosing-a-bug', 'reviewing', 'splitting-work', 'test-first']]);
    expect(granted.filter(({ description }) => description.length > 60)).toEqual([]);
    expect(skillTool(skills, seat())).toBeUndefined();
  });

  it("of the repository replace the user's, and a broken one spoils no other", async () => {
    const skills = await Skills.load(folders({
      'home/.claude/skills/ship/SKILL.md': skill('Home.'),
      'repo/.github/skills/x/skill.md': `\ufeff---\r\nName: Ship\r\ndescription: >\r\n  Two\r\n  lines\r\n---\r\nRepo.`,
      'repo/.agents/skills/bad/SKILL.md': '---\nname: bad\ndescription: "open\n---\nx',
      'repo/.agents/skills/manual/SKILL.md': '---\ndescription: x\ndisable-model-invocation: true\n---\nx',
      'repo/.agents/skills/notes.txt': '',
    }));
    expect([skills.read('ship'), skills.grantedTo(seat('sh*', 'bad', 'manual'))]).toEqual(['Repo.', [{ name: 'ship', description: 'Two lines' }]]);
    expect(skills.problems).toEqual([expect.stringMatching(/bad.SKILL\.md, line 3: /)]);
  });

  it('give their own files and no others, to a seat that is granted them', async () => {
    const at = 'repo/.fanout/skills/ship';
    const skills = await Skills.load(folders(
      { [`${at}/SKILL.md`]: skill('Ship it.'), [`${at}/more/steps.md`]: 'Steps.', [`${at}/.env`]: 'x', 'repo/secret': 'x', 'out/SKILL.md': skill('x') },
      { [`${at}/link`]: 'repo/secret', 'repo/.fanout/skills/out': 'out' },
    ));
    const tool = skillTool(skills, seat('ship', 'out'));
    expect(await tool.run({ name: 'Ship' })).toMatch(/^Ship it\.\n.*more\/steps\.md$/s);
    expect(await tool.run({ name: 'ship', file: './more\\steps.md' })).toBe('Steps.');
    for (const file of ['../../../secret', '.env', 'link', '/more/steps.md', 'none']) await expect(tool.run({ name: 'ship', file })).rejects.toThrow(/has no file|leads out/);
    for (const name of ['reviewing', 'out']) await expect(tool.run({ name })).rejects.toThrow(/You can load: ship\./);
  });

  it('are listed within a bound, and paged without loss', async () => {
    const body = '語😀'.repeat(6000);
    const many = Object.fromEntries(Array.from({ length: 150 }, (_, n) => [`home/.agents/skills/s${n}/SKILL.md`, skill(n ? 'x' : body, 'long '.repeat(100))]));
    const tool = skillTool(await Skills.load(folders(many)), seat('*'));
    expect(tool.description.length).toBeLessThan(2500);
    const [first, second] = [await tool.run({ name: 's0' }), await tool.run({ name: 's0', page: 2 })];
    expect(Buffer.byteLength(first)).toBeLessThan(RESULT_LIMIT);
    expect(first.replace(/\n\[Page 1 of 2.*/, '') + second).toBe(body);
  });
});
