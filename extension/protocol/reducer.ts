import type { RunEvent } from './events';
import type { JobStatus, Landing } from './jobs';
import type { Message } from './messages';
import { type Agent, agentOf, emptyState, isLive, type Job, jobOf, LEAD, nameOf, newAgent, type RunState } from './state';
import { applyToTeam } from './team-reducer';
import { trackTimeline } from './timeline';
import { addUsage, noUsage } from './usage';
import { oneLine } from './wording';

export function fold(events: Iterable<RunEvent>): RunState {
  const state = emptyState();
  for (const event of events) apply(state, event);
  return state;
}

/** One step of the fold. It works in place, so that its cost follows the event and not the run, and never changes the event. */
export function apply(state: RunState, event: RunEvent): void {
  change(state, event);
  trackTimeline(state, event);
}

function change(state: RunState, event: RunEvent): void {
  const { turn } = state;
  const lead = agentOf(state, LEAD);
  switch (event.type) {
    case 'run.started':
      state.run = event.run;
      return;
    case 'run.opened':
      state.questions = [];
      if (turn && (turn.status.is === 'running' || Object.values(state.jobs).some(isLive))) turn.status = { is: 'interrupted', text: 'Interrupted.' };
      return;
    case 'armed':
      state.armed = event.forced;
      if (turn?.status.is === 'running') turn.forced = event.forced && { ...event.forced, readOnly: !!turn.forced?.readOnly };
      return;
    case 'mode':
      state.mode = event.mode;
      return;
    case 'preset.chosen':
      state.preset = event.preset;
      return;
    case 'plan.approved':
      if (turn) Object.assign(turn, { mode: 'normal', planApproved: true });
      if (state.mode === 'plan') state.mode = 'normal';
      return;
    case 'notice':
      state.notices.push({ level: event.level, text: event.text, position: lead.messages.length });
      return;

    case 'turn.started':
      state.turn = {
        status: { is: 'running' }, forced: event.forced, mode: event.mode, seat: event.seat, settings: event.settings, from: lead.messages.length,
        nudged: false, usage: noUsage(), allowance: 1, startedAt: event.at,
      };
      return append(lead, event.message);
    case 'turn.resumed':
      if (turn) Object.assign(turn, { status: { is: 'running' }, settings: event.settings, endedAt: undefined });
      for (const job of Object.values(state.jobs)) {
        if (job.status.is === 'stopped' && job.status.withRun && !job.replacedBy) move(job, { is: job.approved ? 'blocked' : 'planned' }, event.at);
      }
      return;
    case 'turn.nudged':
      if (turn) turn.nudged = true;
      return append(lead, event.message);
    case 'turn.ended':
      if (turn) Object.assign(turn, { status: event.outcome, endedAt: event.at });
      return;
    case 'budget.raised':
      if (turn) turn.allowance += 1;
      return;

    case 'message':
      return append(agentOf(state, event.agent), event.message);
    case 'forked': {
      const job = jobOf(state, event.job);
      const { messages, compaction } = agentOf(state, job.parent);
      Object.assign(agentOf(state, job.id), { messages: messages.slice(0, event.count), compaction });
      job.ownFrom = job.attemptFrom = event.count;
      return;
    }
    case 'mail.sent':
      agentOf(state, event.agent).inbox.push(event.message);
      if (event.origin) state.mail.push({ origin: event.origin, from: event.message.sender ?? '', to: nameOf(state, event.agent), gist: oneLine(event.message.typed ?? '', 60) });
      return;
    case 'mail.delivered': {
      const agent = agentOf(state, event.agent);
      if (turn && agent === lead && agent.inbox.some(({ from }) => from === 'user')) Object.assign(turn, { from: agent.messages.length, nudged: false });
      agent.messages.push(...agent.inbox.splice(0));
      return;
    }
    case 'call.began':
      agentOf(state, event.agent).begun.push(event.call);
      return;
    case 'command.placed':
      return place(state, event);
    case 'output': {
      const agent = agentOf(state, event.agent);
      agent.printed = oneLine(event.text.trimEnd().split(/[\r\n]/).at(-1) ?? '', 120) || agent.printed;
      return;
    }
    case 'compacted':
      agentOf(state, event.agent).compaction = { summary: event.summary, from: event.from };
      return;
    case 'session.opened':
      agentOf(state, event.agent).session = event.session;
      return;
    case 'usage':
      for (const spender of [state, turn, agentOf(state, event.agent)]) if (spender) spender.usage = addUsage(spender.usage, event.usage);
      return;
    case 'delta':
      agentOf(state, event.agent).draft[event.kind] += event.text;
      return;
    case 'activity': {
      const agent = agentOf(state, event.agent);
      agent.activity = event.activity;
      if (agent.printed && event.activity?.is !== 'tool') agent.printed = undefined;
      if (event.activity?.is !== 'answering') clearDraft(agent);
      return;
    }

    case 'question.asked':
      state.last.question = event.question.id;
      state.questions.push(event.question);
      return;
    case 'question.answered':
      state.questions = state.questions.filter(({ id }) => id !== event.id);
      return;

    case 'dispatch.planned':
      return plan(state, event);
    case 'job.moved': {
      const job = jobOf(state, event.job);
      const { messages, inbox } = agentOf(state, job.id);
      // A member that wakes to new work gets its step cap afresh.
      if (job.status.is === 'idle' && event.status.is === 'queued' && inbox.length && job.member?.shutdown !== 'approved') job.attemptFrom = messages.length;
      // A job that was declined replaces nothing.
      if (event.status.is === 'discarded' && !job.approved) for (const other of Object.values(state.jobs)) if (other.replacedBy === job.id) other.replacedBy = undefined;
      return move(job, event.status, event.at);
    }
    case 'job.based':
      Object.assign(jobOf(state, event.job), { start: event.start, branch: event.branch });
      return;
    case 'job.tallied':
      jobOf(state, event.job).tally = event.files;
      return;
    case 'job.saved':
      Object.assign(jobOf(state, event.job), { work: event.work, tally: undefined, start: { base: event.work.base, tree: event.work.tree, conflicts: [] } });
      return;
    case 'job.returned': {
      const job = jobOf(state, event.job);
      job.start = event.start;
      job.repairs = event.repair ? job.repairs + 1 : 0;
      state.landings = state.landings.filter(({ agent, to }) => agent !== job.id || to !== 'stage');
      reopen(state, job, event.message);
      return move(job, { is: 'queued' }, event.at);
    }
    case 'job.retried': {
      const job = jobOf(state, event.job);
      Object.assign(job, { repairs: 0, retries: job.retries + 1, branch: event.branch, spec: { ...job.spec, budgetTokens: undefined } });
      if (event.message) reopen(state, job, event.message);
      return move(job, event.status, event.at);
    }
    case 'job.collected':
      for (const id of event.jobs) jobOf(state, id).collectedBy = event.by;
      return;
    case 'proposal.made':
      state.proposals.push({ ...event.proposal });
      return;
    case 'proposal.answered':
      for (const proposal of state.proposals) if (proposal.id === event.id) proposal.answer = event.answer;
      return;

    case 'team.created':
    case 'team.kept':
    case 'team.closed':
    case 'member.changed':
    case 'member.freed':
    case 'cards.changed':
    case 'cards.seen':
      return applyToTeam(state, event);

    case 'job.overlapped':
      for (const id of event.jobs) {
        jobOf(state, id).overlaps.push(...event.jobs.filter((job) => job !== id).map((job) => ({ path: event.path, job })));
      }
      return;

    case 'write.started':
      state.writing = { before: event.before, after: event.after, branch: event.branch, landings: event.landings, undoes: event.undoes };
      for (const { id } of event.landings) state.last.landing = Math.max(state.last.landing, id);
      return;
    case 'write.ended':
      if (event.done && state.writing) {
        undo(state, state.writing.undoes, event.at);
        land(state, state.writing.landings, event.at);
      }
      state.writing = undefined;
      return;
    case 'edit.started':
      state.editing = event.edit;
      return;
    case 'edit.ended':
      state.editing = undefined;
      return;
    case 'landed':
      return land(state, event.landings, event.at, event.branch);
    case 'stage.narrowed':
      return narrow(state, event.landings, event.at);
  }
}

