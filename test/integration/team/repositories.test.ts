// Repositories that store their objects or their index in an unusual way.
import { describe, expect, it } from 'vitest';
import { Project } from '../../support/project';
import { bash, task } from '../../support/scripted-model';
import { fanOut, newProject } from '../../support/team';

const scripts = { lead: [task(['a']), 'Done.'], a: [bash('mv in/old in/new; echo child >> in/a'), 'Done.'] };
const landed = { 'in/a': 'two\nchild\n', 'in/new': 'moved\n', mine: 'mine\n' };

describe.each(['blob:none', 'tree:0'])('a partial clone (%s) with a sparse index that has no checksum', (filter) => {
  function clone() {
    const origin = newProject({ 'in/a': 'one\n', 'in/old': 'moved\n', 'out/deep/b': 'b\n' });
    origin.write({ 'in/a': 'two\n' });
    origin.commit();
    origin.git('config', 'uploadpack.allowFilter', 'true');
    origin.git('clone', '-q', '--sparse', `--filter=${filter}`, '-c', 'index.skipHash=true', `file://${origin.root}`, origin.beside('clone'));
    const project = new Project(origin.beside('clone'));
    project.git('sparse-checkout', 'set', '--sparse-index', 'in');
    project.write({ mine: 'mine\n' });
    return project;
  }

  it('takes a landing, with nothing fetched', async () => {
    const project = clone();
    const before = project.files('.git');
    const team = await fanOut(project, scripts);
    expect([team.statuses(), project.files(), project.files('.git')]).toEqual([{ a: 'landed' }, landed, before]);
  });

  it('takes a commit on a branch', async () => {
    const project = clone();
    const team = await fanOut(project, scripts, { settings: { landing: 'branch' } });
    expect(team.statuses()).toEqual({ a: 'landed' });
    expect(project.git('diff', '--name-status', '--no-renames', 'HEAD', project.git('for-each-ref', '--format=%(refname)', 'refs/heads/fanout').trim())).toBe('M\tin/a\nA\tin/new\nD\tin/old\n');
  });
});

it.each(['index.skipHash', 'feature.manyFiles', 'core.splitIndex'])('a repository with %s takes a landing', async (setting) => {
  const project = newProject({ 'in/a': 'one\n', 'in/old': 'moved\n' });
  project.git('config', setting, 'true');
  project.write({ 'in/a': 'two\n', mine: 'mine\n' });
  project.git('add', 'in/a');
  project.git('add', '--intent-to-add', 'mine');
  await fanOut(project, scripts);
  expect(project.files()).toEqual(landed);
});
