import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { rgPath } from '@vscode/ripgrep';
import { onTestFinished } from 'vitest';
import type { Answer, Ask } from '../../../extension/protocol/questions';
import { builtinTools } from '../../../extension/tools/builtin';
import type { Place } from '../../../extension/tools/place';
import { findSandbox } from '../../../extension/tools/sandbox';
import { Shell, type CommandRequest } from '../../../extension/tools/shell';
import type { ToolContext } from '../../../extension/tools/tool';

/** With FANOUT_REQUIRE_SANDBOX=1 the sandbox's tests run regardless, and fail if there is none. */
export const testSandbox = process.env.FANOUT_REQUIRE_SANDBOX === '1' || (await findSandbox()) !== undefined;

export function put(folder: string, files: Record<string, string | Buffer>): void {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
}

export const git = (cwd: string, ...args: string[]): string =>
  execFileSync('git', ['-c', 'user.name=Test', '-c', 'user.email=test@example.invalid', ...args], {
    cwd,
    encoding: 'utf8',
    stdio: 'pipe',
    env: { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_NOSYSTEM: '1' },
  });

/** A child's worktree of a repository that borrows the checkout's objects, or with `lead` the checkout itself, with tools and a shell. */
export function workbench({ sandbox = 'off', lead = false }: { sandbox?: 'auto' | 'off'; lead?: boolean } = {}) {
  const base = realpathSync(mkdtempSync(join(tmpdir(), 'fanout-tools-')));
  const [checkout, home] = [join(base, 'checkout'), join(base, 'state home')];
  const [shadow, temp, cache] = [join(home, 'shadow'), join(home, 'temp'), join(home, 'cache')];
  const root = lead ? checkout : join(home, 'tree');
  put(checkout, { 'a.txt': 'one\n', '.gitignore': 'ignored/\n*.log\n' });
  for (const folder of [temp, cache]) mkdirSync(folder, { recursive: true });
  git(checkout, 'init');
  git(checkout, 'add', '.');
  git(checkout, 'commit', '-m', 'First');
  if (!lead) {
    git(base, 'clone', '--bare', '--shared', checkout, shadow);
    git(shadow, 'worktree', 'add', '--detach', root);
  }

  /** What the tools told the host, in order. */
  const told: string[] = [];
  const questions: Ask[] = [];
  const user: { answer: Answer } = { answer: { choice: 'yes' } };
  const gitFolders = lead ? [join(checkout, '.git')] : [shadow, join(checkout, '.git/objects')];
  const place: Place = { root, checkout, home, temp, cache, gitFolders, prepare: async (path) => void told.push(`prepare ${path ?? 'all'}`) };
  const shell = new Shell({ sandbox, ask: async (question) => (questions.push(question), user.answer) });
  const context: ToolContext = {
    signal: new AbortController().signal,
    call: 'call',
    readOnly: false,
    shell,
    place: async () => place,
    change: (path, action) => (told.push(`change ${path ?? 'any'}`), action()),
    ask: async (question) => (questions.push(question), user.answer),
    begin: () => void told.push('begin'),
    deadline: (ms) => void told.push(`deadline ${ms}`),
  };
  const tools = builtinTools({ ripgrep: async () => rgPath });
  onTestFinished(async () => {
    await shell.close();
    rmSync(base, { recursive: true, force: true });
  });

  return {
    ...place,
    base, place, shell, context, told, questions, user,
    read: (name: string) => readFileSync(join(root, name), 'utf8'),
    run: (command: string, request: Partial<CommandRequest> = {}) => shell.run({ command, place, readOnly: false, timeoutMs: 60_000, signal: context.signal, ...request }),
    call(name: string, input: object) {
      const tool = tools.find((each) => each.name === name)!;
      return tool.run(tool.input.parse(input), context);
    },
  };
}
