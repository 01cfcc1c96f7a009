import { probeBubblewrap } from './bubblewrap';
import type { Place } from './place';
import type { Launch, Running } from './processes';
import { probeSeatbelt } from './seatbelt';

export interface Confinement {
  place: Place;
  /** Whether the command may write in the tree. */
  writable: boolean;
  network: boolean;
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