function append(agent: Agent, message: Message): void {
  agent.messages.push(message);
  if (message.role === 'assistant') clearDraft(agent);
  if (message.role === 'tool') agent.begun = agent.begun.filter((call) => call !== message.call);
}

function place(state: RunState, { agent: id, call, worker, reason }: Extract<RunEvent, { type: 'command.placed' }>): void {
  const agent = agentOf(state, id);
  agent.printed = undefined;
  if (call !== undefined) {
    agent.placements ??= {};
    agent.placements[call] = { worker, reason };
    return;
  }
  const jobs = id === LEAD ? Object.values(state.jobs).filter(({ status }) => status.is === 'merging' && status.step === 'checking') : [jobOf(state, id)];
  for (const job of jobs) job.checked = { ...job.checked, [id === LEAD ? 'project' : 'own']: { worker, reason } };
}

function clearDraft(agent: Agent): void {
  agent.draft = { text: '', reasoning: '' };
}

function move(job: Job, status: JobStatus, at: number): void {
  job.status = status;
  job.tally = undefined;
  if (['blocked', 'queued', 'idle'].includes(status.is)) job.approved = true;
  if (status.is === 'queued') job.collectedBy = undefined;
  if (status.is === 'running') job.startedAt ??= at;
  job.endedAt = isLive(job) ? undefined : (job.endedAt ?? at);
}

