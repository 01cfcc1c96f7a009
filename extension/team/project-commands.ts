// Finds a project's check from the files in its root. Nothing is run.
import fs from 'node:fs';
import path from 'node:path';
import { isRecord, parseJsonc } from '../protocol/jsonc';
import { entriesOf, readDefinition } from '../system/definitions';

export interface Commands {
  verify?: string;
  /** Only where the checkout has no installed dependencies for a worktree to copy. */
  setup?: string;
}

interface Project {
  has(...names: string[]): boolean;
  /** Empty when it is missing or cannot be read. */
  text(name: string): string;
  list(folder: string): string[];
}

const LOCK_FILES = { pnpm: ['pnpm-lock.yaml'], yarn: ['yarn.lock'], bun: ['bun.lock', 'bun.lockb'], npm: ['package-lock.json', 'npm-shrinkwrap.json'] };
const SCRIPTS = ['test', 'test:ci', 'test:unit', 'check', 'typecheck', 'lint', 'build'];
/** npm's placeholder, and a script that never ends. */
const NO_CHECK = /no test specified|--watch(All)?(\s|$)|^\s*$/;

function node(project: Project, root: string): Commands | undefined {
  const { value: manifest } = parseJsonc(project.text('package.json'), path.join(root, 'package.json'), 'settings');
  if (!isRecord(manifest)) return undefined;
  const runners = Object.entries(LOCK_FILES);
  const [runner, locks] = runners.find(([name]) => String(manifest.packageManager).startsWith(`${name}@`)) ?? runners.find(([, files]) => project.has(...files)) ?? ['npm', []];
  const scripts = isRecord(manifest.scripts) ? manifest.scripts : {};
  const script = SCRIPTS.find((name) => typeof scripts[name] === 'string' && !NO_CHECK.test(scripts[name]));
  // `bun test` is Bun's own runner, not the script.
  const verify = script && (script === 'test' && runner !== 'bun' ? `${runner} test` : `${runner} run ${script}`);
  const depends = ['dependencies', 'devDependencies', 'workspaces'].some((key) => Object.keys(manifest[key] ?? {}).length) || project.has('pnpm-workspace.yaml');
  if (!script || !depends || project.has('node_modules', '.pnp.cjs', '.pnp.js')) return { verify };
  if (project.has(...locks)) return { verify, setup: runner === 'npm' ? 'npm ci' : `${runner} install --frozen-lockfile` };
  // A lock file that the install wrote would be landed as the child's work.
  return { verify, setup: `${runner} install ${{ npm: '--no-package-lock', bun: '--no-save' }[runner] ?? '--no-lockfile'}` };
}

function python(project: Project): Commands | undefined {
  const settings = ['pyproject.toml', 'setup.cfg', 'tox.ini', ...project.list('.').filter((name) => /^requirements.*\.txt$/.test(name))].map((name) => project.text(name));
  const testsIn = (folder: string) => project.list(folder).filter((name) => /^test.*\.py$|_test\.py$/.test(name)).map((name) => `${folder}/${name}`);
  const folder = ['tests', 'test', '.'].find((each) => testsIn(each).length);
  const configured = project.has('pytest.ini', 'conftest.py', 'tests/conftest.py') || settings.some((text) => /\bpytest\b/.test(text));
  if (!configured && !folder) return undefined;
  // unittest would pass over tests that are plain functions.
  const pytest = configured || !testsIn(folder ?? '.').slice(0, 20).some((file) => /\bunittest\b|\bTestCase\b/.test(project.text(file)));
  const module = pytest ? 'pytest' : `unittest discover${folder === '.' || project.has(`${folder}/__init__.py`) ? '' : ` -s ${folder}`}`;
  if (project.has('uv.lock')) return { verify: `uv run python -m ${module}`, ...(!project.has('.venv') && { setup: 'uv sync --frozen' }) };
  const interpreter = ['.venv', 'venv'].flatMap((name) => [`${name}/bin/python`, `${name}/Scripts/python.exe`]).find((file) => project.has(file));
  return { verify: `${interpreter ?? (project.has('poetry.lock') ? 'poetry run python' : process.platform === 'win32' ? 'python' : 'python3')} -m ${module}` };
}

function compiled(project: Project): Commands[] {
  const gradle = project.has('build.gradle', 'build.gradle.kts', 'settings.gradle', 'settings.gradle.kts');
  return [
    project.has('Cargo.toml') && (/^\s*\[workspace\]/m.test(project.text('Cargo.toml')) ? 'cargo test --workspace' : 'cargo test'),
    project.has('go.mod') && 'go test ./...',
    project.has('pom.xml') ? `${project.has('mvnw') ? './mvnw' : 'mvn'} -B test` : gradle && `${project.has('gradlew') ? './gradlew' : 'gradle'} test`,
  ].flatMap((verify) => (verify ? [{ verify }] : []));
}

function make(project: Project): string | undefined {
  const text = ['GNUmakefile', 'makefile', 'Makefile'].map((name) => project.text(name)).find(Boolean) ?? '';
  const targets = [...text.matchAll(/^([^\s#:=][^#:=\r\n]*):(?!:*=)/gm)].flatMap(([, names = '']) => names.split(/\s+/));
  const target = ['test', 'check'].find((name) => targets.includes(name));
  return target && `make ${target}`;
}

/** The checks of every language found, joined by `&&`; failing that, a Makefile's. */
export function findCommands(root: string): Commands {
  const project: Project = {
    has: (...names) => names.some((name) => fs.existsSync(path.join(root, name))),
    list: (folder) => entriesOf(path.join(root, folder), root, []),
    text(name) {
      try {
        return readDefinition(path.join(root, name), root);
      } catch {
        return '';
      }
    },
  };
  const found = [node(project, root), ...compiled(project), python(project)];
  const all = (key: keyof Commands) => found.flatMap((commands) => commands?.[key] ?? []).join(' && ') || undefined;
  return { verify: all('verify') ?? make(project), setup: all('setup') };
}
