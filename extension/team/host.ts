import type { Model } from '../models/model';
import type { Buffers } from '../protocol/buffers';
import type { Settings } from '../protocol/settings';

/** Settings as they were written, and where, for error messages. */
export interface SettingsLayer {
  source: string;
  values: Record<string, unknown>;
  /** The file and line of a value. */
  locate?(keys: string[]): string;
}

/** `user` yields to the repository's files, within what a repository may set; `workspace` counts as the repository's; `overrides` beats everything. */
export type SettingsLayers = Partial<Record<'user' | 'workspace' | 'overrides', SettingsLayer>>;

/** What a front end gives the core. */
export interface Host {
  /** Any folder inside the user's checkout. */
  folder: string;
  /** Where journals and worktrees are kept. */
  home: string;
  /** Asked again for each message. */
  settings(): SettingsLayers | Promise<SettingsLayers>;
  /** Rejects with a `Problem` when there is no model or no key. */
  model(settings: Settings): Promise<Model>;
  /** The ids of the chosen provider's models, where it can list them. */
  models?(settings: Settings): Promise<string[]>;
  /** The package's `media` folder. */
  media: string;
  /** The user's home folder, for their own seats, skills and teams. */
  userHome: string;
  /** The path of a ripgrep binary. */
  ripgrep(): Promise<string>;
  buffers?: Buffers;
  /** A further message in a stored run keeps that run's settings, as options given on a command line are not given again. */
  carriesSettings?: boolean;
  /** How long the user has to cancel a nudge. */
  nudgeDelayMs: number;
  /** Command prefixes that need no approval. */
  allowed?: string[];
}
