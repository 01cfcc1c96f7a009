import type { Fleet } from '../remote/fleet';
import type { Outpost, Tenancy } from '../remote/outpost';
import { secretsOf } from '../remote/secrets';
import type { Place } from '../tools/place';
import { isDotenv } from './secrets';
import type { Team } from './team';

/** The run's remote workers. Nothing of them is loaded until a command could go to one. */
export class Workers {
  private fleet?: Promise<Fleet>;

  constructor(private readonly team: Team) {}

  get isSet(): boolean {
    return !!this.team.settings['workers.url'];
  }

  get secrets(): string[] {
    return secretsOf(this.team.settings['workers.url']);
  }

  /** The tenancy's place, with its commands going to workers where they can. */
  extend(tenancy: Tenancy): Place {
    const { place } = tenancy;
    if (!this.isSet) return place;
    let outpost: Promise<Outpost> | undefined;
    return {
      ...place,
      route: async (errand) => (await (outpost ??= this.open().then((fleet) => fleet.outpost(tenancy)))).route(errand),
      prepare: async (file) => {
        await place.prepare(file);
        if (file !== undefined) (await outpost)?.requireAtHome(file);
      },
    };
  }

  async close(): Promise<void> {
    await (await this.fleet)?.close();
  }

  private open(): Promise<Fleet> {
    const { team } = this;
    const { settings } = team;
    return (this.fleet ??= import('../remote/fleet').then(({ Fleet }) => new Fleet({
      address: { url: settings['workers.url'], ca: settings['workers.ca'] },
      shadow: team.repository.shadow,
      supplies: async () => (await team.supplies()).list(),
      isDotenv,
      hasSetup: !!settings.setup,
      setupTimeoutMs: settings.verifyTimeoutMs,
      emit: team.ledger.emit,
      warnOnce: (text) => team.warnOnce(text),
    })));
  }
}
