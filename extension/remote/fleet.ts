import { createHash } from 'node:crypto';
import os from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Shadow } from '../git/shadow';
import type { LiveEvent, StoredEvent } from '../protocol/events';
import { messageOf } from '../protocol/problem';
import { Link } from './link';
import { Outpost, type Tenancy } from './outpost';
import type { Address } from './redis';
import { newId, Project } from './wire';

/** How long a command waits for Redis when it is known to have been away. */
const RETRY_WAIT_MS = 300;

/** What the workers' side of a run needs from the rest. */
export interface Home {
  address: Address;
  shadow: Shadow;
  /** The ignored paths that worktrees get from the checkout. */
  supplies(): Promise<string[]>;
  isDotenv: (file: string) => boolean;
  /** The user's `setup` setting says how a tree is readied from nothing. */
  hasSetup: boolean;
  setupTimeoutMs: number;
  emit(event: StoredEvent | LiveEvent): void;
  warnOnce(text: string): void;
}

/** The workers, as one run sees them: whether they can be used, and what it has learnt about them. */
export class Fleet {
  readonly id = newId();
  readonly project: Project;
  /** Why every command stays on this machine from now on. */
  barred?: string;
  /** By agent: why its commands stay on this machine, in its later attempts too. */
  readonly homebound = new Map<string, string>();
  /** The ignored paths that `setup` last made on a worker. */
  installed?: string[];
  /** Commands that have passed on a worker. */
  readonly proven = new Set<string>();
  setupNeedsNetwork = false;
  /** The place in each worktree that may still send commands. */
  private readonly places = new Map<string, string>();
  private link?: Link;
  private opening?: Promise<Link>;
  private away = false;

  constructor(readonly home: Home) {
    const { checkout } = home.shadow;
    const excludes = checkout.excludes();
    const id = createHash('sha256').update(JSON.stringify([os.hostname(), checkout.root, checkout.objectFormat, excludes])).digest('hex').slice(0, 24);
    this.project = { id, excludes, format: Project.shape.format.parse(checkout.objectFormat) };
  }

  outpost(tenancy: Tenancy): Outpost {
    const id = newId();
    const { root } = tenancy.place;
    this.places.set(root, id);
    return new Outpost(this, id, tenancy, () => this.places.get(root) === id && this.places.delete(root));
  }

  /** A link with a worker at its other end. Without one, the user has been told. */
  async reach(): Promise<Link | undefined> {
    try {
      const link = await this.connected();
      if (link && !link.workers.size) await link.survey();
      if (!link) return undefined;
      if (!link.workers.size) return this.lose(link.foreign ? 'those that are running are from another version of Fanout' : 'none is running. Start one with "fanout worker"');
      if (this.away) this.home.emit({ type: 'notice', level: 'info', text: 'Workers are available again.' });
      this.away = false;
      return link;
    } catch (error) {
      return this.lose(messageOf(error));
    }
  }

  /** Tells the user once, however many commands find the workers gone. */
  lose(cause: string): undefined {
    if (!this.away) this.home.warnOnce(`Commands run on this machine until a worker can be reached: ${cause}.`);
    this.away = true;
    return undefined;
  }

  bar(reason: string, advice: string): void {
    if (!this.barred) this.home.warnOnce(`Commands run on this machine, not on workers: ${reason}. ${advice}`);
    this.barred ??= reason;
  }

  async close(): Promise<void> {
    await (await (this.opening?.catch(() => undefined) ?? this.link))?.close();
  }

  private async connected(): Promise<Link | undefined> {
    if (this.link && !this.link.signal.aborted) return this.link;
    this.opening ??= Link.open(this.home.address, this.id, () => [...this.places.values()]).then((link) => (this.link = link)).finally(() => (this.opening = undefined));
    return this.away ? Promise.race([this.opening, sleep(RETRY_WAIT_MS, undefined, { ref: false })]) : this.opening;
  }
}
