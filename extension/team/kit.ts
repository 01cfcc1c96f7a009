import path from 'node:path';
import { repositoryInstructions } from '../agent/instructions';
import { type Seat, Seats } from '../agent/seats';
import { Skills } from '../agent/skills';
import { modelFor } from '../models/presets';
import { Problem } from '../protocol/problem';
import type { Preset, Settings, Tier } from '../protocol/settings';
import type { readServers } from '../tools/mcp/servers';
import type { Host } from './host';
import { loadTeams } from './team-specs';

/** What a repository and its user have written down for agents: seats, skills, teams, MCP servers and instructions. */
export class Kit {
  readonly instructions: string;
  private readonly instructionProblems: string[] = [];
  private declared?: ReturnType<typeof loadTeams>;

  private constructor(private readonly folders: { root: string; userHome: string }, readonly seats: Seats, readonly skills: Skills, readonly servers: ReturnType<typeof readServers>) {
    this.instructions = repositoryInstructions(folders.root, this.instructionProblems);
  }

  static async load({ userHome, media }: Host, root: string, settings: Settings): Promise<Kit> {
    const folders = { root, userHome, media };
    const [seats, skills, mcp] = await Promise.all([Seats.load(folders), Skills.load(folders), import('../tools/mcp/servers')]);
    return new Kit(folders, seats, skills, mcp.readServers(root, settings.mcpServers));
  }

  get teams(): ReturnType<typeof loadTeams> {
    return (this.declared ??= loadTeams(this.folders, this.seats));
  }

  /** Each names its file, line and cause. Those of teams are left for whoever lists or starts one. */
  get problems(): string[] {
    return [...this.instructionProblems, ...this.seats.problems, ...this.skills.problems, ...this.servers.problems];
  }
}

/** Stands for the provider in the model of a job that an outside agent does. */
const OUTSIDE = 'outside/';

/** The model that the user chose, and those of its provider that children may be given. */
export class ModelChoice {
  private constructor(readonly chosen: string, readonly available: string[] | undefined, private readonly settings: Settings) {}

  static async of(host: Host, settings: Settings, { provider, id }: { provider: string; id: string }): Promise<ModelChoice> {
    return new ModelChoice(`${provider}/${id}`, settings.pinModel ? undefined : await host.models?.(settings), settings);
  }

  get provider(): string {
    return this.chosen.slice(0, this.chosen.indexOf('/'));
  }

  /** `wanted` is what the user picked in editing a plan. */
  forSeat({ tier, outside }: Seat, preset?: Preset, wanted?: string): string {
    if (outside) return `${OUTSIDE}${path.basename(outside.command[0] ?? '')} (outside agent)`;
    if (!wanted || wanted.startsWith(OUTSIDE)) return this.forTier(tier, preset);
    if (!wanted.startsWith(`${this.provider}/`)) throw new Problem('usage', `Children use the provider that you chose, ${this.provider}, and ${wanted} is not one of its models.`);
    return wanted;
  }

  forTier(tier: Tier | undefined, preset: Preset = this.settings.preset): string {
    const { chosen, available, settings } = this;
    return !tier || settings.pinModel ? chosen : modelFor({ model: chosen, preset, overrides: settings.presets, available: available?.length ? available : undefined }, tier);
  }
}
