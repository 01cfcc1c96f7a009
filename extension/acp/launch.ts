// Starting an outside agent's process, confined where that is possible.
import fs from 'node:fs';
import path from 'node:path';
import { spawn } from 'cross-spawn';
import { Problem } from '../protocol/problem';
import { filesNamed, findProgram } from '../system/programs';
import { commandEnvironment } from '../tools/environment';
import type { Place } from '../tools/place';
import { leasePort, releasePort } from '../tools/ports';
import { type Launch, type Running, startUnconfined } from '../tools/processes';
import type { Sandbox } from '../tools/sandbox';
import type { Program } from './program';

/** Where an outside agent works. */
export interface Site {
  place: Place;
  /** The path by which it knows its tree. */
  cwd: string;
  /** `own` are the real paths of its home. */
  confined?: { sandbox: Sandbox; writable: boolean; own: string[] };
}

/** A bare name is never looked for in the repository, where Windows and a project's PATH would look first. */
function locate(command: string, { root }: Place): string {
  const isBare = path.basename(command) === command;
  const names = filesNamed(command);
  const found = isBare ? findProgram(...names) : names.map((name) => path.resolve(root, name)).find((file) => fs.existsSync(file));
  if (!found) throw new Problem('failed', `${command} was not found${isBare ? ' on PATH' : ''}. Install it, or give its full path in the seat's command.`);
  return found;
}

export async function launch({ argv: [command = '', ...args], variables }: Program, { place, cwd, confined }: Site, streams: Pick<Launch, 'connect' | 'onOutput'>): Promise<Running> {
  const program = locate(command, place);
  const port = await leasePort();
  try {
    const environment = commandEnvironment(process.env, { place, port, provenReadOnly: false, outside: false });
    const started = { ...streams, argv: [program, ...args], cwd: place.root, environment };
    const running = confined
      ? confined.sandbox.start(started, { place, writable: confined.writable, network: true, guest: { program, own: confined.own, cwd, variables } })
      : startUnconfined({ ...started, environment: { ...environment, ...variables }, spawn });
    return { ended: running.ended.finally(() => releasePort(port)), kill: () => running.kill() };
  } catch (error) {
    releasePort(port);
    throw error;
  }
}
