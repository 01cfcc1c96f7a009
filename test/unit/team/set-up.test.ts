import fs from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { parseJsonc } from '../../../extension/protocol/jsonc';
import { applySetUp, planSetUp } from '../../../extension/team/set-up';
import { folders } from '../agent/folders';

const repository = (files, links) => folders(Object.fromEntries(Object.entries(files).map(([file, text]) => [`repo/${file}`, text])), links).root;
const manifest = (scripts, more = {}) => ({ 'package.json': JSON.stringify({ scripts, ...more }) });
const read = (root, file) => fs.readFileSync(path.join(root, file), 'utf8');
const [tested, needy] = [manifest({ test: 'vitest' }), manifest({ test: 'vitest' }, { devDependencies: { vitest: '4' } })];

describe('setting up a repository', () => {
  it.each([
    [tested, 'npm test'],
    [{ ...needy, 'package-lock.json': '' }, 'npm test', 'npm ci'],
    [{ ...needy, 'pnpm-lock.yaml': '', 'node_modules/a': '' }, 'pnpm test'],
    [{ ...tested, 'bun.lock': '' }, 'bun run test'],
    [manifest({ test: 'jest --watch', check: 'tsc' }, { packageManager: 'yarn@4.0.0' }), 'yarn run check'],
    [manifest({ test: 'echo "Error: no test specified" && exit 1' }), undefined],
    [{ 'Cargo.toml': '[workspace]', 'go.mod': '' }, 'cargo test --workspace && go test ./...'],
    [{ 'pyproject.toml': '[tool.pytest.ini_options]', 'uv.lock': '' }, 'uv run python -m pytest', 'uv sync --frozen'],
    [{ 'tests/test_a.py': 'import unittest', '.venv/bin/python': '' }, '.venv/bin/python -m unittest discover -s tests'],
    [{ 'tests/test_a.py': 'def test_a(): pass', 'poetry.lock': '' }, 'poetry run python -m pytest'],
    [{ 'pom.xml': '', mvnw: '' }, './mvnw -B test'],
    [{ 'build.gradle.kts': '' }, 'gradle test'],
    [{ Makefile: 'test := 1\r\n.PHONY: test\r\nall check: a\r\n' }, 'make check'],
  ])('finds the commands of %j', (files, verify, setup = undefined) => {
    const plan = planSetUp(repository(files));
    expect([plan.verify, plan.setup]).toEqual([verify, setup]);
    expect(parseJsonc(plan.files[0].text, 'config', 'settings').value).toEqual({ verify, setup });
  });

  it("keeps the user's bytes, and has nothing to do a second time", () => {
    const root = repository({ ...needy, 'yarn.lock': '', 'agents.md': '\ufeff# Ours\r\nBe kind.', '.fanout/config.json': '\ufeff{ // ours\r\n\t"Fanout.Verify": "make", // slow\r\n}' });
    const plan = planSetUp(root);
    applySetUp(root, plan);
    expect(plan.verify).toBe('make');
    expect(read(root, '.fanout/config.json')).toBe('\ufeff{ // ours\r\n\t"setup": "yarn install --frozen-lockfile",\r\n\t"Fanout.Verify": "make", // slow\r\n}');
    expect(read(root, 'agents.md')).toMatch(/^\ufeff# Ours\r\nBe kind\.\r\n\r\n<!-- fanout:begin -->\r\n(.*\r\n)+$/);
    fs.writeFileSync(path.join(root, 'agents.md'), read(root, 'agents.md').replace('## Working', 'Mine.\r\n## Working'));
    expect(planSetUp(root).files).toEqual([]);
  });

  it('only inserts into a config, however it is laid out', () => {
    const root = repository({ ...tested, '.fanout/config.json': '' });
    const gap = fc.array(fc.constantFrom(' ', '\n', '\r\n', '\t', '// "a" {\n', '/* , \n */'), { maxLength: 3 }).map((parts) => parts.join(''));
    fc.assert(fc.property(gap, gap, gap, fc.constantFrom('', '"review": true', '"review": true,'), (a, b, c, entry) => {
      const before = `${a}{${b}${entry}${c}}`;
      fs.writeFileSync(path.join(root, '.fanout/config.json'), before);
      const { text } = planSetUp(root).files[0];
      expect(parseJsonc(text, 'config', 'settings').value).toEqual({ verify: 'npm test', ...(entry && { review: true }) });
      expect(text.replace(/"verify": "npm test",?/, '').replace(/\s/g, '')).toBe(before.replace(/\s/g, ''));
    }), { seed: 1, numRuns: 200 });
  });

  it.each([
    [{ 'AGENTS.md': 'a\n<!-- fanout:begin -->\n' }, /line 2: .*damaged/],
    [{ 'AGENTS.md': '<!-- fanout:end -->\n<!-- fanout:begin -->' }, /line 1: .*damaged/],
    [{ 'AGENTS.md': Buffer.from('café', 'latin1') }, /not UTF-8/],
    [{ '.fanout/config.json': '{\n"a" 1}' }, /line 2: this is not valid JSON/],
  ])('refuses %j', (files, reason) => expect(() => planSetUp(repository(files))).toThrow(reason));

  it('writes nothing once a file has changed', () => {
    const root = repository({ 'AGENTS.md': 'a' });
    const plan = planSetUp(root);
    fs.writeFileSync(path.join(root, 'AGENTS.md'), 'b');
    expect(() => applySetUp(root, plan)).toThrow(/has changed/);
    expect([fs.readdirSync(root), read(root, 'AGENTS.md')]).toEqual([['AGENTS.md'], 'b']);
  });

  it('writes through no link, and names the file that AGENTS.md links to', () => {
    expect(() => planSetUp(repository({}, { 'repo/.fanout': 'home' }))).toThrow(/is a link/);
    expect(() => planSetUp(repository({}, { 'repo/AGENTS.md': 'home/new.md' }))).toThrow(/is a link/);
    expect(planSetUp(repository({ 'CLAUDE.md': 'a' }, { 'repo/AGENTS.md': 'repo/CLAUDE.md' })).files[1].path).toBe('CLAUDE.md');
  });
});
