import fs from 'node:fs';
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { newProject } from '../support/team';

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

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

export async function medians(times, measure) {
  const results = [];
  for (let count = 0; count < times; count++) results.push(await measure(count));
  return Object.fromEntries(Object.keys(results[0]).map((key) => [key, median(results.map((result) => result[key]))]));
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
