// A long run goes to the panel in parts, because reading one message takes the page as long as the message is large.
import type { Agent, Job, RunState } from './state';

/** Jobs, agents, messages and spans in one part. */
const ITEMS = 500;

/** `more` carries on agents that have come before. */
export interface Part { jobs: Job[]; agents: Agent[]; more: Pick<Agent, 'id' | 'messages' | 'spans'>[] }

/** The parts, and the state without what they hold. Later events change neither: all is copied but messages and earlier spans, which stay as they are. */
export function takeApart(state: RunState): { parts: Part[]; rest: RunState } {
  const parts: Part[] = [];
  let room = 0;
  const partFor = (items: number): Part => {
    if (items > room) {
      parts.push({ jobs: [], agents: [], more: [] });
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
    const { id, messages, spans: own } = state.agents[agent.id] as Agent;
    const spans = own.slice(0, -1).concat(agent.spans.splice(0));
    partFor(1).agents.push(agent);
    for (let from = 0; from < Math.max(messages.length, spans.length); from += ITEMS / 2) {
      const more = { id, messages: messages.slice(from, from + ITEMS / 2), spans: spans.slice(from, from + ITEMS / 2) };
      partFor(more.messages.length + more.spans.length).more.push(more);
    }
  }
  return { parts, rest: { ...rest, jobs: {}, agents: {} } };
}

/** Fills `rest` in place, and returns it. */
export function putTogether(parts: Part[], rest: RunState): RunState {
  for (const { jobs, agents, more } of parts) {
    for (const job of jobs) rest.jobs[job.id] = job;
    for (const agent of agents) rest.agents[agent.id] = agent;
    for (const { id, messages, spans } of more) {
      rest.agents[id]?.messages.push(...messages);
      rest.agents[id]?.spans.push(...spans);
    }
  }
  return rest;
}
