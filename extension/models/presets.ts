// media/presets.json gives each provider a ladder of three rungs, smallest first: the model to use, and a pattern for the ids on that rung.
import data from '../../media/presets.json';
import type { Preset, Settings, Tier } from '../protocol/settings';
import { parseModelName } from './providers';

export interface Choice {
  /** `<provider>/<id>`, as the user chose it. */
  model: string;
  preset: Preset;
  overrides: Settings['presets'];
  /** The ids that the provider lists. Those of `vscode` are `<vendor>/<id>`. */
  available?: string[];
}

type Ladder = { model: string; family: string }[];

const ladders: Record<string, Ladder | undefined> = data.providers;

const rungOf = (ladder: Ladder, id: string): number => ladder.findIndex(({ family }) => new RegExp(family, 'i').test(id.slice(id.lastIndexOf('/') + 1)));

/** `<provider>/<id>`, always of the chosen provider and, in the editor, of its vendor. Where no other model is known to fit, the chosen one. */
export function modelFor({ model, preset, overrides, available }: Choice, tier: Tier): string {
  const { provider, id } = parseModelName(model);
  const vendor = provider === 'vscode' ? id.slice(0, id.indexOf('/') + 1) : '';
  const offered = provider === 'vscode' ? (available ?? []).filter((each) => each.startsWith(vendor)) : available;

  const written = (overrides[preset]?.[tier] ?? '').trim().replace(new RegExp(`^${provider}/`), '');
  const override = written.includes('/') ? written : vendor + written;
  // Only a compatible server's own ids begin with another maker's name.
  const foreign = provider === 'vscode' ? !override.startsWith(vendor) : provider !== 'openai-compatible' && override.includes('/');
  if (written && !foreign && (available?.includes(override) ?? true)) return `${provider}/${override}`;

  const ladder = provider === 'vscode' ? Object.values(data.providers).find((each) => rungOf(each, id) >= 0) : ladders[provider];
  return `${provider}/${(ladder && step(ladder, id, data.presets[preset][tier], offered)) ?? id}`;
}

function step(ladder: Ladder, id: string, move: string, offered?: string[]): string | undefined {
  const from = rungOf(ladder, id);
  const to = { small: 0, middle: 1, large: 2, down: from - 1, up: from + 1 }[move] ?? from;
  const usual = ladder[to]?.model;
  if (from < 0 || to === from || !usual) return undefined;
  if (!offered) return usual;
  const version = (each: string) => Number(/\d+([.-]\d(?!\d))?/.exec(each.slice(each.lastIndexOf('/') + 1))?.[0].replace('-', '.') ?? 0);
  const fitting = offered.filter((each) => rungOf(ladder, each) === to).sort((a, b) => version(b) - version(a) || a.length - b.length);
  return fitting.find((each) => `/${each}`.endsWith(`/${usual}`)) ?? fitting[0];
}

/** The tier of a team member's category: from the user's table, else the built-in one, else `standard`. */
export function tierOfCategory(category: string, table: Settings['categories']): Tier {
  const key = (name: string) => name.trim().toLowerCase().replace(/[\s_]+/g, '-');
  const entries = [...Object.entries(table), ...Object.entries(data.categories as Settings['categories'])];
  return entries.find(([name]) => key(name) === key(category))?.[1] ?? 'standard';
}
