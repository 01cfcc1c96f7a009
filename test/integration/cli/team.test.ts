import fs from 'node:fs';
import { describe, expect, it } from 'vitest';
import { fanout, modelOptions } from '../../support/cli';
import { call, read, task, write } from '../../support/scripted-model';
import { eventually, newModel, newProject } from '../../support/team';
import { expectedParts, teamScripts } from '../../support/team-script';

describe('a standing team in the terminal', () => {
  it.each([2, 7])('works through twelve cards with mail, a failure and a reassignment, is killed after %i and resumed, and closes itself', async (landed) => {
    const [project, model] = [newProject(), await newModel(teamScripts)];
    const running = fanout(project, ['run', ...modelOptions(model), '--yes', 'go']);
    await eventually(() => fs.readdirSync(project.root).length > landed);
    running.child.kill('SIGKILL');
    await running;
    expect((await fanout(project, ['board'])).stdout).toMatch(/Blocked:[^]*#12 Write part 12 \(pending, blocked by/);

    const { code, stderr } = await fanout(project, ['resume', '--yes']);
    expect([code, project.files()], stderr).toEqual([0, expectedParts]);
    expect(stderr).toContain('The team has closed.');
    expect(model.of('cy').at(-1).said.filter((text) => text.includes('Part 6 is beyond me.'))).toHaveLength(1);
    expect((await fanout(project, ['diff', 'bo-6'])).stdout).toContain('+botched');
    expect([(await fanout(project, ['board'])).stdout, project.locks()]).toEqual(['The board has no open jobs.\n', []]);
  });

  it('ends with exit 1 when nothing moves, and its jobs outlive the run, round-trip through beads and go to the next team', async () => {
    const project = newProject({ '.fanout/teams/pair.json': '{ "members": [{ "name": "Ann", "role": "Follow [[ann]]." }] }' });
    const stuck = await newModel({ lead: [call('team_task_create', { subject: 'Write it' }), 'Started.', 'I cannot help it.'], ann: () => 'Not now.' });
    const first = await fanout(project, ['team', ...modelOptions(stuck), 'pair', 'go']);
    expect([first.code, stuck.of('lead').length, first.stderr]).toEqual([1, 3, expect.stringContaining('Still open: #1 Write it')]);

    const exported = (await fanout(project, ['board', '--export'])).stdout;
    fs.writeFileSync(project.beside('beads.jsonl'), `${exported}{"id":"bd-7","title":"Later","status":"open","estimate":3,"dependencies":[{"issue_id":"bd-7","depends_on_id":${JSON.stringify(JSON.parse(exported).id)},"type":"blocks"}]}\n`);
    await fanout(project, ['board', '--import', project.beside('beads.jsonl')]);
    expect((await fanout(project, ['board'])).stdout).toBe('Ready:\n- #1 Write it (pending)\nBlocked:\n- #2 Later (pending, blocked by 1)\n');
    expect(JSON.parse((await fanout(project, ['board', '--export'])).stdout.split('\n').find((line) => line.includes('Later')))).toMatchObject({ id: 'bd-7', estimate: 3 });

    const next = await newModel({ lead: [call('team_task_update', { id: '#1', owner: 'ann' }), 'Started.'], ann: ({ last }) => {
      const id = /Job (\d) on the board is/.exec(last)?.[1];
      return id ? [write(`part-${id}`, ''), call('team_task_update', { id, status: 'completed' })] : 'Idle.';
    } });
    expect([(await fanout(project, ['team', ...modelOptions(next), 'pair'])).code, project.status()]).toEqual([0, ['?? part-1', '?? part-2']]);
    expect(next.of('lead')[0].last).toContain('- #1 Write it (pending)');
  });
});

describe('the terminal', () => {
  it('does not exit before a background result has woken the lead', async () => {
    const [project, model] = [newProject(), await newModel({ lead: [task(['a'], { background: true }), 'Waiting.', 'It landed.'], a: [write('a', 'a'), () => eventually(() => model.of('lead').length === 2).then(() => 'Done.')] })];
    expect([await fanout(project, ['run', ...modelOptions(model), 'go']), project.files()]).toMatchObject([{ code: 0, stdout: 'It landed.\n' }, { a: 'a' }]);
  });

  it('keeps notes across runs, which the user can read and delete', async () => {
    const [project, model] = [newProject(), await newModel({ lead: [[call('remember', { note: 'Tests need\nRedis.' }), call('remember', { note: 'Use pnpm.' })], 'Noted.'] })];
    const run = () => fanout(project, ['run', ...modelOptions(model), '--mode', 'auto', 'go']);
    await run();
    expect((await fanout(project, ['memory', '--delete', '2'])).stdout).toBe('1. Tests need Redis.\n');
    await run();
    expect(model.of('lead')[2].last).toBe('go\n\n<board>\nMemories:\n- Tests need Redis.\n</board>');
  });

  it('stays at a checkpoint through resume, and goes on at a reply', async () => {
    const [project, model] = [newProject(), await newModel({ lead: ['## CHECKPOINT REACHED\nDrop the table?', 'Dropped.'] })];
    await fanout(project, ['run', ...modelOptions(model, { deepWork: true }), '--mode', 'auto', 'go']);
    expect([(await fanout(project, ['resume', '--yes'])).stderr, model.requests.length]).toEqual([expect.stringContaining('fanout reply'), 1]);
    expect([(await fanout(project, ['reply', 'yes,', 'drop it'])).stdout, model.requests[1].last]).toEqual(['Dropped.\n', 'yes, drop it']);
  });

  it('writes nothing in plan mode until --yes approves the plan', async () => {
    const scripts = { lead: [write('early', ''), call('submit_plan', { plan: 'Write it.' }), write('late', ''), 'Done.'] };
    for (const [options, files] of [[[], {}], [['--yes'], { late: '' }]]) {
      const project = newProject();
      await fanout(project, ['run', ...modelOptions(await newModel(scripts)), '--mode', 'plan', ...options, 'go']);
      expect(project.files()).toEqual(files);
    }
  });

  it('pins every seat with --model, and sends no key to the endpoint of an earlier provider', async () => {
    const [project, model] = [newProject(), await newModel({ lead: [task([{ label: 'a', readOnly: true }]), read('f')], a: ['Done.'] })];
    await fanout(project, ['run', ...modelOptions(model, { presets: { balanced: { fast: 'small' } } }), 'go']);
    expect(new Set(model.requests.map(({ body }) => body.model))).toEqual(new Set(['scripted']));
    fs.writeFileSync(`${project.home}/config.json`, JSON.stringify({ model: 'anthropic/x', baseUrl: model.url }));
    expect((await fanout(project, ['resume', '--model', 'openai-compatible/y'])).stderr).toContain('needs a base URL');
  });

  it('sets a repository up once', async () => {
    const project = newProject({ 'package.json': '{"scripts":{"test":"node --test"}}', 'AGENTS.md': 'Mine.\n' });
    expect((await fanout(project, ['setup'])).stdout).toMatch(/npm test[^]*Wrote/);
    const files = project.files();
    expect([files['AGENTS.md'].startsWith('Mine.\n'), files['.fanout/config.json']]).toEqual([true, expect.stringContaining('npm test')]);
    expect([(await fanout(project, ['setup'])).stdout, project.files()]).toEqual([expect.stringContaining('nothing to write'), files]);
  });
});
