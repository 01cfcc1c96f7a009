import * as z from 'zod';

/** Timers overflow past this many milliseconds. */
export const LONGEST_DELAY_MS = 2 ** 31 - 1;

const count = (max: number) => z.int().min(1).max(max);
const positive = z.number().positive();
// `--set verify=true` arrives as JSON, but names a command.
const command = z.preprocess((value) => (typeof value === 'boolean' ? String(value) : (value ?? '')), z.string().trim()).default('');
const choice = <const T extends readonly [string, ...string[]]>(...values: T) =>
  z.preprocess((value) => (typeof value === 'string' ? value.trim().toLowerCase() : value), z.enum(values));

/** Every setting, under its dotted name. An empty string or a zero means "not set". */
export const Settings = z.object({
  model: z.string().trim().default(''),
  baseUrl: z.string().trim().default(''),
  team: choice('off', 'ask', 'auto').default('ask'),
  maxSubagents: count(64).default(8),
  maxConcurrent: count(64).default(8),
  maxDepth: count(8).default(2),
  verify: command,
  verifyTimeoutMs: positive.default(900_000),
  setup: command,
  landing: choice('auto', 'review', 'branch').default('auto'),
  sandbox: choice('auto', 'off').default('auto'),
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

export const settingNames = Object.keys(Settings.shape) as SettingName[];
