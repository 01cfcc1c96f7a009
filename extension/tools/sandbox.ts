import { probeBubblewrap } from './bubblewrap';
import type { Environment } from './environment';
import type { Place } from './place';
import type { Launch, Running } from './processes';
import { probeSeatbelt } from './seatbelt';

/** What an outside agent needs beyond what a command gets. Only bubblewrap provides it. */
export interface Guest {
  /** The path of its program, which is shown even if it lies in a temp folder. */
  program: string;
  /** Its own files and folders, writable although they hold credentials. */
  own: string[];
  /** A second path for the tree, inside the state folder. It starts there. */
  cwd: string;
  /** Set inside the sandbox only, so that none of them acts on the program that makes the sandbox. */
  variables: Environment;
}

export interface Confinement {
  place: Place;
  /** Whether the command may write in the tree. */
  writable: boolean;
  network: boolean;
  guest?: Guest;
}

/** One shell's sandbox. An operating system supplies one by implementing this and adding its probe to `findSandbox`. */
export interface Sandbox {
  start(launch: Launch, confinement: Confinement): Running;
  /** From now on, commands without network share one loopback interface, so that they can reach each other's servers. */
  shareLoopback(): Promise<void>;
  /** Call once its commands have ended. */
  close(): Promise<void>;
}

const probes: Partial<Record<NodeJS.Platform, () => Promise<(() => Sandbox) | undefined>>> = { linux: probeBubblewrap, darwin: probeSeatbelt };

let probed: Promise<(() => Sandbox) | undefined> | undefined;

/** What makes sandboxes on this machine, if any works. Probes once per process. */
export function findSandbox(): Promise<(() => Sandbox) | undefined> {
  return (probed ??= probes[process.platform]?.() ?? Promise.resolve(undefined));
}
