import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { overlay } from '../../../extension/git/overlay';
import { Repository } from '../../../extension/git/repository';
import { diff } from '../../../extension/git/trees';
import { compare } from '../../../extension/remote/compare';
import { Depot } from '../../../extension/remote/depot';
import { packMissing, unpack } from '../../../extension/remote/packs';
import { encodeResult, validateResult, writeChanges } from '../../../extension/remote/results';
import { isDotenv } from '../../../extension/team/secrets';
import { newProject } from '../../support/team';

async function open(files, options?) {
  const project = newProject(files, options);
  const { shadow, snapshots } = await Repository.open(project.root, project.home);
  const snapshot = async () => (await snapshots.take()).tree;
  const editsOf = (entries) => entries.map(({ path, body, mode = '100644' }) => ({ raw: path, after: body === undefined ? undefined : { mode, id: shadow.store('blob', Buffer.from(body)) } }));
  return { project, shadow, snapshot, editsOf, tree: await snapshot() };
}

describe("a worker's result", () => {
  const encode = (entries) => Buffer.from(
    `${JSON.stringify(entries.map(({ path, body, mode = '100644' }) => ({ path, file: body === undefined ? undefined : { mode, bytes: body.length } })))}\n${entries.map(({ body = '' }) => body).join('')}`);

  /** Offers these entries with the tree that they do make, and gives the reason for refusing them. */
  async function offer(entries, bytes = encode(entries)) {
    const { project, shadow, editsOf, snapshot } = await open({ 'a.txt': 'a', '.gitignore': '*.log\nlib/node_modules\n', 'kept.log': 'mine' });
    fs.mkdirSync(project.beside('outside'));
    fs.symlinkSync(project.beside('outside'), project.path('link'));
    const [tree, before] = [await snapshot(), project.files()];
    const claimed = await overlay(shadow, tree, editsOf(entries)).catch(() => tree);
    const refusal = await validateResult(shadow, bytes, tree, claimed, ['lib/node_modules', '.env']).then((changes) => writeChanges(shadow, project.root, changes)).catch((error) => error.message);
    expect([project.files(), fs.readdirSync(project.beside('outside'))]).toEqual([before, []]);
    return refusal;
  }
  const good = { path: 'a.txt', body: 'changed' };

  it.each([
    '.git', '.git/config', 'sub/.GiT/config', '.git./config', '.git /config', 'GIT~1/config', '.git::$INDEX_ALLOCATION/x', 'a\\.git\\config', Buffer.from('.g\u200cit/config').toString('latin1'),
    '../x', 'a/../../x', '..\\x', './x', '/x', 'a//x', 'x/', '', 'a\0b', '\u012egit/config',
  ])('is refused whole when it names %j', async (path) => {
    expect(await offer([good, { path, body: 'x' }])).toContain('it names the path');
  });

  it.each([
    ['a gitlink', [{ path: 'sub', body: '', mode: '160000' }], 'other than files and links'],
    ['a file in a supplied folder', [{ path: 'LIB/node_modules/x.js', body: 'x' }], 'which git ignores'],
    ['a link in place of the folder above one', [{ path: 'lib', body: '/', mode: '120000' }], 'which git ignores'],
    ['a supplied file', [{ path: '.env', body: 'x' }], 'which git ignores'],
    ['an ignored file that is there', [{ path: 'kept.log', body: 'x' }], 'in the way of "kept.log"'],
    ['a .gitmodules that is a link', [{ path: '.gitmodules', body: 'x', mode: '120000' }], 'gitmodulesSymlink'],
    ['a .gitmodules that names an option', [{ path: '.gitmodules', body: '[submodule "a"]\npath = a\nurl = --upload-pack=x\n' }], 'gitmodulesUrl'],
  ])('is refused whole when it holds %s', async (_, entries, why) => {
    expect(await offer([good, ...entries])).toContain(why);
  });

  it('is refused when its sizes or its tree are not what it says', async () => {
    expect(await offer([good], encode([good]).subarray(0, -1))).toContain('not the size');
    expect(await offer([good], encode([{ ...good, body: 'another' }]))).toContain('do not make the tree');
    expect(await offer([good], Buffer.alloc(64_000_001))).toContain('more than 64.0 MB');
  });

  it("is accepted only if git's strict checks pass", async () => {
    const { shadow, editsOf, tree } = await open({ 'a/b': 'x' });
    const path = fc.array(fc.constantFrom('a', 'b', 'a.b', 'a-', '.', '..', '...', ' ', '', '.git', '.gitmodules', 'gitmod~1', 'a\\.gitmodules'), { minLength: 1, maxLength: 2 }).map((parts) => parts.join('/'));
    const entry = fc.record({ path, body: fc.constantFrom('', 'x', undefined), mode: fc.constantFrom('100644', '100755', '120000') });
    const accepted = [];
    await fc.assert(fc.asyncProperty(fc.array(entry, { maxLength: 3 }), async (entries) => {
      const claimed = await overlay(shadow, tree, editsOf(entries)).catch(() => tree);
      await validateResult(shadow, encode(entries), tree, claimed, []).then(() => accepted.push(claimed), () => undefined);
    }), { numRuns: 200 });
    const input = await shadow.git.run(['pack-objects', '--quiet', '--revs', '--stdout'], { input: `${accepted.join('\n')}\n` });
    expect(new Set(accepted).size).toBeGreaterThan(5);
    expect(await shadow.git.text(['index-pack', '--stdin', '--strict'], { input })).toMatch(/^pack/);
  });

  it('is never written through a link', async () => {
    const { project, shadow, editsOf, tree } = await open({ '.gitignore': 'link\n' });
    fs.mkdirSync(project.beside('outside'));
    fs.symlinkSync(project.beside('outside'), project.path('link'));
    const entries = [{ path: 'link/x', body: 'x' }];
    const changes = await validateResult(shadow, encode(entries), tree, await overlay(shadow, tree, editsOf(entries)), []);
    await expect(writeChanges(shadow, project.root, changes)).rejects.toThrow('in the way of "link/x"');
    expect(fs.readdirSync(project.beside('outside'))).toEqual([]);
  });

  it('makes the same tree at home, for few files or many', async () => {
    const files = { 'gone': 'x', 'folder/file': 'x', 'kept': 'x' };
    const [worker, home] = [await open(files), await open(files)];
    for (const count of [1, 50]) {
      const before = await worker.snapshot();
      for (const path of ['gone', 'folder']) fs.rmSync(worker.project.path(path), { recursive: true, force: true });
      worker.project.write({ folder: 'now a file', ...Object.fromEntries(Array.from({ length: count }, (_, index) => [`new/é\n${index}`, randomBytes(2000)])) });
      const after = await worker.snapshot();
      await writeChanges(home.shadow, home.project.root, await validateResult(home.shadow, await encodeResult(worker.shadow, worker.project.root, before, after), before, after, []));
      expect(await home.snapshot()).toBe(after);
    }
  });
});

