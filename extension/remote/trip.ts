import { Problem } from '../protocol/problem';
import { LONGEST_DELAY_MS } from '../protocol/settings';
import { oneLine } from '../protocol/wording';
import type { Errand } from '../tools/shell';
import { Delivery, type Observer, type Outcome } from './delivery';
import type { Fleet } from './fleet';
import type { Mooring, Tenancy } from './outpost';
import { packMissing } from './packs';
import { encodeResult } from './results';
import { INLINE_BYTES, type Order, PROTOCOL } from './wire';

export interface Trees {
  base: string;
  tree: string;
}

/** `remade` is what was made again first, because the worktree that had it is gone. */
export type Ran = Extract<Outcome, { is: 'ended' }> & { remade?: Mooring['kept'] };

type Work = Pick<Order, 'command' | 'kind' | 'network' | 'timeoutMs' | 'edits' | 'resumes'>;

/** One command's way to a worker and back. The agent's clocks run only while the command does. */
export class Trip {
  private pause?: { detail: string; resume: (() => void) | undefined };

  constructor(
    private readonly fleet: Fleet,
    private readonly place: string,
    private readonly tenancy: Tenancy,
    private readonly errand: Errand,
    private readonly trees: Trees,
    private readonly placed: (worker: string) => void,
  ) {}

  /** Undefined when no worker can be reached. Rejects when one could not do it. */
  async run(kind: Order['kind'], mooring?: Mooring): Promise<Ran | undefined> {
    const { command, network = false, timeoutMs } = this.errand;
    const work = { command, kind, network, timeoutMs: Math.min(timeoutMs, LONGEST_DELAY_MS) };
    try {
      const first = await this.deliver({ ...work, resumes: !!mooring?.kept.size, edits: mooring && (await this.editsSince(mooring.tree)) }, mooring?.worker);
      if (first !== 'deserted') return first;
      const { worker, remade } = await this.remake(mooring?.kept ?? new Map<string, string>());
      const second = await this.deliver(work, worker);
      return second === 'deserted' ? undefined : second && { ...second, remade };
    } finally {
      this.pause?.resume?.();
    }
  }

  private async editsSince(since: string): Promise<Order['edits']> {
    const { fleet, tenancy, trees: { tree } } = this;
    const files = tree === since ? undefined : await encodeResult(fleet.home.shadow, tenancy.place.root, since, tree, INLINE_BYTES).catch(() => undefined);
    return files && { since, files: files.toString('base64') };
  }

  /** Runs the commands that made these ignored files in another worktree. What else they change is left there, and undone by the next job. */
  private async remake(kept: Mooring['kept']): Promise<{ worker?: string; remade: Mooring['kept'] }> {
    let last: Ran | undefined;
    for (const command of new Set(kept.values())) {
      if (command === undefined) continue;
      const ran = await this.deliver({ command, kind: 'remake', network: false, timeoutMs: this.longest }, last?.worker);
      if (!ran || ran === 'deserted') return { remade: new Map() };
      last = ran;
    }
    return { worker: last?.worker, remade: new Map([...kept].filter(([file]) => last?.kept.includes(file))) };
  }

  private get longest(): number {
    return Math.min(this.fleet.home.setupTimeoutMs, LONGEST_DELAY_MS);
  }

  /** As at home, the user is asked about the network only once `setup` has shown that it cannot do without. */
  private async deliver(work: Work, worker: string | undefined, online = this.fleet.setupNeedsNetwork): Promise<Ran | 'deserted' | undefined> {
    const { fleet, tenancy, errand: { signal } } = this;
    const link = await fleet.reach();
    if (!link) return undefined;
    if (worker && !link.workers.has(worker)) await link.survey().catch(() => undefined);
    if (worker && !link.workers.has(worker)) return 'deserted';
    const command = tenancy.setup();
    if (command && !(await tenancy.allowsSetup(command, online, signal))) throw new Problem('refused', `\`setup\` was not allowed to ${online ? 'use the network, and fails on a worker without' : 'run'}`);
    const setup = command ? { command, network: online, timeoutMs: this.longest } : undefined;
    const order: Order = { v: PROTOCOL, home: fleet.id, place: this.place, project: fleet.project, root: tenancy.place.root, setup, ...this.trees, ...work };

    const outcome = await new Delivery(link, order, worker, this.observer(work)).run(signal).catch((error: unknown) => {
      if (signal.aborted || !link.signal.aborted) throw error;
      return fleet.lose((link.signal.reason as Error).message);
    });
    switch (outcome?.is) {
      case undefined:
        return undefined;
      case 'deserted':
        return worker ? 'deserted' : this.deliver(work, undefined, online);
      case 'setup-failed':
        if (online) throw new Problem('failed', `\`setup\` failed on ${outcome.name}: ${oneLine(outcome.output.slice(-300), 300)}`);
        return this.deliver(work, worker, true);
      case 'ended':
        fleet.setupNeedsNetwork ||= online;
        return outcome;
    }
  }

  private observer({ kind }: Work): Observer {
    const { fleet: { home }, tenancy: { agent }, errand, trees } = this;
    return {
      pack: (has) => packMissing(home.shadow, [trees.base, trees.tree], has, home.isDotenv),
      waiting: (detail) => this.wait(detail),
      started: (name) => {
        if (kind === 'remake') return this.wait(`making its ignored files again on ${name}`);
        this.wait(undefined);
        errand.onStart?.();
        this.placed(name);
      },
      output: (text) => home.emit({ type: 'output', agent, text }),
    };
  }

  private wait(detail: string | undefined): void {
    const { pause } = this;
    if (detail === pause?.detail) return;
    this.pause = detail === undefined ? undefined : { detail, resume: this.errand.pause?.(detail) };
    pause?.resume?.();
  }
}
