import type { Launch, Running } from './processes';

const TRIES = 10;
const PREFIX = 'bwrap: ';

/**
 * A file of the checkout that is saved, landed or deleted just as bubblewrap mounts over it fails the sandbox before
 * the command begins. This starts it again, and holds output back only while it could be that one line.
 */
export function restarting(start: (launch: Launch) => Running, launch: Launch, checkout: string): Running {
  let running: Running;
  let killed = false;
  const attempt = (tries: number): Promise<number> => {
    let held: Buffer | undefined = Buffer.alloc(0);
    const release = (): void => {
      if (held?.length) launch.onOutput(held);
      held = undefined;
    };
    running = start({
      ...launch,
      onOutput(chunk) {
        if (!held) return launch.onOutput(chunk);
        held = Buffer.concat([held, chunk]);
        if (!PREFIX.startsWith(held.toString('latin1', 0, PREFIX.length)) || held.subarray(0, -1).includes(10)) release();
      },
    });
    return running.ended.then((code) => {
      const line = held?.toString() ?? '';
      if (code === 1 && !killed && tries < TRIES && line.startsWith(`${PREFIX}Can't `) && line.includes(`${checkout}/`)) return attempt(tries + 1);
      release();
      return code;
    });
  };
  return {
    ended: attempt(1),
    kill() {
      killed = true;
      running.kill();
    },
  };
}
