// A long run goes to another process or to the panel in parts, because reading one message takes as long as the message is large.
import { type Excerpt, excerptsOf, fillIn } from './excerpts';
import type { Agent, Job, RunState } from './state';

/** Jobs, agents, messages and spans in one part. */
const ITEMS = 250;

/** `spans` and `excerpts` carry on agents that have come before. */
export interface Part { jobs: Job[]; agents: Agent[]; spans: Pick<Agent, 'id' | 'spans'>[]; excerpts: Excerpt[] }

/**
 * The parts, with what `select` takes of each transcript, and the state without what they hold.
 * Later events change neither: all is copied but messages and earlier spans, which stay as they are.
 */
export function takeApart(state: RunState, select = (agent: Agent) => excerptsOf(agent, 0, Infinity)): { parts: Part[]; rest: RunState } {
  const parts: Part[] = [];
  let room = 0;
  const partFor = (items: number): Part => {
    if (items > room) {
      parts.push({ jobs: [], agents: [], spans: [], excerpts: [] });
      room = ITEMS;
    }
    room -= items;
    return parts.at(-1) as Part;
  };
  const { jobs, agents, ...rest } = structuredClone({
    ...state,
    agents: Object.values(state.agents).map((agent): Agent => ({ ...agent, messages: [], spans: agent.spans.slice(-1) })),
  });
  for (const job of Object.values(jobs)) partFor(1).jobs.push(job);
  for (const agent of agents) {
    const whole = state.agents[agent.id] as Agent;
    const spans = whole.spans.slice(0, -1).concat(agent.spans.splice(0));
    partFor(1).agents.push(agent);
    for (let from = 0; from < spans.length; from += ITEMS) {
      const more = spans.slice(from, from + ITEMS);
      partFor(more.length).spans.push({ id: agent.id, spans: more });
    }
    for (const excerpt of select(whole)) partFor(excerpt.messages.length).excerpts.push(excerpt);
  }
  return { parts, rest: { ...rest, jobs: {}, agents: {} } };
}

/** Fills `rest` in place, and returns it. */
export function putTogether(parts: Part[], rest: RunState): RunState {
  for (const part of parts) {
    for (const job of part.jobs) rest.jobs[job.id] = job;
    for (const agent of part.agents) rest.agents[agent.id] = agent;
    for (const { id, spans } of part.spans) rest.agents[id]?.spans.push(...spans);
    for (const excerpt of part.excerpts) fillIn(rest, excerpt);
  }
  return rest;
}
