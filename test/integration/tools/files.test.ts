import { execFileSync } from 'node:child_process';
import { chmodSync, existsSync, lstatSync, readdirSync, readFileSync, statSync, symlinkSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { writeAtomically } from '../../../extension/tools/atomic';
import { RESULT_LIMIT } from '../../../extension/tools/tool';
import { put, workbench } from './workbench';

describe('paths', () => {
  test('nothing outside the tree is read or written, by any route', async () => {
    const { base, root, call } = workbench();
    put(base, { 'elsewhere/secret': 'secret' });
    symlinkSync(join(base, 'elsewhere'), join(root, 'folder'));
    symlinkSync(join(base, 'elsewhere/new'), join(root, 'dangling'));
    for (const path of ['../../elsewhere/secret', join(base, 'elsewhere/secret'), 'folder/secret', 'folder/deep/new', 'dangling', `${root}-other/a`]) {
      await expect(call('read_file', { path })).rejects.toThrow('outside your working tree');
      await expect(call('write_file', { path, content: '' })).rejects.toThrow('outside your working tree');
      await expect(call('grep', { path, pattern: '.' })).rejects.toThrow('outside your working tree');
    }
    expect(readdirSync(join(base, 'elsewhere'))).toEqual(['secret']);
  });

  test("a path into the user's checkout means the child's own copy", async () => {
    const { checkout, call, read, told } = workbench();
    await call('write_file', { path: join(checkout, 'a.txt'), content: 'mine' });
    expect([read('a.txt'), readFileSync(join(checkout, 'a.txt'), 'utf8')]).toEqual(['mine', 'one\n']);
    expect(told).toEqual(['prepare a.txt', 'change a.txt']);
  });

  test('.git cannot be written under any name', async () => {
    const { root, call } = workbench({ lead: true });
    symlinkSync('.git/hooks', join(root, 'hooks'));
    for (const path of ['.git/config', 'sub/.git', '.GIT/x', 'GIT~1/x', '.git. /x', '.git::$INDEX_ALLOCATION/x', '.g\u200cit/x', 'a\\.git\\x', 'hooks/pre-commit']) {
      await expect(call('write_file', { path, content: '' })).rejects.toThrow('belongs to git');
    }
    await expect(call('write_file', { path: '.github/.gitkeep', content: '' })).resolves.toContain('Created');
  });

  test('the temp folder can be read, also as /tmp, but not written or left through a link', async () => {
    const { temp, base, call } = workbench();
    put(temp, { 'out.log': 'hello' });
    put(base, { secret: 'secret' });
    symlinkSync(join(base, 'secret'), join(temp, 'fanout-link'));
    expect(await call('read_file', { path: '/tmp/out.log' })).toBe('1\thello');
    expect(await call('grep', { path: join(temp, 'out.log'), pattern: 'hel' })).toContain(':1:hello');
    await expect(call('write_file', { path: join(temp, 'x'), content: '' })).rejects.toThrow('outside');
    await expect(call('read_file', { path: '/tmp/fanout-link' })).rejects.toThrow('outside');
  });

  test('a file that is copied in lazily is there when it is read', async () => {
    const { place, root, call } = workbench();
    place.prepare = async (path) => put(root, path === '.env' ? { '.env': 'A=1' } : {});
    symlinkSync('.env', join(root, 'link'));
    expect(await call('read_file', { path: 'link' })).toBe('1\tA=1');
  });

  test('folders, pipes, loops and missing files each get their own error', async () => {
    const { root, call } = workbench();
    execFileSync('mkfifo', [join(root, 'pipe')]);
    symlinkSync('loop', join(root, 'loop'));
    for (const [path, message] of [['.', 'is a folder'], ['pipe', 'not a regular file'], ['loop', 'loop of'], ['a.txt/b', 'needs a folder']]) {
      await expect(call('read_file', { path })).rejects.toThrow(message);
      await expect(call('write_file', { path, content: '' })).rejects.toThrow(message);
    }
    await expect(call('read_file', { path: 'none' })).rejects.toThrow('does not exist');
  });
});

describe('read_file', () => {
  test('following its advice pages through a long file within the bound', async () => {
    const { root, call } = workbench();
    const lines = Array.from({ length: 3000 }, (_, index) => `línea ${index} ${'é'.repeat(10)}`);
    put(root, { long: lines.join('\r\n') });
    const seen: string[] = [];
    for (let offset = 1; offset; ) {
      const page = await call('read_file', { path: 'long', offset });
      expect(Buffer.byteLength(page)).toBeLessThanOrEqual(RESULT_LIMIT);
      seen.push(...page.split('\n').filter((line) => !line.startsWith('[')));
      offset = Number(/Go on with offset (\d+)/.exec(page)?.[1]);
    }
    expect(seen).toEqual(lines.map((line, index) => `${index + 1}\t${line}`));
    expect(await call('read_file', { path: 'long', offset: 2, limit: 1 })).toBe(`2\t${lines[1]}\n[Lines 2-2 of 3000. Go on with offset 3.]`);
    await expect(call('read_file', { path: 'long', offset: 3001 })).rejects.toThrow('3000');
  });

  test('says so when a file is empty, binary, too wide or too large', async () => {
    const { root, call } = workbench();
    put(root, { empty: '', binary: Buffer.from([1, 0, 2]), wide: 'x'.repeat(50_000), huge: '' });
    truncateSync(join(root, 'huge'), 20_000_000);
    expect(await call('read_file', { path: 'empty' })).toContain('is empty');
    expect(await call('read_file', { path: 'binary' })).toContain('binary file of 3 bytes');
    expect(await call('read_file', { path: 'wide' })).toMatch(/^1\tx{2000}\[… 48000 characters cut]$/);
    await expect(call('read_file', { path: 'huge' })).rejects.toThrow('10 MB');
  });
});

describe('writing', () => {
  test('an overwritten file keeps its mode, line ends, byte order mark and the links to it', async () => {
    const { root, call, read } = workbench();
    put(root, { script: '\ufeffa\r\nb\r\n' });
    chmodSync(join(root, 'script'), 0o770);
    symlinkSync('script', join(root, 'link'));
    await call('write_file', { path: 'link', content: 'c\nd\n' });
    expect(read('script')).toBe('\ufeffc\r\nd\r\n');
    expect(statSync(join(root, 'script')).mode & 0o777).toBe(0o770);
    expect(lstatSync(join(root, 'link')).isSymbolicLink()).toBe(true);
  });

  test('a failed write leaves no temp file', async () => {
    const { temp } = workbench();
    put(temp, { 'folder/a': '' });
    await expect(writeAtomically(join(temp, 'folder'), Buffer.from('x'))).rejects.toThrow();
    expect(readdirSync(temp)).toEqual(['folder']);
  });

  test('nothing is written when the host refuses the change', async () => {
    const { root, call, context } = workbench();
    context.change = () => Promise.reject(new Error('refused'));
    await expect(call('write_file', { path: 'new/a', content: '' })).rejects.toThrow('refused');
    expect(existsSync(join(root, 'new'))).toBe(false);
  });

  test.each([
    ['UTF-8 with a mark', (text: string) => Buffer.from(`\ufeff${text}`)],
    ['Latin-1', (text: string) => Buffer.from(text, 'latin1')],
    ['UTF-16 LE', (text: string) => Buffer.from(`\ufeff${text}`, 'utf16le')],
    ['UTF-16 BE', (text: string) => Buffer.from(`\ufeff${text}`, 'utf16le').swap16()],
  ])('an edit to %s changes no other byte', async (_, encode) => {
    const { root, call, told } = workbench();
    put(root, { file: encode('café\r\nold\nñ\r') });
    await call('edit_file', { path: 'file', old: 'old', new: 'né' });
    expect(readFileSync(join(root, 'file'))).toEqual(encode('café\r\nné\nñ\r'));
    expect(told).toEqual(['prepare file', 'change file', 'begin']);
  });

  test('an edit that cannot be made says why and has not begun', async () => {
    const { root, call, told } = workbench();
    put(root, { latin: Buffer.from('é a\na\nconst total\n', 'latin1'), binary: 'a\0' });
    await expect(call('edit_file', { path: 'latin', old: 'total', new: '漢' })).rejects.toThrow('not UTF-8');
    await expect(call('edit_file', { path: 'latin', old: 'a\n', new: 'b' })).rejects.toThrow('matches 2 times in latin, at lines 1, 2');
    await expect(call('edit_file', { path: 'latin', old: 'const totals', new: 'b' })).rejects.toThrow('line 3:\nconst total');
    await expect(call('edit_file', { path: 'binary', old: 'a', new: 'b' })).rejects.toThrow('binary');
    expect(told).not.toContain('begin');
  });

  test('an unsaved document is read and edited in place of the disk, unless the user types meanwhile', async () => {
    const { root, call, context, read } = workbench({ lead: true });
    let text = 'typed\n';
    let typing = false;
    context.buffers = {
      unsaved: async () => new Map([[join(root, 'a.txt'), Buffer.from(text)]]),
      replace: async (_, expected, next) => !typing && Buffer.from(text).equals(expected) && Boolean((text = Buffer.from(next).toString())),
      editedSince: () => [],
    };
    expect(await call('read_file', { path: 'a.txt' })).toBe('1\ttyped');
    await call('edit_file', { path: 'a.txt', old: 'typed', new: 'edited' });
    typing = true;
    await expect(call('write_file', { path: 'a.txt', content: 'x' })).rejects.toThrow('just typed');
    expect([text, read('a.txt')]).toEqual(['edited\n', 'one\n']);
  });
});
