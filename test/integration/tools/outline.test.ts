import { execFileSync } from 'node:child_process';
import { cpSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import languages from '../../../extension/tools/outline/languages.json';
import { RESULT_LIMIT } from '../../../extension/tools/tool';
import { put, workbench } from './workbench';

function outline(path: string, content: string) {
  const { root, call } = workbench({ lead: true });
  put(root, { [path]: content });
  return call('outline', { path }) as Promise<string>;
}

test.each<[string, string, string[]]>([
  [
    'a.ts',
    '\ufeff// 😀\r\n@sealed\r\nexport class A<T> extends B {\r\n  size = 1;\r\n  run(\r\n    a: T,\r\n  ): void {\r\n    const local = 1;\r\n  }\r\n}\r\nexport const f = async (x: number) => x;\r\ninterface I { m(): void }\r\ntype U = 1 | 2;',
    ['3-10 export class A<T> extends B', '  4 size', '  5-9 run( a: T, ): void', '11 export const f = async (x: number)', '12 interface I', '  12 m(): void', '13 type U'],
  ],
  ['a.tsx', 'export default function App() {\n  const onClick = () => {};\n  return <a onClick={onClick} />;\n}', ['1-4 export default function App()', '  2 const onClick = ()']],
  ['a.cjs', 'exports.run = function (a) {};\nconst table = { get: () => 1, n: 2 };', ['1 exports.run = function (a)', '2 const table', '  2 get: ()']],
  ['a.py', 'LIMIT = 3\nclass A(B):\n    @property\n    async def f(self) -> int:\n        x = 1\n', ['1 LIMIT', '2-5 class A(B)', '  4-5 async def f(self) -> int']],
  ['a.go', 'package a\ntype S struct {\n\tn int\n}\nfunc (s *S) Run() error {\n\tvar x = 1\n}\nconst N = 1\n', ['2-4 type S struct', '5-7 func (s *S) Run() error', '8 const N']],
  ['a.rs', '#[derive(Debug)]\npub struct S;\nimpl T for S {\n    fn run(&self) {}\n}', ['2 pub struct S', '3-5 impl T for S', '  4 fn run(&self)']],
  ['A.java', 'class A {\n  private int n = 1;\n  @Override\n  public void run() {\n    int x = 1;\n  }\n}', ['1-7 class A', '  2 private int n', '  4-6 public void run()']],
  ['a.php', '<?php\nclass A {\n  public function run() {}\n}', ['2-4 class A', '  3 public function run()']],
])('outlines %s', async (path, source, lines) => {
  expect((await outline(path, source)).split('\n')).toEqual(lines);
});

test('says when a file has no symbols, does not parse or is in another language', async () => {
  expect(await outline('a.ts', '')).toBe('a.ts declares no symbols.');
  expect(await outline('a.ts', 'function ok() {}\nclass {{')).toMatch(/^1 function ok\(\).*did not parse/s);
  await expect(outline('a.zig', '')).rejects.toThrow('TypeScript, TSX, JavaScript, Python, Go, Rust, Java, PHP');
});

test('a long outline keeps every outer symbol', async () => {
  const methods = Array.from({ length: 50 }, (_, n) => `  method${n}() {}`).join('\n');
  const text = await outline('a.ts', Array.from({ length: 100 }, (_, n) => `class C${n} {\n${methods}\n}`).join('\n'));
  expect(text.length).toBeLessThan(RESULT_LIMIT);
  expect(text.match(/class C/g)).toHaveLength(100);
  expect(text).toContain('[5000 nested symbols are left out.]');
});

test('the built bundle loads every grammar at once, far from any node_modules', () => {
  const { temp } = workbench({ lead: true });
  for (const folder of ['chunks', 'grammars']) cpSync(join(import.meta.dirname, '../../../dist', folder), join(temp, folder), { recursive: true });
  const chunk = readdirSync(join(temp, 'chunks')).find((name) => /^symbols-\w+\.js$/.test(name));
  put(temp, {
    'load.cjs': `const { symbolsIn } = require('./chunks/${chunk}');
      Promise.all(process.argv.slice(2).map((grammar) => symbolsIn('class A {}', grammar))).then(([first]) => console.log(first.symbols[0].heading));`,
  });
  expect(execFileSync(process.execPath, ['load.cjs', ...languages.map(({ grammar }) => grammar)], { cwd: temp, encoding: 'utf8' })).toBe('class A\n');
});
