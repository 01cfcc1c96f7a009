import help from '../../media/help.md';
import { version } from '../../package.json';
import type { Command } from '../protocol/commands';
import { Problem } from '../protocol/problem';
import { atCheckpoint, hasSucceeded, type Job, jobOf, LEAD } from '../protocol/state';
import { parseTeamArgument } from '../protocol/team-argument';
import { createDemo } from '../team/demo';
import { Session } from '../team/session';
import { slug } from '../team/specs';
import type { CommandName, Invocation, Mode } from './arguments';
import { attend, conclude, EXIT } from './attend';
import { MEDIA, terminalHost } from './host';
import { receiptLines } from './progress';
import { storedHandlers } from './stored';
import { print, printBytes, tell } from './terminal';
import { serve } from './worker';

export type Handler = (session: Session, invocation: Invocation) => Promise<number> | number;

const turn = async (session: Session, command: Command, invocation: Invocation) => {
  const interrupted = await attend(session, command, invocation);
  return conclude(session.state, invocation, interrupted);
};

const setMode = (session: Session, mode: Mode) => (mode === 'root-planner' || mode === 'plan' ? session.send({ type: 'mode', mode }) : undefined);

/** The id of the job with this label in the open run, or of the lead. */
function agentNamed({ state }: Session, label: string | undefined): string {
  if (label === LEAD) return LEAD;
  // A label that was used again still names the earlier job while that one awaits review.
  const rank = ({ status, replacedBy, depth }: Job) => (status.is === 'staged' ? 0 : replacedBy ? 100 : 1) + depth;
  const jobs = Object.values(state.jobs).reverse().sort((a, b) => rank(a) - rank(b));
  const job = jobs.find(({ spec }) => spec.label === slug(label ?? ''));
  if (job) return job.id;
  throw new Problem('usage', `${label ? `Run ${state.run} has no job labelled "${label}".` : 'Name a job.'} The labels are: ${[...new Set(Object.values(state.jobs).map(({ spec }) => spec.label)), LEAD].join(', ')}.`);
}

/** A command on the jobs of a stored run. If it puts a job back to work, the exit status says how that ended. */
function onJob(make: (agent: () => string, rest: string[], named: boolean) => Command): Handler {
  return async (session, invocation) => {
    const [label, ...rest] = invocation.words;
    await session.send({ type: 'open', run: invocation.values['--run'] });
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
    const { mode = 'forced' } = invocation;
    const flagged = parsed.count || parsed.parts || parsed.readOnly;
    if (flagged && mode === 'auto') throw new Problem('usage', '"-n", "--parts" and "--read-only" force a fan-out, so they cannot be used with "--mode auto".');
    await setMode(session, mode);
    return turn(session, mode === 'forced' || flagged ? { type: 'team', argument } : { type: 'say', text: parsed.brief }, invocation);
  },

  async reply(session, invocation) {
    await session.send({ type: 'open', run: invocation.values['--run'] });
    const { turn: last } = session.state;
    await setMode(session, invocation.mode ?? (last?.mode === 'normal' ? 'auto' : last?.mode) ?? 'auto');
    if (invocation.mode === 'forced') await session.send({ type: 'arm' });
    return turn(session, { type: 'say', text: invocation.words.join(' ') }, invocation);
  },

  async team(session, invocation) {
    const [name, ...brief] = invocation.words;
    if (name) return turn(session, { type: 'startTeam', name, brief: brief.join(' ') }, invocation);
    const { teams, problems } = await session.catalogue();
    for (const team of teams) print(`${team.name}: ${team.members.join(', ')} (${team.source})`);
    for (const problem of problems) tell(`warning: ${problem}`);
    if (!teams.length) tell('No team is declared. Add one as .fanout/teams/<name>.json.');
    return EXIT.ok;
  },

  async resume(session, invocation) {
    await session.send({ type: 'open', run: invocation.words[0] });
    if (session.state.turn?.status.is !== 'answered') return turn(session, { type: 'resume' }, invocation);
    tell(atCheckpoint(session.state) ? 'The run is waiting for your decision.' : 'The run had already ended, so there is nothing to resume.');
    return conclude(session.state, invocation, false);
  },

  async demo(_, invocation) {
    const demo = await createDemo(MEDIA);
    tell(`A demo in ${demo.folder}, whose tests fail. Only the model is scripted, so it needs no key.\n`);
    const status = await turn(new Session({ ...terminalHost(demo.folder, {}), ...demo.host }), { type: 'team', argument: demo.argument }, invocation);
    tell(`\nSee for yourself: cd ${demo.folder} && git diff && npm test`);
    return status;
  },

  async diff(session, { words, values }) {
    await session.send({ type: 'open', run: values['--run'] });
    const patch = await session.patch(agentNamed(session, words[0]));
    if (patch.length) printBytes(patch);
    else tell(`${words[0]} has no changes.`);
    return EXIT.ok;
  },

  async undo(session, invocation) {
    await session.send({ type: 'open', run: invocation.words[0] });
    const label = invocation.values['--job'];
    await attend(session, { type: 'undo', all: true, job: label && agentNamed(session, label) }, invocation);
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

  ...storedHandlers,

  worker: (_, invocation) => serve(invocation),

  help() {
    print(help.trimEnd());
    return EXIT.ok;
  },

  version() {
    print(version);
    return EXIT.ok;
  },
};
