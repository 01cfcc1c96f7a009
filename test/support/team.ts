// A session on a real repository and a scripted model, cleaned up when the test ends.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { rgPath } from '@vscode/ripgrep';
import { onTestFinished, vi } from 'vitest';
import { httpModel } from '../../extension/models/http-model';
import { statusText } from '../../extension/protocol/wording';
import { ifPresent } from '../../extension/store/files';
import { Session } from '../../extension/team/session';
import { findSandbox } from '../../extension/tools/sandbox';
import { gitEnvironment, Project } from './project';
import { scriptedModel } from './scripted-model';

Object.assign(process.env, gitEnvironment);

/** For tests that need the sandbox: skipped without one, unless it is required. */
export const noSandbox = !process.env.FANOUT_REQUIRE_SANDBOX && !(await findSandbox());

export const eventually = (condition) => vi.waitUntil(condition, { timeout: 60_000, interval: 10 });

/** Every process's command line, one a line. A slim Linux has no `ps`. */
function commandLines() {
  if (process.platform !== 'linux') return execFileSync('ps', ['-A', '-ww', '-o', 'args'], { encoding: 'utf8' });
  return fs.readdirSync('/proc').filter(Number).map((pid) => `\n${ifPresent(() => fs.readFileSync(`/proc/${pid}/cmdline`, 'utf8'))?.replaceAll('\0', ' ')}`).join('');
}

export const countRunning = (marker) => commandLines().split(marker).length - 1;
export const isRunning = (marker) => countRunning(marker) > 0;

export function newProject(files?, options?) {
  const project = Project.create(files, options);
  onTestFinished(project.remove);
  return project;
}

export async function newModel(scripts, options?) {
  const model = await scriptedModel(scripts, options);
  onTestFinished(model.close);
  return model;
}

/** `answer` gives the choice for each question, or nothing to leave it open. By default, commands are allowed and the rest is refused. */
export async function newTeam(project, scripts, { settings = {}, answer = (question) => (question.kind === 'command' ? 'yes' : 'no'), host = {}, open = (given) => new Session(given), ...modelOptions } = {}) {
  const model = scripts.requests ? scripts : await newModel(scripts, modelOptions);
  const session = open({
    folder: project.root,
    home: project.home,
    media: path.resolve(import.meta.dirname, '../../media'),
    userHome: project.beside('home'),
    nudgeDelayMs: 0,
    settings: () => ({ overrides: { source: 'the test', values: settings } }),
    model: ({ model: name }) => httpModel({ provider: 'openai-compatible', id: name.replace('openai-compatible/', '') || 'scripted', baseUrl: model.url, key: undefined }),
    ripgrep: async () => rgPath,
    ...host,
  });
  onTestFinished(() => session.close());
  const events = [];
  session.subscribe({
    event(event) {
      events.push(event);
      if (event.type !== 'question.asked') return;
      Promise.resolve(answer(event.question)).then((given) => given && session.send({ type: 'answer', id: event.question.id, answer: given.choice ? given : { choice: given } }));
    },
  });
  const job = (label) => Object.values(session.state.jobs).findLast(({ spec }) => spec.label === label);
  const team = {
    session, model, events, job, settings,
    get state() {
      return session.state;
    },
    /** Sends a command and waits until nothing is running. */
    async do(command) {
      await session.send(command);
      await session.idle();
      return team;
    },
    start: (argument = 'Do it.') => session.send({ type: 'team', argument }),
    run: (argument = 'Do it.') => team.do({ type: 'team', argument }),
    say: (text) => team.do({ type: 'say', text }),
    statuses: () => Object.fromEntries(Object.values(session.state.jobs).map((each) => [each.spec.label, each.status.is])),
    text: (label) => statusText(job(label)),
    asked: (kind) => events.filter((event) => event.type === 'question.asked' && event.question.kind === kind).map(({ question }) => question),
    notices: () => session.state.notices.map(({ text }) => text).join('\n'),
    patch: async (label) => Buffer.from(await session.patch(job(label).id)).toString(),
    reaches: (label, status) => eventually(() => job(label)?.status.is === status),
  };
  return team;
}

/** A forced fan-out, run to its end. */
export const fanOut = async (project, scripts, options?) => (await newTeam(project, scripts, options)).run(options?.argument);
