// A long run goes to the panel in parts, because reading one message takes the page as long as the message is large.
import type { Agent, Job, RunState } from './state';

/** Jobs, agents, messages and spans in one part. */
const ITEMS = 500;

/** An agent that has come before brings only more messages and spans. */
export interface Part { jobs: Job[]; agents: Agent[] }

/** The parts, and the state without what they hold. Nothing is copied in depth. */
export function takeApart(state: RunState): { parts: Part[]; rest: RunState } {
  const parts: Part[] = [];
  let room = 0;
  const partFor = (items: number): Part => {
    if (items > room) {
      parts.push({ jobs: [], agents: [] });
      room = ITEMS;
    }
    room -= items;
    return parts.at(-1) as Part;
  };
  for (const job of Object.values(state.jobs)) partFor(1).jobs.push(job);
  for (const agent of Object.values(state.agents)) {
    for (let from = 0; !from || from < Math.max(agent.messages.length, agent.spans.length); from += ITEMS / 2) {
      const [messages, spans] = [agent.messages.slice(from, from + ITEMS / 2), agent.spans.slice(from, from + ITEMS / 2)];
      partFor(1 + messages.length + spans.length).agents.push({ ...agent, messages, spans });
    }
  }
  return { parts, rest: { ...state, jobs: {}, agents: {} } };
}

/** Fills `rest` in place, and returns it. */
export function putTogether(parts: Part[], rest: RunState): RunState {
  for (const { jobs, agents } of parts) {
    for (const job of jobs) rest.jobs[job.id] = job;
    for (const agent of agents) {
      const begun = rest.agents[agent.id];
      begun?.messages.push(...agent.messages);
      begun?.spans.push(...agent.spans);
      rest.agents[agent.id] ??= agent;
    }
  }
  return rest;
}
