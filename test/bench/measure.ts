import fs from 'node:fs';
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { newProject } from '../support/team';

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
const longest = (values) => Math.max(...values);

export const row = (name, figures) => console.log(`| ${name} | ${Object.entries(figures).map(([key, value]) => `${key} ${typeof value === 'number' && value % 1 ? value.toFixed(value < 10 ? 2 : 0) : value}`).join(', ')} |`);

/** The time that `action` takes, and the longest that it blocks the event loop, in milliseconds. */
export async function timed(action) {
  const delays = monitorEventLoopDelay({ resolution: 1 });
  delays.enable();
  const start = performance.now();
  await action();
  const ms = performance.now() - start;
  delays.disable();
  return { ms: Math.round(ms), blockedMs: Math.round(delays.max / 1e6) };
}

/** Of blocks of the event loop it gives the longest. */
export async function medians(times, measure) {
  const results = [];
  for (let count = 0; count < times; count++) results.push(await measure(count));
  return Object.fromEntries(Object.keys(results[0]).map((key) => [key, (/blocked|own/i.test(key) ? longest : median)(results.map((result) => result[key]))]));
}

export const sourceFile = (index) => `src/m${Math.floor(index / 50)}/f${index}.ts`;

/** A packed repository of files with 30 lines each, 50 to a folder, written a while ago. */
export function generated(files) {
  const project = newProject({ '.gitignore': 'node_modules\n' }, { commit: false });
  for (let index = 0; index < files; index++) {
    project.write({ [sourceFile(index)]: Array.from({ length: 30 }, (_, line) => `export const value${index}_${line} = ${index * line};\n`).join('') });
    fs.utimesSync(project.path(sourceFile(index)), 1e9, 1e9);
  }
  project.git('config', 'gc.auto', '0');
  project.commit();
  project.git('gc', '-q');
  return project;
}

function cloned(source) {
  const project = newProject({}, { commit: false });
  project.git('pull', '-q', source, 'HEAD');
  return project;
}

/** Names and makers. FANOUT_BENCH_FILES lists the sizes of the generated repositories; FANOUT_BENCH_REPO adds a clone of a real one. */
export const repositories = [
  ...(process.env.FANOUT_BENCH_FILES ?? '2000,20000').split(',').filter(Boolean).map((files) => [`${files} files`, () => generated(Number(files))]),
  ...(process.env.FANOUT_BENCH_REPO ? [['a real repository', () => cloned(process.env.FANOUT_BENCH_REPO)]] : []),
];

export const labels = (count) => Array.from({ length: count }, (_, index) => `c${index}`);

/** Children for a repository, each with a tracked file of its own. Very large ones get two, to spare the disk. */
export function spread(project) {
  const tracked = project.git('ls-files').split('\n').filter((file) => /\.\w+$/.test(file) && !file.startsWith('.'));
  return { files: tracked.length, children: labels(tracked.length > 100_000 ? 2 : 8), first: tracked[0], fileOf: (label) => tracked[Math.floor((Number(label.slice(1)) * tracked.length) / 8)] };
}

export function addDependencies(project, megabytes) {
  for (let index = 0; index < megabytes * 100; index++) project.write({ [`node_modules/p${Math.floor(index / 30)}/f${index}.js`]: String(index).padEnd(10_000, 'x') });
  return project;
}

/** Repeats the first child's steps, and drops the end of the turn so that the run can be resumed. */
export function lengthenJournal(file, events) {
  const lines = fs.readFileSync(file, 'utf8').trimEnd().split('\n');
  const steps = lines.filter((line) => line.includes('"agent":"j1"'));
  fs.writeFileSync(file, `${[...lines.slice(0, -1), ...Array.from({ length: events }, (_, index) => steps[index % steps.length])].join('\n')}\n`);
}
