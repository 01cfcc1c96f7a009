import { createHash } from 'node:crypto';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';

/** `FANOUT_HOME`, else the platform's folder for application state. */
export function stateHome(env: NodeJS.ProcessEnv): string {
  if (env.FANOUT_HOME) return path.resolve(env.FANOUT_HOME);
  if (process.platform === 'win32') return path.join(env.LOCALAPPDATA ?? path.join(os.homedir(), 'AppData', 'Local'), 'fanout');
  if (process.platform === 'darwin') return path.join(os.homedir(), 'Library', 'Application Support', 'fanout');
  return path.join(env.XDG_STATE_HOME || path.join(os.homedir(), '.local', 'state'), 'fanout');
}

/** Makes the folder for everything stored about one checkout. It holds source code and conversations, so only its owner may enter. */
export function stateFolder(home: string, root: string): string {
  const name = `${path.basename(root).replace(/[^\w.-]+/g, '_').slice(0, 24)}-${createHash('sha256').update(root).digest('hex').slice(0, 10)}`;
  const folder = path.join(home, 'repos', name);
  fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
  return fs.realpathSync.native(folder);
}
