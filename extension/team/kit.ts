import { repositoryInstructions } from '../agent/instructions';
import { Seats } from '../agent/seats';
import { Skills } from '../agent/skills';
import { modelFor } from '../models/presets';
import type { Preset, Settings, Tier } from '../protocol/settings';
import { readServers } from '../tools/mcp/servers';
import type { Host } from './host';
import { loadTeams } from './team-specs';

/** What a repository and its user have written down for agents: seats, skills, teams, MCP servers and instructions. */
export class Kit {
  readonly instructions: string;
  readonly servers: ReturnType<typeof readServers>;
  private declared?: ReturnType<typeof loadTeams>;

  private constructor(private readonly folders: { root: string; userHome: string }, readonly seats: Seats, readonly skills: Skills, settings: Settings) {
    this.instructions = repositoryInstructions(folders.root);
    this.servers = readServers(folders.root, settings.mcpServers);
  }

  static async load({ userHome, media }: Host, root: string, settings: Settings): Promise<Kit> {
    const folders = { root, userHome, media };
    const [seats, skills] = await Promise.all([Seats.load(folders), Skills.load(folders)]);
    return new Kit(folders, seats, skills, settings);
  }

  get teams(): ReturnType<typeof loadTeams> {
    return (this.declared ??= loadTeams(this.folders, this.seats));
  }

  /** Each names its file, line and cause. Those of teams are left for whoever lists or starts one. */
  get problems(): string[] {
    return [...this.seats.problems, ...this.skills.problems, ...this.servers.problems];
  }
}

/** The model that the user chose, and those of its provider that children may be given. */
export class ModelChoice {
  private constructor(readonly chosen: string, readonly available: string[] | undefined, private readonly settings: Settings) {}

  static async of(host: Host, settings: Settings, { provider, id }: { provider: string; id: string }): Promise<ModelChoice> {
    return new ModelChoice(`${provider}/${id}`, settings.pinModel ? undefined : await host.models?.(settings), settings);
  }

  get provider(): string {
    return this.chosen.slice(0, this.chosen.indexOf('/'));
  }

  forTier(tier: Tier | undefined, preset: Preset = this.settings.preset): string {
    const { chosen, available, settings } = this;
    return !tier || settings.pinModel ? chosen : modelFor({ model: chosen, preset, overrides: settings.presets, available: available?.length ? available : undefined }, tier);
  }
}
