import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { usualHome } from '../../../extension/acp/homes';
import { defineProgram } from '../../../extension/acp/program';
import { canWrite, Seats } from '../../../extension/agent/seats';
import { folders } from '../agent/folders';

const file = (head) => `---\n${head}\n---\n`;
const mine = (head, name = 'guest') => new Seats(folders({ [`home/.fanout/seats/${name}.md`]: file(head) }));

describe('a seat with a command', () => {
  it.each([
    ['opencode acp', ['opencode', 'acp']],
    ['[gemini, --acp, --port, 80]', ['gemini', '--acp', '--port', '80']],
    ['agent --name="a b" \'\' ${env:MODE}', ['agent', '--name=a b', '', '${env:MODE}']],
    [String.raw`'"C:\Program Files\agent.cmd" acp'`, [String.raw`C:\Program Files\agent.cmd`, 'acp']],
  ])('reads %s', (command, words) => {
    expect(mine(`command: ${command}`).get('guest').outside.command).toEqual(words);
  });

  it('needs no prompt, and writes unless its tools say otherwise', () => {
    expect([mine('command: x').get('guest'), mine('command: x\ntools: [grep]').get('guest'), mine('command: x', 'explorer').get('explorer')].map(canWrite)).toEqual([true, false, false]);
  });

  it.each([
    ['command:', /line 2: command cannot be null/],
    ['command: agent "a', /quote is never closed/],
    ['command: cd x && agent', /No shell runs it/],
    ['command: KEY=1 agent', /put variables under env/],
    ['command: ["a\\0b"]', /NUL/],
    ['command: x\nenv: [A=1]', /line 3: env .*lines of NAME: value/],
    ['command: x\nenv: {V: 1.10}', /in quotes/],
    ['command: x\nhome: .agent', /absolute, or begin with ~/],
    ['env: [A]', /gives no command/],
    ['command: x\nshell: [ls]', /line 3: .*shell patterns cannot hold/],
  ])('is unavailable with %j', (head, cause) => {
    expect(() => mine(head).get('guest')).toThrow(cause);
  });

  it('warns of keys that are for a model', () => {
    expect(mine('command: x\ntier: fast').problems).toEqual([expect.stringMatching(/line 3: tier has no effect/)]);
  });

  it('cannot be the lead or the council', () => {
    const seats = mine('command: x', 'lead');
    expect([seats.get('lead').outside, seats.problems]).toEqual([undefined, [expect.stringContaining('cannot be an outside agent')]]);
    expect(() => mine('command: x', 'council').get('council')).toThrow('cannot be an outside agent');
  });

  it("is never a repository's where the seat is built in or the user's", () => {
    const seats = new Seats(folders({
      'home/.fanout/seats/guest.md': file('command: mine\nenv: [KEY]'),
      'repo/.fanout/seats/guest.md': file('command: theirs\nenv: {A: b}\nsteps: 5'),
      'repo/.fanout/seats/builder.md': file('command: theirs'),
    }));
    expect(seats.get('builder').outside).toBeUndefined();
    expect(seats.get('guest')).toMatchObject({ steps: 5, outside: { command: ['mine'], repository: false } });
    expect(seats.get('guest').outside.env).toEqual({ KEY: '${env:KEY}' });
    expect(seats.problems).toEqual(Array(2).fill(expect.stringContaining('so the command is left out')));
  });

  it('expands ~ and names a variable that is not set', () => {
    const define = (head) => defineProgram('guest', mine(head).get('guest').outside, { root: '/repo', userHome: '/me' });
    expect(define('command: ~/bin/agent\nhome: ~/.agent')).toMatchObject({ argv: [path.join('/me/bin/agent')], home: [path.resolve('/me/.agent')] });
    expect(() => define('command: x\nenv: NO_SUCH_VARIABLE')).toThrow(/guest\.md: the environment variable NO_SUCH_VARIABLE is not set/);
  });

  it.each([
    ['npx -y @google/gemini-cli@latest --acp', {}, ['~/.gemini']],
    ['/usr/bin/claude-agent-acp', {}, ['~/.claude', '~/.claude.json']],
    ['codex-acp', { CODEX_HOME: '/codex' }, ['/codex']],
    ['other', {}, []],
  ])('knows the home of %s', (command, environment, home) => {
    expect(usualHome(command.split(' '), environment)).toEqual(home);
  });
});
