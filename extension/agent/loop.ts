import type { AssistantMessage, Message, UserMessage } from '../protocol/messages';
import { callsOf, fromHost, textOf } from '../protocol/speech';
import { isAddressed } from '../protocol/state';
import { ownTurn } from '../system/pace';
import { runCalls } from './calls';
import { Conversation } from './conversation';
import type { Ending, Harness } from './harness';
import { finalText, unansweredCalls } from './history';
import { prompt } from './prompts';
import { repeats, REPEATS_TO_ABORT, REPEATS_TO_WARN } from './repetition';

const CONTINUATIONS = 2;

/**
 * Runs an agent until it ends. Each pass decides from the transcript alone, so the same call starts an agent,
 * sends it back to repair its work, and carries it on after a crash.
 */
export async function runAgent(harness: Harness): Promise<Ending> {
  const { agent, signal } = harness;
  const conversation = new Conversation(harness);
  const add = (message: Message) => harness.emit({ type: 'message', agent: agent.id, message });
  for (;;) {
    await ownTurn();
    signal.throwIfAborted();
    const work = agent.messages.slice(harness.from());
    const last = work.at(-1);
    const steps = work.filter(({ role }) => role === 'assistant').length;
    const limit = harness.limit(steps);
    const lastTurn = cues(work, 'last-turn') > 0;
    if (lastTurn && last?.role === 'assistant') return { is: 'incomplete', cause: `it reached ${limit ?? 'its limit'}`, watchdog: true };

    const calls = unansweredCalls(work);
    if (calls.length) {
      await runCalls(harness, calls);
      continue;
    }

    if (last?.role === 'tool' && harness.yields()) return { is: 'yielded' };
    if (last?.role === 'assistant' && !isAddressed(agent)) {
      const next = afterReply(last, work);
      if ('is' in next) return next;
      add(next);
    } else if (last?.role === 'tool' && harness.watchesLoops) {
      const count = repeats(work);
      if (count >= REPEATS_TO_ABORT) return { is: 'incomplete', cause: 'it kept repeating the same calls', watchdog: true };
      if (count >= REPEATS_TO_WARN) add(fromHost(prompt('repeating'), 'repeating'));
    }
    if (agent.inbox.length) harness.emit({ type: 'mail.delivered', agent: agent.id });
    if (limit && !lastTurn) add(fromHost(prompt('last-turn', { limit }), 'last-turn'));
    add(await conversation.next({ textOnly: !!limit || lastTurn }));
  }
}

/** What follows a reply with no calls: an ending, or a prompt to go on. */
export function afterReply(reply: AssistantMessage, work: Message[]): Ending | UserMessage {
  const recent = work.slice(work.findLastIndex((message) => message.role === 'assistant' && callsOf(message).length > 0) + 1);
  if (reply.finish === 'refusal') return { is: 'incomplete', cause: 'the model refused to answer' };
  if (reply.finish === 'length') {
    return cues(recent, 'cut-off') < CONTINUATIONS ? fromHost(prompt('cut-off'), 'cut-off') : { is: 'incomplete', cause: 'its reply kept hitting the length limit' };
  }
  if (!textOf(reply)) return cues(recent, 'empty') ? { is: 'incomplete', cause: 'its reply was empty' } : fromHost(prompt('empty'), 'empty');
  return { is: 'answered', text: finalText(work) };
}

const cues = (messages: Message[], cue: UserMessage['cue']) => messages.filter((message) => message.role === 'user' && message.cue === cue).length;
