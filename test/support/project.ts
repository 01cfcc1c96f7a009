// A real git repository in a temp folder, with a state folder beside it.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';

export const gitEnvironment = {
  GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_NOSYSTEM: '1',
  GIT_AUTHOR_NAME: 'Test', GIT_AUTHOR_EMAIL: 'test@example.invalid', GIT_COMMITTER_NAME: 'Test', GIT_COMMITTER_EMAIL: 'test@example.invalid',
};

export const numbered = (count, changes = {}, end = '\n') => Array.from({ length: count }, (_, index) => `${changes[index + 1] ?? `line ${index + 1}`}${end}`).join('');

export class Project {
  constructor(readonly root, readonly home = path.join(path.dirname(root), 'state')) {}

  static create(files = {}, { commit = true, init = [] } = {}) {
    const project = new Project(path.join(fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'fanout-test-'))), 'repo'));
    fs.mkdirSync(project.root);
    project.git('init', '-q', '-b', 'main', ...init);
    project.write(files);
    if (commit) project.commit();
    return project;
  }

  path = (file) => path.join(this.root, file);
  beside = (name) => path.join(path.dirname(this.root), name);
  has = (file) => !!fs.lstatSync(this.path(file), { throwIfNoEntry: false });
  read = (file) => fs.readFileSync(this.path(file), 'utf8');
  git = (...args) => execFileSync('git', ['-c', 'protocol.file.allow=always', ...args], { cwd: this.root, env: { ...process.env, ...gitEnvironment }, encoding: 'utf8', stdio: 'pipe', maxBuffer: 2 ** 28 });
  status = () => this.git('--no-optional-locks', 'status', '--porcelain', '-uall').split('\n').filter(Boolean);
  remove = () => fs.rmSync(path.dirname(this.root), { recursive: true, force: true, maxRetries: 3 });

  write(files) {
    for (const [file, content] of Object.entries(files)) {
      fs.mkdirSync(path.dirname(this.path(file)), { recursive: true });
      fs.writeFileSync(this.path(file), content);
    }
  }

  commit(message = 'A commit') {
    this.git('add', '-A');
    this.git('commit', '-q', '--allow-empty', '-m', message);
  }

  /** The content of every file below `folder`, by path. `.git` counts only when it is the folder asked for. */
  files(folder = '') {
    const entries = fs.readdirSync(this.path(folder), { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
    const paths = entries.map((entry) => path.relative(this.root, path.join(entry.parentPath, entry.name)).replaceAll(path.sep, '/')).sort();
    const content = (file) => (folder === '.git' ? createHash('sha1').update(fs.readFileSync(this.path(file))).digest('hex') : this.read(file));
    return Object.fromEntries(paths.filter((file) => folder || !file.startsWith('.git/')).map((file) => [file, content(file)]));
  }

  /** A path in what Fanout stores for this repository. */
  stored(...parts) {
    const repos = path.join(this.home, 'repos');
    return path.join(repos, fs.readdirSync(repos).find((name) => name.startsWith(path.basename(this.root))), ...parts);
  }

  /** The lock claims that are on disk. */
  locks() {
    return fs.readdirSync(this.stored(), { recursive: true }).filter((file) => /(^locks|lock)[\\/](.*[\\/])?\d+-\d+-[0-9a-f]{8}$/.test(file));
  }
}
