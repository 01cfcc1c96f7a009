import { prompt } from '../agent/prompts';
import { isReady } from '../protocol/card-state';
import type { Outcome } from '../protocol/events';
import type { UserMessage } from '../protocol/messages';
import { fromHost } from '../protocol/speech';
import { agentOf, isAddressed, isCheckpoint, isLive, LEAD, type Turn } from '../protocol/state';
import { listText } from '../protocol/wording';
import { Halt } from './interruptions';
import { arrived, handOver, openProposals, proposalsText } from './results';
import { cardLine } from './shared-board';
import type { Post } from './tools/gated';

const DEEP_WORK_TURNS = 3;

/** What the host does after the lead has answered: waits for whatever is still working, and wakes the lead only when it is needed. */
export class Vigil {
  private readonly shown = new Set<number>();
  /** How the board stood when the lead was last told that nothing moves. */
  private stalledAt?: string;

  constructor(private readonly post: Post) {}

  /** The turn's outcome, or undefined when the lead has something to answer. */
  async keep(answer: Outcome): Promise<Outcome | undefined> {
    const { worker, window } = this.post;
    const { team, scope, watch } = worker;
    const { state, ledger, crew } = team;
    const lead = agentOf(state, LEAD);
    const jobs = () => Object.values(state.jobs);
    // At a checkpoint only the user wakes the lead.
    const paused = isCheckpoint(answer.text);
    const by = `wake-${lead.messages.length}`;
    const called = () => (paused ? lead.inbox.some(({ from }) => from === 'user') : isAddressed(lead) || arrived(state, LEAD, by).length > 0);

    for (;;) {
      for (const { id } of openProposals(state)) if (paused || this.shown.has(id)) ledger.emit({ type: 'proposal.answered', id, answer: prompt('proposal-unanswered') });
      const over = () => called() || openProposals(state).length > 0 || !jobs().some(isLive);
      if (!over()) await watch.paused({ is: 'waiting' }, () => ledger.until(over, scope.signal));
      if (!paused || !openProposals(state).length) break;
    }
    if (team.board.lastHalt && jobs().some(({ status }) => status.is === 'stopped' && status.withRun)) throw new Halt(team.board.lastHalt.outcome, team.board.lastHalt.message);
    if (paused) return called() ? undefined : answer;

    for (const { id } of openProposals(state)) this.shown.add(id);
    const results = arrived(state, LEAD, by);
    if (results.length) return this.wake(prompt('arrived', { report: handOver(team, LEAD, results, { by, notes: [], window: window() }) }));
    if (openProposals(state).length) return this.wake(proposalsText(state));
    if (called()) return undefined;

    const open = [...crew.openCards.map((card) => cardLine(card, state.cards)), ...crew.members.filter(({ member, status }) => status.is === 'idle' && member?.shutdown === 'requested').map(({ spec }) => `the shutdown of ${spec.label}`)];
    if (state.team && open.length) {
      const standing = open.join();
      if (standing === this.stalledAt) return { is: 'failed', text: `The team is idle and nothing moves. Its work is saved. Still open: ${listText(open)}.` };
      this.stalledAt = standing;
      return this.wake(prompt('stalled', { open: listText(open, 12) }));
    }
    if (this.goesDeeper()) return this.wake(prompt('deep-work-next'), 'deep-work');
    if (!state.team || state.team.keep) return answer;
    await watch.paused({ is: 'waiting' }, () => crew.close(false, scope.signal));
    return this.keep(answer);
  }

  private goesDeeper(): boolean {
    const { state, settings, cards } = this.post.worker.team;
    const turns = agentOf(state, LEAD).messages.slice((state.turn as Turn).from).filter((message) => message.role === 'user' && message.cue === 'deep-work').length;
    return settings.deepWork && state.turn?.mode !== 'plan' && turns < DEEP_WORK_TURNS && Object.values(cards.sync()).some((card) => isReady(card, state.cards));
  }

  private wake(text: string, cue: UserMessage['cue'] = 'wake'): undefined {
    this.post.worker.team.ledger.emit({ type: 'message', agent: LEAD, message: fromHost(text, cue) });
  }
}
