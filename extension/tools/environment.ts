import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, isAbsolute, join } from 'node:path';
import { ownCopy } from './paths';
import type { Place } from './place';

export type Environment = Record<string, string>;

export const SECRET = /SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIAL|API_?KEY|(^|_)(KEY|TOKEN|AUTHTOKEN|AUTH|PAT|PASS)$|_TOKEN_|_(ACCESS|PRIVATE)_KEY/i;

/** The variables that hold the keys of Fanout's own model providers. */
export const PROVIDER_KEYS = ['ANTHROPIC_API_KEY', 'OPENAI_API_KEY', 'GOOGLE_GENERATIVE_AI_API_KEY', 'OPENAI_COMPATIBLE_API_KEY'];

/** Shorter values are placeholders such as "ollama", which other variables hold by chance. */
const SHORTEST_KEY = 16;

export const holdsProviderKey = (text: string): boolean =>
  PROVIDER_KEYS.map((name) => process.env[name]?.trim() ?? '').some((key) => key.length >= SHORTEST_KEY && text.includes(key));

/** Channels to the user's session, and settings that belong to the host's own process or change what a plain command does. */
const HOST_ONLY = new RegExp(
  '^(FANOUT_WORKERS_URL|VSCODE_.*|ELECTRON_.*|CODE_SERVER_.*|SSH_(AUTH_SOCK|AGENT_PID|ASKPASS)|GPG_AGENT_INFO|DBUS_.*|NODE_(TEST_CONTEXT|CHANNEL_.*|UNIQUE_ID)' +
    '|BASH_(ENV|FUNC_.*)|ENV|SHELLOPTS|BASHOPTS|CDPATH|OLDPWD|INIT_CWD|RIPGREP_CONFIG_PATH|GREP_OPTIONS|FORCE_COLOR' +
    '|npm_(package_.*|lifecycle_.*|config_local_prefix)' +
    '|GIT_(?!AUTHOR_|COMMITTER_|SSH|SSL_|EXEC_PATH|CONFIG_(GLOBAL|SYSTEM|NOSYSTEM)).*)$',
  'i',
);

const UNATTENDED = { GIT_OPTIONAL_LOCKS: '0', GIT_TERMINAL_PROMPT: '0', GIT_PAGER: 'cat', PAGER: 'cat', GIT_EDITOR: 'true', EDITOR: 'true', VISUAL: 'true', TERM: 'dumb', NO_COLOR: '1' };

/** A folder that an agent filled with files could pass for a bare repository, whose config names programs to run. */
const GIT_RUNS_NOTHING = {
  GIT_CONFIG_COUNT: '2',
  GIT_CONFIG_KEY_0: 'safe.bareRepository',
  GIT_CONFIG_VALUE_0: 'explicit',
  GIT_CONFIG_KEY_1: 'core.fsmonitor',
  GIT_CONFIG_VALUE_1: 'false',
};

export interface Purpose {
  place: Place;
  port: number;
  provenReadOnly: boolean;
  /** A person let it out of the sandbox, to sign a commit or push, say. */
  outside: boolean;
}

/** The host's environment without its secrets, set up for a command that nobody attends. */
export function commandEnvironment(host: NodeJS.ProcessEnv, { place, port, provenReadOnly, outside }: Purpose): Environment {
  const entries = Object.entries(host).flatMap(([name, value]) => (value === undefined ? [] : [[name, value] as const]));
  const keys = entries.filter(([name, value]) => name.endsWith('_API_KEY') && value.length >= SHORTEST_KEY).map(([, value]) => value).concat(place.secrets ?? []);
  const kept = entries.filter(([name, value]) => !SECRET.test(name) && !HOST_ONLY.test(name) && !keys.some((key) => value.includes(key)));
  const environment: Environment = { ...Object.fromEntries(kept), ...UNATTENDED, ...(provenReadOnly && GIT_RUNS_NOTHING), PWD: place.root, PORT: String(port) };
  if (outside && host.SSH_AUTH_SOCK) environment.SSH_AUTH_SOCK = host.SSH_AUTH_SOCK;
  if (place.root === place.checkout) return environment;

  // Windows takes a variable's name in any case, and usually spells this one `Path`.
  const searched = (process.platform === 'win32' && Object.keys(environment).find((name) => /^path$/i.test(name))) || 'PATH';
  if (environment[searched]) {
    // An activated virtual environment or node_modules/.bin in the checkout would run the user's code, not the child's.
    const folders = environment[searched].split(delimiter).flatMap((folder) => (isAbsolute(folder) ? [ownCopy(place, folder), folder] : [folder]));
    environment[searched] = [...new Set(folders)].join(delimiter);
  }
  // So would PYTHONPATH, NODE_PATH, VIRTUAL_ENV and their like.
  for (const [name, value] of Object.entries(environment)) {
    if (name !== searched) environment[name] = value.split(delimiter).map((part) => (isAbsolute(part) ? ownCopy(place, part) : part)).join(delimiter);
  }
  // `EMAIL` lets a project's tests commit in repositories of their own without the user's identity.
  return { EMAIL: 'agent@fanout.invalid', ...environment, GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_NOSYSTEM: '1' };
}

/** Sends caches to the agent's own folder, since the user's are read-only in a sandbox. */
export function withPrivateCaches(environment: Environment, cache: string): Environment {
  const shared = environment.XDG_CACHE_HOME ?? join(homedir(), '.cache');
  // These hold installed programs, which could not be fetched again with no network.
  const installed = Object.entries({ COREPACK_HOME: join(shared, 'node/corepack'), PLAYWRIGHT_BROWSERS_PATH: join(shared, 'ms-playwright') });
  const caches = { npm_config_cache: 'npm', YARN_CACHE_FOLDER: 'yarn', PIP_CACHE_DIR: 'pip', UV_CACHE_DIR: 'uv', GOCACHE: 'go-build', CCACHE_DIR: 'ccache' };
  return {
    ...Object.fromEntries(installed.filter(([, folder]) => existsSync(folder))),
    ...environment,
    ...Object.fromEntries(Object.entries(caches).map(([name, folder]) => [name, join(cache, folder)])),
    XDG_CACHE_HOME: cache,
    npm_config_update_notifier: 'false',
  };
}
