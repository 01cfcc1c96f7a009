import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createRequire } from 'node:module';
import { onTestFinished } from 'vitest';

export const REFERENCE = createRequire(import.meta.url).resolve('@modelcontextprotocol/server-everything/dist/index.js');

/** The reference server takes no host, so a preload keeps it on loopback and prints the port that it got. */
export async function listening(mode: string): Promise<string> {
  const preload = `import { Server } from 'node:net'; const { listen } = Server.prototype;
    Server.prototype.listen = function () { return listen.call(this, 0, '127.0.0.1', () => process.send(this.address().port)); };`;
  const child = spawn(process.execPath, ['--import', `data:text/javascript,${encodeURIComponent(preload)}`, REFERENCE, mode], { stdio: ['ignore', 'ignore', 'ignore', 'ipc'] });
  onTestFinished(() => void child.kill('SIGKILL'));
  return `http://127.0.0.1:${(await once(child, 'message'))[0]}`;
}
