import path from 'node:path';
import help from '../../media/help.md';
import { version } from '../../package.json';
import type { Command } from '../protocol/commands';
import { LEAD } from '../protocol/events';
import { Problem } from '../protocol/problem';
import { currentJobs, hasSucceeded, jobOf } from '../protocol/state';
import { parseTeamArgument } from '../protocol/team-argument';
import { bytesText, plural } from '../protocol/wording';
import { createDemo, Session } from '../team/session';
import { slug } from '../team/specs';
import type { CommandName, Invocation } from './arguments';
import { attend, conclude, EXIT } from './attend';
import { terminalHost } from './host';
import { receiptLines } from './progress';
import { print, printBytes, printJson, tell } from './terminal';

type Handler = (session: Session, invocation: Invocation) => Promise<number> | number;

const turn = async (session: Session, command: Command, invocation: Invocation) => {
  const interrupted = await attend(session, command, invocation);
  return conclude(session.state, invocation, interrupted);
};

/** The id of the job with this label in the open run, or of the lead. */
function agentNamed({ state }: Session, label: string | undefined): string {
  if (label === LEAD) return LEAD;
  const jobs = currentJobs(state).sort((a, b) => a.depth - b.depth);
  const job = jobs.find(({ spec }) => spec.label === slug(label ?? ''));
  if (job) return job.id;
  throw new Problem('usage', `${label ? `Run ${state.run} has no job labelled "${label}".` : 'Name a job.'} The labels are: ${[...jobs.map(({ spec }) => spec.label), LEAD].join(', ')}.`);
}

/** A command on the jobs of a stored run. If it puts a job back to work, the exit status says how that ended. */
function onJob(make: (agent: () => string, rest: string[], named: boolean) => Command): Handler {
  return async (session, invocation) => {
    const [label, ...rest] = invocation.words;
    await session.send({ type: 'open', run: invocation.run });
    const command = make(() => agentNamed(session, label), rest, label !== undefined);
    if (await attend(session, command, invocation)) return EXIT.interrupted;
    for (const line of receiptLines(session.state)) tell(line);
    return (command.type === 'retry' || command.type === 'comment') && !hasSucceeded(jobOf(session.state, command.job)) ? EXIT.failed : EXIT.ok;
  };
}

const decide = (type: 'accept' | 'reject') => onJob((agent, paths, named) => ({ type, job: named ? agent() : undefined, paths: paths.length ? paths : undefined }));

export const handlers: Record<CommandName, Handler> = {
  async run(session, invocation) {
    const argument = invocation.words.join(' ');
    const parsed = parseTeamArgument(argument);
    if (parsed.is !== 'brief') {
      print(await session.status());
      tell('In a terminal, forced team mode lasts for one run: fanout run [-n <count>] <brief>');
      return EXIT.ok;
    }
    for (const option of invocation.late) tell(`warning: "${option}" comes after the start of the brief, so it is part of the brief. Put options first.`);
    if (invocation.mode === 'forced') return turn(session, { type: 'team', argument }, invocation);
    if (parsed.count || parsed.parts || parsed.readOnly) throw new Problem('usage', '"-n", "--parts" and "--read-only" force a fan-out, so they cannot be used with "--mode auto".');
    return turn(session, { type: 'say', text: parsed.brief }, invocation);
  },

  async resume(session, invocation) {
    await session.send({ type: 'open', run: invocation.words[0] });
    if (session.state.turn?.status.is !== 'answered') return turn(session, { type: 'resume' }, invocation);
    tell('The run had already ended, so there is nothing to resume.');
    return conclude(session.state, invocation, false);
  },

  async demo(_, invocation) {
    const demo = await createDemo(path.join(__dirname, '..', 'media'));
    tell(`A demo in ${demo.folder}, whose tests fail. Only the model is scripted, so it needs no key.\n`);
    const status = await turn(new Session({ ...terminalHost(demo.folder, {}), ...demo.host }), { type: 'team', argument: demo.argument }, invocation);
    tell(`\nSee for yourself: cd ${demo.folder} && git diff && npm test`);
    return status;
  },

  async diff(session, { words, run }) {
    await session.send({ type: 'open', run });
    const patch = await session.patch(agentNamed(session, words[0]));
    if (patch.length) printBytes(patch);
    else tell(`${words[0]} has no changes.`);
    return EXIT.ok;
  },

  async undo(session, invocation) {
    await session.send({ type: 'open', run: invocation.words[0] });
    await attend(session, { type: 'undo', all: true, job: invocation.job && agentNamed(session, invocation.job) }, invocation);
    return EXIT.ok;
  },

  accept: decide('accept'),
  reject: decide('reject'),
  retry: onJob((agent) => ({ type: 'retry', job: agent() })),
  discard: onJob((agent) => ({ type: 'discard', job: agent() })),
  comment: onJob((agent, words) => {
    if (!words.join('').trim()) throw new Problem('usage', 'Give the label, then the comment.');
    return { type: 'comment', job: agent(), text: words.join(' ') };
  }),

  async runs(session, { switches }) {
    const runs = await session.runs();
    if (!runs.length) tell('This repository has no runs yet.');
    for (const summary of runs) {
      const { run, status, jobs, unlanded, brief } = summary;
      if (switches.has('--json')) printJson({ type: 'run', ...summary });
      else print(`${run}  ${status.padEnd(11)}  ${`${plural(jobs, 'job')}${unlanded ? `, ${unlanded} unlanded` : ''}`.padEnd(20)}  ${brief}`);
    }
    return EXIT.ok;
  },

  async clean(session, { switches }) {
    const dryRun = switches.has('--dry-run');
    const { worktrees, runs, bytes, kept } = await session.clean({ dryRun, unlanded: switches.has('--unlanded') });
    print(`${dryRun ? 'Would free' : 'Freed'} ${bytesText(bytes)}: ${plural(worktrees, 'worktree')} and ${plural(runs, 'run')}.`);
    for (const { run, unlanded, status } of kept) print(`Kept ${run}: ${unlanded ? `${plural(unlanded, 'job')} with unlanded work` : status}.`);
    if (kept.some(({ status }) => status !== 'running')) print('"fanout clean --unlanded" removes those too.');
    return EXIT.ok;
  },

  help() {
    print(help.trimEnd());
    return EXIT.ok;
  },

  version() {
    print(version);
    return EXIT.ok;
  },
};
