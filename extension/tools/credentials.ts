import { readFileSync, realpathSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { isAbsolute, join } from 'node:path';

/** Shell start-up files are here because they are where people export their keys. */
const IN_HOME = [
  '.ssh', '.gnupg', '.aws', '.azure', '.kube', '.docker', '.oci', '.terraform.d', '.password-store', '.pki', '.mozilla', '.lima', '.colima',
  '.netrc', '.git-credentials', '.git-credential-cache', '.pypirc', '.pgpass', '.my.cnf', '.vault-token', '.gem/credentials',
  '.cargo/credentials', '.cargo/credentials.toml', '.cache/huggingface/token', '.cache/git/credential',
  '.claude', '.claude.json', '.codex', '.gemini', '.vscode-server/data', '.vscode-server-insiders/data', '.cursor-server/data',
  '.local/share/keyrings', '.local/share/kwalletd', '.local/share/code-server/User', '.local/share/opencode',
  '.bashrc', '.bash_profile', '.profile', '.zshrc', '.zshenv', '.zprofile', '.bash_history', '.zsh_history',
  '.zsh_sessions', '.bash_sessions', 'Library/Keychains', 'Library/Cookies', 'Library/Safari',
];

const IN_CONFIG = [
  'gh', 'hub', 'glab-cli', 'gcloud', 'git/credentials', 'github-copilot', 'op', 'rclone', 'sops', 'containers/auth.json', 'fish',
  'Code', 'Code - Insiders', 'Code - OSS', 'VSCodium', 'Cursor', 'Windsurf', 'code-server', 'google-chrome', 'chromium', 'BraveSoftware', 'microsoft-edge',
  'Google/Chrome', 'Microsoft Edge', 'Firefox',
];

const NAMED_BY = ['GNUPGHOME', 'GH_CONFIG_DIR', 'DOCKER_CONFIG', 'CLOUDSDK_CONFIG', 'KUBECONFIG', 'NETRC', 'AWS_SHARED_CREDENTIALS_FILE', 'GOOGLE_APPLICATION_CREDENTIALS', 'SSH_AUTH_SOCK'];

export interface Entry {
  /** With links resolved. */
  path: string;
  folder: boolean;
}

/** Those of the paths that exist. Synchronous, because a few dozen lookups cost less than their trips to the thread pool. */
export function existing(paths: (string | undefined)[]): Entry[] {
  return paths.flatMap((path) => {
    try {
      const stats = path !== undefined && isAbsolute(path) && statSync(path, { throwIfNoEntry: false });
      return stats && !stats.isCharacterDevice() ? [{ path: realpathSync.native(path), folder: stats.isDirectory() }] : [];
    } catch {
      // What the host cannot reach, a command cannot either.
      return [];
    }
  });
}

/** The files and folders that hold the user's credentials right now. */
export function credentials(): Entry[] {
  const home = homedir();
  const { XDG_CONFIG_HOME, CARGO_HOME } = process.env;
  const configs = new Set([join(home, '.config'), XDG_CONFIG_HOME || join(home, '.config'), join(home, 'Library/Application Support')]);
  return existing([
    ...IN_HOME.map((name) => join(home, name)),
    ...[...configs].flatMap((config) => IN_CONFIG.map((name) => join(config, name))),
    ...NAMED_BY.map((name) => process.env[name]),
    ...(CARGO_HOME ? ['credentials', 'credentials.toml'].map((name) => join(CARGO_HOME, name)) : []),
  ]);
}

const GRANTS_ACCESS = /_auth|_password|npmAuth|^\s*key\s*=|\/\/[^/\s]*@/i;

/** Package managers' settings that hold tokens, without those lines. The rest, such as a mirror's address, is still needed. */
export function redactedSettings(): { path: string; text: string }[] {
  return existing(['.npmrc', '.yarnrc', '.yarnrc.yml'].map((name) => join(homedir(), name))).flatMap(({ path }) => {
    try {
      const lines = readFileSync(path, 'utf8').split('\n');
      const harmless = lines.filter((line) => !GRANTS_ACCESS.test(line));
      return harmless.length < lines.length ? [{ path, text: harmless.join('\n') }] : [];
    } catch {
      return [];
    }
  });
}
