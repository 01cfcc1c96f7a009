import fs from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { expect, it, onTestFinished } from 'vitest';
import { ownerOfSlot } from '../../../extension/git/slot';
import { fold } from '../../../extension/protocol/reducer';
import { tryLock } from '../../../extension/store/lock';
import { fanout, modelOptions } from '../../support/cli';
import { numbered } from '../../support/project';
import { bash, brokenOff, httpError, silence, stall, task } from '../../support/scripted-model';
import { seeded } from '../../support/seeds';
import { eventually, isRunning, newModel, newProject } from '../../support/team';

const CHILDREN = 64;
const SHARED = ['a.txt', 'b.txt', 'c.txt', 'd.txt'];
const LINES = 40;
const FAULTS = { silence, stall, brokenOff, limited: httpError(429, 'Slow down', { 'retry-after-ms': '50' }), overloaded: httpError(503) };

const weighted = (weights) => fc.constantFrom(...Object.entries(weights).flatMap(([value, weight]) => Array(weight).fill(value)));
const exactly = (length, item) => fc.array(item, { minLength: length, maxLength: length });
const spot = fc.record({ file: fc.constantFrom(...SHARED), line: fc.integer({ min: 1, max: LINES }) });
const scenario = fc.noBias(fc.record({
  children: exactly(CHILDREN, fc.record({
    spot,
    /** `clumsy` breaks the check and repairs it. `stubborn` breaks it and repairs nothing. `doomed` is refused by the provider after its edit. */
    nature: weighted({ sound: 26, clumsy: 2, stubborn: 1, doomed: 1 }),
    /** What the first try at each of its first steps meets. */
    faults: exactly(3, weighted({ none: 28, silence: 1, stall: 1, brokenOff: 2, limited: 2, overloaded: 1 })),
  })),
  allCanLand: fc.boolean(),
  typing: exactly(60, spot),
  /** Each process but the last is killed at the given occurrence of an event. */
  crashes: exactly(4, fc.record({ at: fc.constantFrom('write.started', 'write.started', 'write.ended', 'job.saved', 'job.returned', 'call.began'), occurrence: fc.integer({ min: 1, max: 4 }), delay: fc.nat(10) })),
}));

/** Each child adds its label as a line of a shared file, and writes a file of its own. Told of a crash, it repeats the step. */
function scriptOf(label, { spot: { file, line }, nature, faults }) {
  const rewrite = (filter) => `${filter} ${file} > "$TMPDIR/next" && cat "$TMPDIR/next" > ${file}`;
  const work = `echo ${label} > ${label}.own; ${['clumsy', 'stubborn'].includes(nature) ? `touch ${label}.bad;` : ''} grep -qx ${label} ${file} || { ${rewrite(`awk '1; $0 == "line ${line}" { print "${label}" }'`)}; }`;
  const repair = `rm -f ${label}.bad; ${rewrite(`awk '!/^[<|=>][<|=>][<|=>]/ && !seen[$0]++'`)}`;
  return ({ step, said, results, body, try: tries }) => {
    if (tries === 1 && FAULTS[faults[step]]) return FAULTS[faults[step]];
    const isDone = body.messages.findLast(({ role }) => role === 'assistant')?.tool_calls && !results.at(-1).includes('was interrupted');
    const sentBack = said.some((text) => /changes conflict with|check passes without/.test(text));
    if (!isDone && !(sentBack && nature === 'stubborn')) return bash(sentBack ? repair : work);
    return nature === 'doomed' ? httpError(400) : 'Done.';
  };
}

/** Adds lines as a user would. No program can guard the instant between its last look at a file and its rename, so this keeps out of a landing's way. */
function startTyping(project, spots) {
  const typed = [];
  const timer = setInterval(() => {
    const release = typed.length < spots.length && tryLock(project.stored('locks', 'landing'));
    if (!release) return;
    const { file, line } = spots[typed.length];
    typed.push(`user${typed.length}`);
    fs.writeFileSync(project.beside('typing'), project.read(file).replace(`line ${line}\n`, `line ${line}\n${typed.at(-1)}\n`));
    fs.renameSync(project.beside('typing'), project.path(file));
    release();
  }, 250);
  onTestFinished(() => clearInterval(timer));
  return () => (clearInterval(timer), typed);
}

