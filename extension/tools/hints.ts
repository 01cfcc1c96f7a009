import { GIT_ADVICE } from './policy';
import type { Confinement } from './sandbox';

const MACOS = process.platform === 'darwin';
const SCRATCH = MACOS ? '$TMPDIR' : '/tmp';
const GIT_WRITE = /(\.lock'?|insufficient permission|unable to create temporary file|could not lock config file)[^\n]*(Read-only file system|Operation not permitted)/i;
const NO_WRITE = MACOS ? /operation not permitted/i : /Read-only file system|EROFS/;
const NO_NETWORK = /EAI_AGAIN|ENOTFOUND|ENETUNREACH|Network is unreachable|(Could not|Couldn't) resolve|failure in name resolution|Name or service not known/i;

/** What to do next, if the output shows that the sandbox stopped the command. */
export function sandboxHint(output: string, { place, writable, network }: Confinement): string | undefined {
  if (NO_WRITE.test(output)) {
    if (!writable) return `The tree is read-only for you. Write scratch files under ${SCRATCH}.`;
    if (!GIT_WRITE.test(output)) return `The sandbox allows writes only in the working tree and ${SCRATCH}.`;
    if (place.root !== place.checkout) return `Git's index and refs are read-only. ${GIT_ADVICE}`;
    return "Git's index and refs are read-only in the sandbox. Use plain mv and rm, and `git show HEAD:path > path`; if the user wants a commit, set `outside`.";
  }
  return !network && NO_NETWORK.test(output) ? 'The sandbox has no network. Set `network` to ask for it.' : undefined;
}
