import { spawn, spawnSync } from 'node:child_process';
import { describe, expect, it, onTestFinished } from 'vitest';
import { CLI, modelOptions } from '../../support/cli';
import { bash, call, gate, task } from '../../support/scripted-model';
import { eventually, newModel, newProject } from '../../support/team';

const hasScript = spawnSync('script', ['--version'], { encoding: 'utf8' }).stdout?.includes('util-linux');

/** The CLI on a pseudo-terminal. */
function atTerminal(project, model, options, env = {}) {
  const command = [process.execPath, CLI, 'run', ...modelOptions(model), ...options, 'go'].map((word) => `'${word}'`).join(' ');
  const child = spawn('script', ['-qec', command, '/dev/null'], { cwd: project.root, env: { ...process.env, FANOUT_HOME: project.home, TERM: 'xterm', NO_COLOR: '', ...env } });
  onTestFinished(() => void child.kill());
  const terminal = { screen: '', type: (text) => child.stdin.write(text), shows: (text) => eventually(() => terminal.screen.includes(text)), ended: new Promise((resolve) => child.on('close', resolve)) };
  child.stdout.setEncoding('utf8').on('data', (text) => (terminal.screen += text));
  return terminal;
}

describe.runIf(hasScript)('at a terminal', () => {
  it.each([[{}, true], [{ NO_COLOR: '1' }, false]])('each child has a live line that says what it is doing, and with %j colour is %s', async (env, colour) => {
    const held = gate();
    const terminal = atTerminal(newProject(), await newModel({ lead: [task(['alpha', 'beta']), 'Finished.'], '*': [() => held.opened.then(() => 'Done.')] }), [], env);
    await eventually(() => /alpha +[\d.]+ s, 0 tokens +waiting for the model.*\r\nbeta /.test(terminal.screen));
    held.open();
    expect([await terminal.ended, terminal.screen.includes('\u001b[32m[alpha] done')]).toEqual([0, colour]);
    expect(terminal.screen).toMatch(/children: [\d.]+ s in all.*4 requests[^]*Finished\./);
  });

  it('what was typed ahead answers no question, and an option is picked by its number', async () => {
    const [project, held] = [newProject(), gate()];
    const model = await newModel({ lead: [() => held.opened.then(() => bash('touch made', { outside: true })), call('ask_user', { question: 'Which?', options: ['Red', 'Blue'] }), 'Done.'] });
    const terminal = atTerminal(project, model, ['--mode', 'auto']);
    terminal.type('y\n');
    await terminal.shows('y\r\n');
    held.open();
    await terminal.shows('say why not');
    terminal.type('not there\n');
    await terminal.shows('Your answer');
    terminal.type('2\n');
    await terminal.ended;
    expect([project.files(), model.requests[2].results]).toEqual([{}, [expect.stringContaining('not there'), 'The user answered: Blue']]);
  });
});