function reopen(state: RunState, job: Job, message: Message): void {
  const agent = agentOf(state, job.id);
  job.attemptFrom = agent.messages.length;
  append(agent, message);
}

function plan(state: RunState, { dispatch, jobs }: Extract<RunEvent, { type: 'dispatch.planned' }>): void {
  const { parent } = dispatch;
  // Only a damaged journal does this. Going on could run a job twice, or make one its own ancestor.
  if (dispatch.id !== state.dispatches.length + 1 || !state.agents[parent] || jobs.some(({ id }) => state.agents[id])) throw new Error(`Dispatch ${dispatch.id} is out of order.`);
  const replacements = new Map(jobs.map(({ id, spec }) => [spec.label, id]));
  const edited = state.dispatches.filter(({ call, parent: other }) => other === parent && call === dispatch.call).map(({ id }) => id);
  for (const earlier of Object.values(state.jobs)) {
    if (earlier.parent === parent) earlier.replacedBy ??= replacements.get(earlier.spec.label) ?? (edited.includes(earlier.dispatch) ? jobs[0]?.id : undefined);
  }
  const depth = (state.jobs[parent]?.depth ?? 0) + 1;
  for (const { id, spec, after } of jobs) {
    state.jobs[id] = { id, dispatch: dispatch.id, parent, depth, spec, after, status: { is: 'planned' }, repairs: 0, retries: 0, ownFrom: 0, attemptFrom: 0, overlaps: [] };
    if (dispatch.kind === 'team') jobOf(state, id).member = { delivers: [], told: [] };
    state.agents[id] = newAgent(id);
  }
  for (const id of jobs.flatMap(({ after }) => after)) jobOf(state, id);
  state.dispatches.push({ ...dispatch, jobs: jobs.map(({ id }) => id) });
}

function land(state: RunState, landings: Landing[], at: number, branch?: string): void {
  for (const landing of landings) {
    state.landings.push({ ...landing, turn: state.turn?.from ?? 0 });
    state.last.landing = Math.max(state.last.landing, landing.id);
    const job = state.jobs[landing.agent];
    const { verdict } = landing;
    // A staged job that is accepted file by file stays staged until `narrow` has seen its last file.
    if (job && job.status.is !== 'staged') move(job, landing.to === 'stage' ? { is: 'staged', verdict } : { is: 'landed', verdict, branch }, at);
  }
}

const landingsOf = (state: RunState, agent: string): Landing[] => state.landings.filter((landing) => landing.agent === agent);

function undo(state: RunState, ids: number[], at: number): void {
  const undone = state.landings.filter(({ id }) => ids.includes(id));
  state.landings = state.landings.filter(({ id }) => !ids.includes(id));
  for (const { agent } of undone) {
    const job = state.jobs[agent];
    if (job?.status.is === 'landed' && !landingsOf(state, agent).length) move(job, { is: 'undone' }, at);
  }
}

function narrow(state: RunState, narrowed: Landing[], at: number): void {
  state.landings = state.landings
    .map((landing) => ({ ...landing, ...narrowed.find(({ id }) => id === landing.id) }))
    .filter(({ files }) => files.length);
  for (const { agent, verdict } of narrowed) {
    const job = state.jobs[agent];
    const left = landingsOf(state, agent);
    const latest = left.at(-1);
    if (job && left.some(({ to }) => to === 'stage')) move(job, { is: 'staged', verdict }, at);
    else if (job) move(job, latest ? { is: 'landed', verdict: latest.verdict } : { is: 'discarded' }, at);
  }
}
