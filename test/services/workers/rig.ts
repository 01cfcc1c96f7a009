import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { task } from '../../support/scripted-model';
import { newProject, newTeam } from '../../support/team';
import { startRedis, startWorker } from '../../support/workers';

/** Prints the worker's name, or `home`, and is not proven to only read. */
export const WHERE = `sh -c 'echo "\${WHERE:-home}"'`;

export async function rig(files = {}, names = ['w1'], workerOptions = {}) {
  const [project, redis] = [newProject(files), await startRedis()];
  const workers = await Promise.all(names.map((name) => startWorker(project, redis.url, name, workerOptions)));
  return { project, redis, workers };
}

/** A team whose one child, `a`, takes these steps. */
export async function oneChild({ project, redis }, steps, { settings = {}, spec = {}, ...options } = {}) {
  const team = await newTeam(project, { lead: [task([{ label: 'a', ...spec }]), 'Done.'], a: [...steps, 'Done.'] }, { settings: { 'workers.url': redis.url, ...settings }, ...options });
  return Object.assign(team, {
    results: () => team.model.of('a').at(-1).results,
    places: () => placesIn(team.events),
    warnings: () => team.state.notices.filter(({ level }) => level === 'warning').map(({ text }) => text),
  });
}

export const placesIn = (events) => events.filter(({ type }) => type === 'command.placed').map(({ worker }) => worker ?? 'home');

/** The folder of a worker's one project. */
export function depotOn({ home }) {
  const folder = path.join(home, 'workers', '1');
  const [project] = fs.readdirSync(folder).filter((name) => name !== 'lock');
  return path.join(folder, project);
}

/** Every git object that a worker holds, as `cat-file` prints it. */
export function objectsOn(worker) {
  return execFileSync('git', ['--git-dir', path.join(depotOn(worker), 'shadow.git'), 'cat-file', '--batch', '--batch-all-objects'], { encoding: 'latin1', maxBuffer: 2 ** 28 });
}

/** A command line that nothing else on the machine has. */
export const sleeper = () => `sleep ${100_000 + Math.floor(Math.random() * 800_000)}`;