it('keeps every promise for 64 children through stalls, refusals, broken streams and crashes, while the user types', async () => {
  await fc.assert(fc.asyncProperty(scenario, async ({ children, allCanLand, typing, crashes }) => {
    const project = newProject(Object.fromEntries(SHARED.map((file) => [file, numbered(LINES)])));
    const git = project.files('.git');
    const cast = Object.fromEntries(children.map((child, index) => [`child${index}`, allCanLand && child.nature !== 'clumsy' ? { ...child, nature: 'sound' } : child]));
    const model = await newModel({ lead: [task(Object.keys(cast)), 'Done.'], ...Object.fromEntries(Object.entries(cast).map(([label, child]) => [label, scriptOf(label, child)])) });
    const settings = { maxSubagents: CHILDREN, verify: '! ls *.bad', 'watchdog.streamStallMs': 2000, 'watchdog.checkMs': 100, 'budget.requests': 5000 };

    let running = fanout(project, ['run', ...modelOptions(model, settings), '--yes', '--json', 'go']);
    await eventually(() => model.requests.length);
    const stopTyping = startTyping(project, typing);
    for (const { at, occurrence, delay } of crashes) {
      const { child, output } = running;
      child.stdout.on('data', () => output.stdout.split(`"type":"${at}"`).length > occurrence && setTimeout(() => child.kill('SIGKILL'), delay));
      await running;
      running = fanout(project, ['resume', '--yes', '--json']);
    }
    const { code, stderr } = await running;
    const typed = stopTyping();

    const [run] = fs.readdirSync(project.stored('runs'));
    const state = fold(fs.readFileSync(project.stored('runs', run, 'journal.jsonl'), 'utf8').trimEnd().split('\n').map((line) => JSON.parse(line)));
    const jobs = Object.values(state.jobs);
    const [landed, kept] = [true, false].map((wanted) => jobs.filter(({ status }) => (status.is === 'landed') === wanted));
    const labels = landed.map(({ spec }) => spec.label);
    expect([state.turn.status.is, jobs.length, code], stderr).toEqual(['answered', CHILDREN, kept.length ? 1 : 0]);
    expect(landed.length).toBeGreaterThan(CHILDREN / 2);

    // Equality rules out a lost line, a repeated one, a marker, a stray file and anything that the check refuses.
    const added = SHARED.flatMap((file) => project.read(file).trimEnd().split('\n')).filter((line) => !line.startsWith('line '));
    expect(added.sort()).toEqual([...typed, ...labels].sort());
    for (const file of SHARED) expect(project.read(file).match(/^line .*\n/gm).join('')).toBe(numbered(LINES));
    expect(Object.keys(project.files())).toEqual([...SHARED, ...labels.map((label) => `${label}.own`)].sort());
    expect(state.landings.map(({ agent }) => agent).sort()).toEqual(landed.map(({ id }) => id).sort());
    for (const { spec: { label }, status } of kept) {
      expect([label, status.is]).toEqual([label, cast[label].nature === 'doomed' ? 'failed' : 'held']);
      expect((await fanout(project, ['diff', label])).stdout.split('\n').filter((line) => line === `+${label}`), label).toHaveLength(2);
    }

    const slots = fs.readdirSync(project.stored('pool')).map((slot) => project.stored('pool', slot));
    expect([project.files('.git'), project.locks(), slots.filter(ownerOfSlot), isRunning(path.dirname(project.root))]).toEqual([git, [], [], false]);
    model.close();
    project.remove();
  }), seeded(1, { endOnFailure: true }));
}, 3_600_000);
