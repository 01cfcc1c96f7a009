import type { Footing } from '../agent/harness';
import type { Activity } from '../protocol/events';
import type { Answer, Ask } from '../protocol/questions';
import type { ToolContext } from '../tools/tool';
import type { Site } from './launch';
import type { Program } from './program';

/** Everything that an outside agent's loop needs from its owner. */
export interface OutsideHarness extends Footing, Pick<ToolContext, 'readOnly' | 'change'> {
  program: Program;
  site: Site;
  /** Asks the user, with the agent's clocks stopped. `withdrawn` takes the question back. */
  ask(question: Ask, withdrawn: AbortSignal): Promise<Answer>;
  /** A sign of life, for the watchdog and the card. */
  heard(activity: Activity): void;
  /** A call is running, until `done` resolves. */
  supervise(detail: string, done: Promise<void>): void;
  /** The run's budget. `wait` resolves once there is some left. */
  budget: { isSpent(): boolean; wait(): Promise<void> };
}
