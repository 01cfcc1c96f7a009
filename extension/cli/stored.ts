// Commands on what is stored for a repository. None of them asks a model.
import path from 'node:path';
import { Problem } from '../protocol/problem';
import { bytesText, plural } from '../protocol/wording';
import { EXIT } from './attend';
import type { Handler } from './commands';
import { print, printBytes, printJson, tell } from './terminal';
import { cleanWorkers } from './worker';

export const storedHandlers = {
  async runs(session, { switches }) {
    const runs = await session.runs();
    if (!runs.length) tell('This repository has no runs yet.');
    for (const summary of runs) {
      const { run, status, jobs, unlanded, brief } = summary;
      if (switches.has('--json')) printJson({ type: 'run', ...summary });
      else print(`${run}  ${status.padEnd(11)}  ${`${plural(jobs, 'job')}${unlanded ? `, ${unlanded} unlanded` : ''}`.padEnd(20)}  ${brief}`);
    }
    return EXIT.ok;
  },

  async clean(session, invocation) {
    const { switches } = invocation;
    const dryRun = switches.has('--dry-run');
    const hadWorkers = await cleanWorkers(invocation);
    const cleanup = await session.clean({ dryRun, unlanded: switches.has('--unlanded') }).catch((error: unknown) => {
      // A worker's machine needs no repository.
      if (!(hadWorkers && error instanceof Problem && error.code === 'no-repository')) throw error;
    });
    if (!cleanup) return EXIT.ok;
    const { worktrees, runs, bytes, kept } = cleanup;
    print(`${dryRun ? 'Would free' : 'Freed'} ${bytesText(bytes)}: ${plural(worktrees, 'worktree')} and ${plural(runs, 'run')}.`);
    for (const { run, unlanded, status } of kept) print(`Kept ${run}: ${unlanded ? `${plural(unlanded, 'job')} with unlanded work` : status}.`);
    if (kept.some(({ status }) => status !== 'running')) print('"fanout clean --unlanded" removes those too.');
    return EXIT.ok;
  },

  async board(session, { values, switches }) {
    const file = values['--import'];
    if (file) tell(await session.importBeads(path.resolve(file)));
    if (switches.has('--export')) printBytes(Buffer.from(await session.exportBeads()));
    else if (!file) print((await session.boardText()) || 'The board has no open jobs.');
    return EXIT.ok;
  },

  async memory(session, { values }) {
    const memory = await session.memory();
    const which = values['--delete'];
    if (which !== undefined) {
      memory.change((notes) => {
        if (which !== 'all' && notes[Number(which) - 1] === undefined) throw new Problem('usage', `There is no note "${which}". Give its number, or "all".`);
        return which === 'all' ? [] : notes.toSpliced(Number(which) - 1, 1);
      });
    }
    print(memory.notes().map((note, index) => `${index + 1}. ${note}`).join('\n') || 'There are no notes.');
    return EXIT.ok;
  },

  async setup(session, { switches }) {
    const plan = await session.planSetUp();
    const dryRun = switches.has('--dry-run');
    if (!dryRun) await session.applySetUp(plan);
    print(plan.verify ? `The check is: ${plan.verify}` : 'No check was found. Set "verify" in .fanout/config.json, or work will land unverified.');
    for (const file of plan.files) print(`${dryRun ? 'Would write' : 'Wrote'} ${file.path}`);
    if (!plan.files.length) print('There is nothing to write.');
    return EXIT.ok;
  },
} satisfies Record<string, Handler>;
