import type { Preset, Settings, Tier } from './settings';

export const PRESETS = ['balanced', 'cheap', 'frontier'] as const;
export const TIERS = ['fast', 'standard', 'strong'] as const;

/** What a front end offers the user to choose from. */
export interface Catalogue {
  settings: Omit<Settings, 'mcpServers'>;
  /** The seats that the lead may delegate to. */
  seats: { name: string; description: string; writes: boolean }[];
  /** `<provider>/<id>` for each preset and tier, with the chosen provider. Empty while no model can be had. */
  presets: Partial<Record<Preset, Record<Tier, string>>>;
  /** `<provider>/<id>` of every model that a child may be given. */
  models: string[];
  teams: { name: string; description: string; members: string[]; source: string }[];
  /** Files that could not be read, each with its line and cause. */
  problems: string[];
}

/** What `Team: Set Up Repository` would write. With no `files`, the repository is set up already. */
export interface SetUpPlan {
  verify?: string;
  setup?: string;
  /** Paths from the root, each with its whole new text. */
  files: { path: string; text: string; exists: boolean }[];
}
