// Seats an outside agent in a child's place: consent first, then its worktree and its confinement. Loaded only when a seat names one.
import fs from 'node:fs';
import path from 'node:path';
import { readyHome } from '../acp/homes';
import type { Site } from '../acp/launch';
import { converse } from '../acp/loop';
import { defineProgram, type Program } from '../acp/program';
import type { Ending, Footing } from '../agent/harness';
import type { Outside } from '../agent/seats';
import { Problem } from '../protocol/problem';
import type { Ask } from '../protocol/questions';
import { unlessAborted } from '../system/abort';
import { findSandbox, type Sandbox } from '../tools/sandbox';
import { notOnTeams } from './founding';
import type { Post } from './tools/gated';

export async function runOutside(post: Post, footing: Footing, outside: Outside): Promise<Ending> {
  const { worker, role, outfit: { budget } } = post;
  const { team, watch } = worker;
  const { signal } = footing;
  // Its seat may have been given a command since the team began.
  if (!role.depth || team.state.jobs[worker.id]?.member) throw notOnTeams(role.seat.name);
  const defined = defineProgram(role.seat.name, outside, { root: team.repository.checkout.root, userHome: team.host.userHome });
  const secrets = await team.secrets();
  const program: Program = { ...defined, redact: (text) => secrets.hide(defined.redact(text)) };
  // The macOS sandbox would keep it from the keychain, and so from its login.
  const sandbox = team.settings.sandbox === 'off' || process.platform !== 'linux' ? undefined : (await findSandbox())?.();
  if (outside.repository) await consent(post, program, !!sandbox);
  if (!sandbox) team.warnOnce(`The outside agent ${program.name} runs with no sandbox, and so with your own rights.`);
  try {
    const site = await watch.paused({ is: 'tool', detail: 'preparing its worktree' }, () => siteOf(post, program, sandbox));
    // From here on its tree can change with no word to us.
    if (!role.readOnly()) await role.change(undefined, () => Promise.resolve());
    return await converse({
      ...footing, program, site,
      readOnly: role.readOnly(),
      change: role.change,
      ask: (question, withdrawn) => worker.ask(question, { signal: AbortSignal.any([signal, withdrawn]) }),
      heard: (activity) => watch.heard(activity),
      supervise: (detail, done) => void watch.tool(detail, () => done).then(() => watch.heard({ is: 'starting' })),
      budget: {
        isSpent: () => budget.isSpent(),
        async wait() {
          while (budget.isSpent()) await watch.paused({ is: 'asking' }, () => budget.wait(signal));
        },
      },
    });
  } finally {
    await sandbox?.close();
  }
}

async function consent({ worker, outfit }: Post, { name, facts, hash }: Program, confined: boolean): Promise<void> {
  const question: Ask = {
    kind: 'agent',
    title: `Start the outside agent ${JSON.stringify(name)}, which this repository defines? It ${confined ? 'has the network, and the login in its folders' : 'runs with no sandbox, and so with your own rights'}.`,
    detail: facts.join('\n'),
    remember: [`${name}@${hash}${confined ? '' : ' unconfined'}`],
  };
  if (await worker.watch.paused({ is: 'asking' }, () => outfit.consent(question, () => worker.ask(question), worker.scope.signal))) return;
  throw new Problem('refused', `the repository's outside agent ${name} was not allowed to start. Only a person can allow it, or define the seat in ~/.fanout/seats.`);
}

async function siteOf({ worker: { team, id, scope }, role }: Post, program: Program, sandbox?: Sandbox): Promise<Site> {
  const place = await unlessAborted(role.place(), scope.signal);
  const guarded = [place.checkout, ...place.gitFolders, place.home, path.join(team.host.userHome, '.fanout'), '/proc', '/dev'];
  const own = sandbox && (await readyHome(program.home, guarded));
  await place.prepare();
  if (!sandbox || !own) return { place, cwd: place.root };
  // A worktree's cache was written by other children's commands, and `npx` runs what it finds there.
  const cache = path.join(team.repository.runs.path(team.run), 'agents', program.hash);
  fs.mkdirSync(cache, { recursive: true });
  // One path for the job, whichever worktree it gets, lets the agent carry on its session.
  const cwd = path.join(place.home, 'jobs', team.run, id, path.basename(place.checkout));
  return { place: { ...place, cache }, cwd, confined: { sandbox, own, writable: !role.readOnly() || role.seat.throwaway } };
}