describe('objects for a worker', () => {
  it.each(['sha1', 'sha256'])('are those that it lacks, in a %s repository', async (format) => {
    const { project, shadow, snapshot, tree: base } = await open({ 'a/one': '1', 'b/two': '2' }, { init: [`--object-format=${format}`] });
    const depot = await Depot.open(project.home, project.beside('depot'), { id: '', format, excludes: '' });
    const send = async (tree, has) => {
      const pack = await packMissing(shadow, [base, tree], has, isDotenv);
      await unpack(depot.shadow, pack);
      await depot.shadow.git.run(['rev-list', '--objects', '--quiet', tree]);
      return pack.readUInt32BE(8);
    };
    const edited = async (files) => (project.write(files), snapshot());
    const [small, large] = [await edited({ 'a/one': 'x'.repeat(5000) }), await edited({ 'b/large': randomBytes(100_000) })];
    const unknown = 'f'.repeat(base.length);
    expect([await send(base, []), await send(small, [base]), await send(large, [unknown, small, base])]).toEqual([5, 3, 3]);
    await expect(packMissing(shadow, [base, large], [], isDotenv, 50_000)).rejects.toThrow('the files to send are over');
    await expect(packMissing(shadow, [base, large], [base], isDotenv, 50_000)).rejects.toThrow('the files to send are over');
  });

  it('are refused when they leave a tree incomplete', async () => {
    const { project, shadow, snapshot, tree: base } = await open({ one: '1' });
    const depot = await Depot.open(project.home, project.beside('depot'), { id: '', format: 'sha1', excludes: '' });
    project.write({ two: '2' });
    await expect(unpack(depot.shadow, await packMissing(shadow, [base, await snapshot()], [base], isDotenv))).rejects.toThrow('unpack-objects failed');
  });
});

it('compares trees as git does', async () => {
  const { shadow, editsOf } = await open({});
  const path = fc.array(fc.constantFrom('a', 'b', 'a.b'), { minLength: 1, maxLength: 3 }).map((parts) => parts.join('/'));
  const entries = fc.array(fc.record({ path, body: fc.constantFrom('1', '2'), mode: fc.constantFrom('100644', '100755', '120000') }), { maxLength: 8 });
  const plain = (changes) => changes.map(({ raw, before, after, file }) => JSON.stringify([raw, before, after, file.change])).sort();
  await fc.assert(fc.asyncProperty(entries, entries, async (...sides) => {
    const [before, after] = await Promise.all(sides.map((side) => overlay(shadow, undefined, editsOf(side))));
    expect(plain((await compare(shadow, before, after)).changes)).toEqual(plain(await diff(shadow, before, after)));
  }), { numRuns: 60 });
});
