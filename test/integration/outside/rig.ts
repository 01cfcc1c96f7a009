// A project with a seat named `guest`, whose command is the scripted agent.
import fs from 'node:fs';
import path from 'node:path';
import { buildSync } from 'esbuild';
import { ifPresent } from '../../../extension/store/files';
import { task } from '../../support/scripted-model';
import { newProject } from '../../support/team';

/** One file, so that it needs nothing from this repository, which the sandbox may hide. */
const [bundle] = buildSync({ entryPoints: [path.join(import.meta.dirname, 'scripted-agent.mjs')], bundle: true, platform: 'node', format: 'cjs', minify: true, write: false }).outputFiles;

/**
 * Each of `turns` answers one prompt, and the last all further ones. They run in the agent's process, so they can use nothing from
 * the test but `given`. One returns the text to end with, or the fields of the response.
 */
export function withAgent(turns, { files = {}, keys = '', inRepository = false, name = 'guest', given = () => ({}), ...script } = {}) {
  const project = newProject({ 'a.txt': 'one\n', ...files });
  const home = project.beside('agent');
  fs.mkdirSync(home);
  fs.writeFileSync(path.join(home, 'agent.cjs'), bundle.contents);
  fs.writeFileSync(path.join(home, 'script.json'), JSON.stringify({ ...script, turns: turns.map((turn) => `(kit) => (${turn})({ ...kit, given: ${JSON.stringify(given(project))} })`) }));
  const seat = path.join(inRepository ? project.root : project.beside('home'), '.fanout', 'seats', `${name}.md`);
  const writeSeat = (more, head = `command: ${JSON.stringify([process.execPath, path.join(home, 'agent.cjs'), home])}\nhome: ${JSON.stringify([home])}`) => {
    fs.mkdirSync(path.dirname(seat), { recursive: true });
    fs.writeFileSync(seat, `---\n${head}\n${more}\n---\nBe a good guest.\n`);
  };
  writeSeat(keys);
  const log = () => (ifPresent(() => fs.readFileSync(path.join(home, 'log.jsonl'), 'utf8')) ?? '').split('\n').filter(Boolean).map((line) => JSON.parse(line));
  return { project, home, writeSeat, methods: () => log().map(({ method }) => method.replace('session/', '')), prompts: () => log().flatMap(({ text }) => text ?? []) };
}

export const leadFor = (spec = {}) => ({ lead: [task([{ label: 'job', seat: 'guest', prompt: 'Do the job.', ...spec }]), 'Done.'] });

export const messagesOf = (team, label = 'job') => team.state.agents[team.job(label).id].messages;

/** What the agent ended with, where that is JSON. */
export const reportOf = (team) => JSON.parse(messagesOf(team).at(-1).parts.at(-1).text);
