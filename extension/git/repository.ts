import fs from 'node:fs';
import path from 'node:path';
import type { Buffers } from '../protocol/buffers';
import { Problem } from '../protocol/problem';
import { CardFile } from '../store/cards';
import { Consents } from '../store/consents';
import { readText, setMarker } from '../store/files';
import { stateFolder } from '../store/home';
import { Runs } from '../store/journal';
import { withLock } from '../store/lock';
import { Memory } from '../store/memory';
import { Checkout } from './checkout';
import { Pool } from './pool';
import { Shadow } from './shadow';
import { Snapshots } from './snapshots';

/** A checkout with everything that Fanout keeps for it. */
export class Repository {
  readonly home: string;
  readonly folder: string;
  readonly shadow: Shadow;
  readonly snapshots: Snapshots;
  readonly pool: Pool;
  readonly runs: Runs;
  readonly consents: Consents;
  readonly cards: CardFile;
  readonly memory: Memory;

  constructor(readonly checkout: Checkout, home: string, readonly buffers?: Buffers) {
    this.folder = stateFolder(home, checkout.root);
    this.home = fs.realpathSync.native(home);
    this.shadow = new Shadow(checkout, this.folder);
    this.snapshots = new Snapshots(this.shadow, buffers);
    this.pool = new Pool(this.shadow, this.folder);
    this.runs = new Runs(this.folder);
    this.consents = new Consents(this.folder);
    this.cards = new CardFile(this.folder);
    this.memory = new Memory(this.folder);
  }

  static async open(folder: string, home: string, buffers?: Buffers): Promise<Repository> {
    const checkout = await Checkout.locate(folder);
    const inside = checkout.relative(path.resolve(home));
    if (inside !== undefined && !(await checkout.git.text(['check-ignore', '--', path.join(home, 'repos')], { allow: [1] }))) {
      throw new Problem('settings', `Fanout's state folder ${home} is inside the repository, so it would snapshot itself. Have git ignore it, or set FANOUT_HOME to a folder elsewhere.`);
    }
    return new Repository(checkout, home, buffers);
  }

  /** The run whose write to the checkout has begun and not ended, which whoever comes next must settle. */
  writer(): string | undefined {
    return readText(path.join(this.folder, 'writer')) || undefined;
  }

  markWriter(run: string | undefined): void {
    setMarker(path.join(this.folder, 'writer'), run);
  }

  /** Only one window or process at a time writes to a checkout. */
  landing<T>(action: () => Promise<T>, signal?: AbortSignal): Promise<T> {
    return withLock(path.join(this.folder, 'locks', 'landing'), action, signal);
  }
}
