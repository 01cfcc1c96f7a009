import fs from 'node:fs';
import path from 'node:path';
import { expect, it } from 'vitest';
import { COMMANDS } from '../../../extension/cli/arguments';
import { Settings } from '../../../extension/protocol/settings';

it('the manual lists every setting with its default', () => {
  const rows = [...fs.readFileSync('docs/reference.md', 'utf8').matchAll(/^\| `([\w.]+)` \| `(.+?)` \| (?:yes|no|lower) \|/gm)];
  expect(Object.fromEntries(rows.map(([, name, value]) => [name, JSON.parse(value)]))).toEqual(Settings.parse({}));
});

it('the help lists every command and option, and no others', () => {
  const help = fs.readFileSync('media/help.md', 'utf8');
  const commands = [...help.matchAll(/^ {2}fanout (\w+)(?: \| (\w+))?/gm)].flatMap(([, ...names]) => names.filter(Boolean));
  expect([...commands, 'help', 'version'].sort()).toEqual(Object.keys(COMMANDS).sort());
  const options = ['--parts', '--read-only', ...Object.values(COMMANDS).flatMap((command) => command.options)];
  expect(new Set(help.match(/--[a-z-]+/g))).toEqual(new Set(options));
});

it('every link in the manual leads to a file, and to a heading in it', () => {
  const anchorsOf = (file) => fs.readFileSync(file, 'utf8').match(/^#+ .*/gm).map((line) => line.replace(/^#+ |[^\w -]/g, '').toLowerCase().replaceAll(' ', '-'));
  const broken = ['README.md', ...fs.readdirSync('docs').map((name) => `docs/${name}`)].flatMap((page) =>
    [...fs.readFileSync(page, 'utf8').matchAll(/\]\((?!https:)([^)#]*)#?([^)]*)\)/g)].flatMap(([link, file, anchor]) => {
      const target = file ? path.join(path.dirname(page), file) : page;
      return fs.existsSync(target) && (!anchor || anchorsOf(target).includes(anchor)) ? [] : `${page}: ${link}`;
    }));
  expect(broken).toEqual([]);
});
