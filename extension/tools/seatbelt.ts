import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, realpath, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { credentials, redactedSettings } from './credentials';
import { withPrivateCaches } from './environment';
import type { Place } from './place';
import { startUnconfined } from './processes';
import { profileArguments } from './profile';
import type { Sandbox } from './sandbox';

const PROBE_MS = 20_000;

/** Tries what must fail and then what must work. Run in the tree, it prints nothing but its last word. */
const PROBE = 'echo > ../../stray; echo > .git/stray; echo > ../stray; cat ../secret; ls ..; echo > allowed && echo confined';

const seatbelt = (program: string): Sandbox => ({
  start(launch, confinement) {
    const { temp, cache } = confinement.place;
    // A profile cannot show a file without some of its lines, so settings that hold a token are hidden whole.
    const secrets = [...credentials(), ...redactedSettings()].map(({ path }) => path);
    const environment = { ...withPrivateCaches(launch.environment, cache), TMPDIR: temp, TMP: temp, TEMP: temp };
    return startUnconfined({ ...launch, argv: [program, ...profileArguments(confinement, secrets), ...launch.argv], environment });
  },
  // Every command already uses the machine's loopback.
  shareLoopback: () => Promise.resolve(),
  close: () => Promise.resolve(),
});

async function confines(program: string, base: string): Promise<boolean> {
  const home = join(base, 'state');
  const root = join(home, 'tree');
  const place: Place = { root, home, checkout: join(base, 'checkout'), temp: join(home, 'temp'), cache: join(home, 'cache'), gitFolders: [], prepare: () => Promise.resolve() };
  await mkdir(join(root, '.git'), { recursive: true });
  await writeFile(join(home, 'secret'), 'secret');
  for (const network of [false, true]) {
    const args = [...profileArguments({ place, writable: true, network }, []), '/bin/sh', '-c', PROBE];
    const { stdout } = await promisify(execFile)(program, args, { cwd: root, env: { PATH: '/usr/bin:/bin' }, timeout: PROBE_MS, killSignal: 'SIGKILL' });
    if (stdout !== 'confined\n') return false;
  }
  return existsSync(join(root, 'allowed')) && ![base, home, join(root, '.git')].some((folder) => existsSync(join(folder, 'stray')));
}

/** macOS's sandbox, if the real profile is seen to allow a write in the tree and to stop writes and reads that it forbids. */
export async function probeSeatbelt(program = '/usr/bin/sandbox-exec'): Promise<(() => Sandbox) | undefined> {
  let base: string | undefined;
  try {
    base = await mkdtemp(join(await realpath(tmpdir()), 'fanout-probe-'));
    return (await confines(program, base)) ? () => seatbelt(program) : undefined;
  } catch {
    // It is missing, it rejects the profile, or the host is itself in a sandbox.
    return undefined;
  } finally {
    if (base) await rm(base, { recursive: true, force: true });
  }
}
