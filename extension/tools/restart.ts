import type { Launch, Running } from './processes';

const TRIES = 10;
const PREFIX = 'bwrap: ';

/** How a sandboxed process ended. `tries` counts this start. */
interface Exit {
  code: number | undefined;
  printed: string;
  tries: number;
}

/**
 * A file of the checkout that is saved, landed or deleted just as bubblewrap mounts over it fails the sandbox before
 * the program begins, so starting it again repeats nothing.
 */
export const startsAgain = ({ code, printed, tries }: Exit, checkout: string): boolean =>
  code === 1 && tries < TRIES && printed.startsWith(`${PREFIX}Can't `) && printed.includes(`${checkout}/`);

/** Starts a command for as long as `startsAgain` says, and holds output back only while it could be bubblewrap's one line. */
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
      if (!killed && startsAgain({ code, printed: held?.toString() ?? '', tries }, checkout)) return attempt(tries + 1);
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
