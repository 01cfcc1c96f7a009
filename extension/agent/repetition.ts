import type { Call, Message } from '../protocol/messages';
import { callsOf } from '../protocol/speech';

export const REPEATS_TO_WARN = 3;
export const REPEATS_TO_ABORT = 5;
const LONGEST_CYCLE = 4;

/**
 * How many times running the latest step, or a short cycle of steps, has had the same results. Waits are left out.
 * Dispatches also count by themselves, whatever came back and whatever was done between them.
 */
export function repeats(messages: Message[]): number {
  const results = new Map(messages.flatMap((message) => (message.role === 'tool' ? [[message.call, message] as const] : [])));
  const steps = messages.flatMap((message) => (message.role === 'assistant' ? [callsOf(message).filter(({ id }) => !results.get(id)?.waiting)] : []));
  const latest = steps.at(-1);
  if (!latest?.length) return 0;
  const isDispatch = ({ name }: Call) => name === 'task';
  const count = (sequence: Call[][]) =>
    repeatsAtEnd(sequence.filter((calls) => calls.length).slice(-LONGEST_CYCLE * REPEATS_TO_ABORT).map((calls) =>
      calls.map((call) => `${call.name}\0${call.input}\0${isDispatch(call) ? '' : results.get(call.id)?.text}`).join('\0')));
  return Math.max(count(steps), latest.some(isDispatch) ? count(steps.map((calls) => calls.filter(isDispatch))) : 0);
}

function repeatsAtEnd(steps: string[]): number {
  let most = 1;
  for (let period = 1; period <= LONGEST_CYCLE; period++) {
    let length = period;
    while (length < steps.length && steps.at(-1 - length) === steps.at(-1 - length + period)) length++;
    most = Math.max(most, Math.floor(length / period));
  }
  return most;
}
