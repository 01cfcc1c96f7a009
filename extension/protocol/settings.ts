import * as z from 'zod';
import { PRESETS, TIERS } from './catalogue';

/** Timers overflow past this many milliseconds. */
export const LONGEST_DELAY_MS = 2 ** 31 - 1;

const count = (max: number) => z.int().min(1).max(max);
const positive = z.number().positive();
// `--set verify=true` arrives as JSON, but names a command.
const command = z.preprocess((value) => (typeof value === 'boolean' ? String(value) : (value ?? '')), z.string().trim()).default('');
const choice = <const T extends readonly [string, ...string[]]>(...values: T) =>
  z.preprocess((value) => (typeof value === 'string' ? value.trim().toLowerCase() : value), z.enum(values));

const isRedisUrl = (text: string) => !text || (/^rediss?:\/\/([^/?#]*@)?[^/?#@]+(\/\d*)?$/.test(text) && !/%(?![0-9a-f]{2})/i.test(text) && URL.canParse(text));

export const Tier = z.enum(TIERS);
export type Tier = z.infer<typeof Tier>;

export const Preset = z.enum(PRESETS);
export type Preset = z.infer<typeof Preset>;

/** Every setting, under its dotted name. An empty string or a zero means "not set". */
export const Settings = z.object({
  model: z.string().trim().default(''),
  baseUrl: z.string().trim().default(''),
  /** Every seat uses `model`, whatever the preset. `--model` sets it. */
  pinModel: z.boolean().default(false),
  preset: choice(...PRESETS).default('balanced'),
  /** Model ids of the chosen provider, by preset and tier, in place of the built-in ones. */
  presets: z.partialRecord(Preset, z.partialRecord(Tier, z.string())).default({}),
  /** The tier of a team member's category, in place of the built-in one. */
  categories: z.record(z.string(), Tier).default({}),
  register: z.preprocess((value) => (value === false ? 'off' : value), choice('concise', 'natural', 'off')).default('concise'),
  /** As `servers` in .vscode/mcp.json. It may hold secrets, so it is never journaled. */
  mcpServers: z.record(z.string(), z.unknown()).default({}),
  review: z.boolean().default(false),
  /** Team members that work at once, unless the team's spec says. */
  maxTeamConcurrent: count(8).default(4),
  boardSnapshot: z.boolean().default(true),
  deepWork: z.boolean().default(false),
  team: choice('off', 'ask', 'auto').default('ask'),
  maxSubagents: count(64).default(8),
  maxConcurrent: count(64).default(8),
  maxDepth: count(8).default(2),
  verify: command,
  verifyTimeoutMs: positive.default(900_000),
  setup: command,
  landing: choice('auto', 'review', 'branch').default('auto'),
  sandbox: choice('auto', 'off').default('auto'),
  /** It may hold a password, so it is never journaled or shown. */
  'workers.url': z.string().trim().refine(isRedisUrl, 'It must be redis://[user:password@]host[:port][/db], or rediss:// for TLS, with any special characters in the password percent-encoded').default(''),
  /** A PEM file with the authority that signed the Redis server's certificate. */
  'workers.ca': z.string().trim().default(''),
  'budget.tokens': positive.default(20_000_000),
  'budget.usd': positive.default(20),
  'budget.requests': positive.default(1000),
  contextWindow: z.int().min(0).default(0),
  'watchdog.enabled': z.boolean().default(true),
  'watchdog.wallClockMs': positive.default(1_200_000),
  'watchdog.idleMs': positive.default(900_000),
  'watchdog.streamStallMs': positive.default(300_000),
  'watchdog.checkMs': positive.default(10_000),
});
export type Settings = z.infer<typeof Settings>;
export type SettingName = keyof Settings;

/** The settings that may hold secrets, as they are journaled and shown. */
export const CONCEALED = { mcpServers: {}, 'workers.url': '' } satisfies Partial<Settings>;

export const settingNames = Object.keys(Settings.shape) as SettingName[];
