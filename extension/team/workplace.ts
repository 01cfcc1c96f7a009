import fs from 'node:fs';
import path from 'node:path';
import { isWithin } from '../git/git';
import type { Worktree } from '../git/worktree';
import type { FileChange } from '../protocol/jobs';
import { ifPresent } from '../store/files';
import type { Place } from '../tools/place';
import { sensitivePaths } from './sensitive';
import type { Team } from './team';

/** What installs exactly what a lock file lists. */
const INSTALLERS = new Map([
  ['package-lock.json', 'npm ci'],
  ['pnpm-lock.yaml', 'pnpm install --frozen-lockfile'],
  ['yarn.lock', 'yarn install --frozen-lockfile'],
  ['bun.lock', 'bun install --frozen-lockfile'],
  ['uv.lock', 'uv sync --frozen'],
]);

/** The commands that bring the user's installed dependencies into line with the lock files among these changes. */
export function installersFor(files: FileChange[]): string[] {
  return [...new Set(files.flatMap(({ path: file, change }) => {
    const [folder, installer] = [path.posix.dirname(file), INSTALLERS.get(path.posix.basename(file))];
    if (!installer || change === 'deleted') return [];
    return folder === '.' ? installer : `(cd './${folder.replaceAll("'", "'\\''")}' && ${installer})`;
  }))];
}

/** The lead's place when it works in the user's checkout. */
export function checkoutPlace(team: Team): Place {
  const { repository, run } = team;
  const { checkout, home, runs } = repository;
  const [temp, cache] = ['tmp', 'cache'].map((name) => path.join(runs.path(run), name)) as [string, string];
  for (const folder of [temp, cache]) fs.mkdirSync(folder, { recursive: true });
  const gitFolders = [...new Set([checkout.commonFolder, checkout.gitFolder, ...repository.shadow.borrowed.slice(1)])];
  const guarded = sensitivePaths(team).map((file) => path.resolve(checkout.root, file)).filter((file) => ifPresent(() => fs.realpathSync.native(file)) === file);
  return { root: checkout.root, checkout: checkout.root, home, temp, cache, gitFolders, guarded, secrets: team.workers.secrets, prepare: () => Promise.resolve() };
}

/** What a worktree holds: a tree, the one that its changes are measured from, and the ignored paths that were written there. */
export interface Holding {
  base: string;
  tree: string;
  ignored: string[];
}

/** Who works in a worktree. Only a tenant's commands may go to remote workers. */
interface Tenant {
  agent: string;
  holding: () => Promise<Holding>;
  /** Changes in it that have not landed. */
  incoming?: FileChange[];
}

/** A worktree that becomes ready to run when something first needs that. */
export function worktreePlace(team: Team, worktree: Worktree, signal: AbortSignal, setupFailed: (output: string) => void, tenant?: Tenant): Place {
  const { checkout, home, shadow } = team.repository;
  const { root, temp, cache } = worktree;
  const bare: Place = { root, checkout: checkout.root, home, temp, cache, gitFolders: [worktree.gitFolder, shadow.folder, ...shadow.borrowed], secrets: team.workers.secrets, prepare: () => Promise.resolve() };
  let supplied: Promise<void> | undefined;
  let prepared: Promise<void> | undefined;
  const supply = () => (supplied ??= team.supplies().then((supplies) => worktree.supply(supplies)));

  const setup = () => team.settings.setup || installersFor([...team.state.landings.flatMap(({ files }) => files), ...(tenant?.incoming ?? [])]).join(' && ');
  const setUp = async () => {
    await supply();
    const command = setup();
    if (!command) return;
    await worktree.setUp(async () => {
      const result = await team.checks.setUp(bare, command, signal);
      if (result.is !== 'passed') setupFailed(result.output);
    });
  };

  const place: Place = {
    ...bare,
    prepare: async (file) => {
      if (file === undefined) return (prepared ??= setUp());
      // What is in the tree already is no supply, and most paths are.
      if (!supplied && fs.existsSync(path.join(root, file))) return;
      if ((await (await team.supplies()).list()).some((folder) => isWithin(file, folder))) await supply();
    },
  };
  if (!tenant) return place;
  return team.workers.extend({ ...tenant, place, setup, allowsSetup: (command, network, cancel) => team.checks.allows(bare, command, cancel, network) });
}
