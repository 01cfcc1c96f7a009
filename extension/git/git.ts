import { spawn } from 'node:child_process';
import { addAbortListener } from 'node:events';
import os from 'node:os';
import path from 'node:path';
import { errorCode, Problem } from '../protocol/problem';
import { ownTurn, paced } from '../system/pace';
import { spawnable } from '../system/programs';

/** A path as git has it, one character a byte, so that names that are not UTF-8 survive. */
export type RawPath = string;

export const toRaw = (text: string): RawPath => Buffer.from(text).toString('latin1');
export const toText = (raw: RawPath): string => Buffer.from(raw, 'latin1').toString();

/** On Windows every name is text, and Node makes a long path usable only when it is given as such. */
export const onDisk = (root: string, raw: RawPath): string | Buffer =>
  process.platform === 'win32' ? path.join(root, toText(raw)) : Buffer.from(toRaw(root + path.sep) + raw, 'latin1');

export const joinZ = (items: RawPath[]): Buffer => Buffer.from(items.map((item) => `${item}\0`).join(''), 'latin1');

/** Whether `file` is `folder` or lies below it. */
export const isWithin = (file: string, folder: string): boolean => file === folder || file.startsWith(`${folder}/`);

export interface GitOptions {
  input?: string | Uint8Array;
  env?: NodeJS.ProcessEnv;
  /** Exit statuses besides 0 that are answers, not failures. */
  allow?: number[];
  /** For long work that loses nothing if it is cut short: it yields the processor to us and to the user's programs, and ends when this aborts. */
  chore?: AbortSignal;
}

/** Variables that point git at a repository, as they are set when Fanout runs inside a hook. */
const LOCATING = /^GIT_(DIR|WORK_TREE|COMMON_DIR|INDEX_FILE|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES|NAMESPACE|PREFIX|\w+_PATHSPECS)$/;

const notFound = () => new Problem('no-git', 'Git was not found. Install git 2.38 or later and put it on the PATH.');

let program: string | undefined;

/** Git, bound to one repository. */
export class Git {
  private constructor(readonly cwd: string, private readonly prefix: string[], private readonly env: NodeJS.ProcessEnv) {}

  /** In the user's repository, with their configuration but without their hooks or file monitor. */
  static user(cwd: string): Git {
    return new Git(cwd, ['-c', 'core.fsmonitor=false', '-c', 'core.hooksPath=/dev/null'], environment((name) => !LOCATING.test(name)));
  }

  /** In the shadow repository, with nothing but its own configuration. Both folders are pinned, so no `.git` file is ever followed. */
  static shadow(gitFolder: string, workTree?: string): Git {
    const env = environment((name) => !name.startsWith('GIT_') || name === 'GIT_EXEC_PATH');
    const prefix = ['--literal-pathspecs', `--git-dir=${gitFolder}`, ...(workTree ? [`--work-tree=${workTree}`] : [])];
    return new Git(workTree ?? gitFolder, prefix, { ...env, GIT_CONFIG_NOSYSTEM: '1', GIT_CONFIG_GLOBAL: '/dev/null', GIT_ATTR_NOSYSTEM: '1' });
  }

  async run(args: string[], options?: GitOptions): Promise<Buffer> {
    return Buffer.concat(await this.chunks(args, options));
  }

  async text(args: string[], options?: GitOptions): Promise<string> {
    return (await this.run(args, options)).toString().replace(/\n$/, '');
  }

  /** The records of output that `-z` ends with NUL. */
  async paths(args: string[], options?: GitOptions): Promise<RawPath[]> {
    const records = [''];
    await paced(await this.chunks(args, options), (chunk) => records.push(...(records.pop() + chunk.toString('latin1')).split('\0')));
    records.pop();
    return records;
  }

  private async chunks(args: string[], { input, env, allow = [], chore }: GitOptions = {}): Promise<Buffer[]> {
    await ownTurn();
    chore?.throwIfAborted();
    return new Promise((resolve, reject) => {
      if (!(program ??= spawnable(process.platform === 'win32' ? 'git.exe' : 'git'))) throw notFound();
      // Its own process group keeps Ctrl-C from ending git halfway through saving the work that is being stopped.
      // A chore gets none, as Linux weighs priorities only within a session.
      const child = spawn(program, [...this.prefix, ...args], {
        cwd: this.cwd, env: env ? { ...this.env, ...env } : this.env, windowsHide: true, detached: !chore && process.platform !== 'win32',
        stdio: [input === undefined ? 'ignore' : 'pipe', 'pipe', 'pipe'],
      });
      if (chore && child.pid) lowerPriority(child.pid);
      const stopping = chore && addAbortListener(chore, () => child.kill());
      const output: Buffer[] = [];
      let errors = '';
      child.stdout?.on('data', (chunk: Buffer) => output.push(chunk));
      child.stderr?.on('data', (chunk: Buffer) => (errors = (errors + chunk.toString()).slice(-2000)));
      // Git may exit before it has read everything; its status says why.
      child.stdin?.on('error', () => undefined).end(input);
      child.on('error', (error) => reject(errorCode(error) === 'ENOENT' ? notFound() : error));
      child.on('close', (code, signal) => {
        stopping?.[Symbol.dispose]();
        if (code === 0 || allow.includes(code ?? -1)) resolve(output);
        else reject(new Problem('failed', `git ${args[0]} failed: ${errors.trim() || `it ended with ${signal ?? `status ${code}`}`}`));
      });
    });
  }
}

function lowerPriority(pid: number): void {
  try {
    os.setPriority(pid, os.constants.priority.PRIORITY_BELOW_NORMAL);
  } catch {
    // It has ended already, or is lower than that.
  }
}

function environment(keep: (name: string) => boolean): NodeJS.ProcessEnv {
  const inherited = Object.entries(process.env).filter(([name]) => keep(name) && !name.endsWith('_API_KEY'));
  return { ...Object.fromEntries(inherited), GIT_OPTIONAL_LOCKS: '0', GIT_TERMINAL_PROMPT: '0', LC_ALL: 'C' };
}
