import type { Ending } from '../agent/harness';
import { afterReply } from '../agent/loop';
import { prompt } from '../agent/prompts';
import type { Message } from '../protocol/messages';
import { callsOf, fromHost } from '../protocol/speech';
import { isAddressed } from '../protocol/state';
import type { OutsideHarness } from './harness';
import { Visit } from './visit';

/**
 * Prompts an outside agent until it ends, and then ends its processes. Like our own loop it decides from the transcript
 * alone, so the same call starts it, sends it back to repair its work, and carries it on after a crash. Each of its calls is a step.
 */
export async function converse(harness: OutsideHarness): Promise<Ending> {
  const { agent, signal, budget } = harness;
  const add = (message: Message) => harness.emit({ type: 'message', agent: agent.id, message });
  const work = () => agent.messages.slice(harness.from());
  const limit = () => harness.limit(work().filter((message) => message.role === 'assistant' && callsOf(message).length).length);
  let visit: Visit | undefined;
  try {
    for (;;) {
      signal.throwIfAborted();
      const last = work().at(-1);
      const hasReplied = last?.role === 'assistant' && !callsOf(last).length;
      const next = hasReplied && !isAddressed(agent) ? afterReply(last, work()) : undefined;
      if (next && 'is' in next) return next;
      const reached = limit();
      if (reached) return { is: 'incomplete', cause: `it reached ${reached}`, watchdog: true };
      await budget.wait();
      if (next) add(next);
      else if (!hasReplied && last?.role !== 'user') add(fromHost(prompt('outside-interrupted')));
      if (agent.inbox.length) harness.emit({ type: 'mail.delivered', agent: agent.id });
      if (await (visit ??= new Visit(harness)).takeTurn(() => !limit() && !budget.isSpent())) continue;
      // Its tools cannot be taken away, so its process is.
      await visit.close();
      visit = undefined;
    }
  } finally {
    await visit?.close();
  }
}
