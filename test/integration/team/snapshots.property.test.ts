import fs from 'node:fs';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { Repository } from '../../../extension/git/repository';
import { newProject } from '../../support/team';

const file = fc.constantFrom('a', 'b', 'd/c', 'd/e', 'x.log');
const step = fc.tuple(fc.constantFrom('write', 'write', 'delete', 'track', 'untrack', 'ignore', 'unignore', 'include'), file);

it('a snapshot holds the files that git lists, whatever the user did since the last one', async () => {
  const project = newProject({ a: '0', 'd/c': '0', '.gitignore': '*.log\n' });
  const { snapshots, shadow } = await Repository.open(project.root, project.home);
  for (const [count, [action, name]] of fc.sample(step, { seed: 7, numRuns: 120 }).entries()) {
    if (action === 'write') project.write({ [name]: String(count) });
    else if (action === 'delete') fs.rmSync(project.path(name), { force: true });
    else if (action === 'track' && project.has(name)) project.git('add', '--force', name);
    else if (action === 'untrack') project.git('rm', '-q', '--cached', '--force', '--ignore-unmatch', name);
    else if (action.endsWith('ignore')) project.write({ '.gitignore': action === 'ignore' ? `*.log\n${name}\n` : '*.log\n' });
    const { tree } = await snapshots.take(action === 'include' ? { include: [name] } : undefined);
    const listed = [...project.git('ls-files', '--cached', '--others', '--exclude-standard').split('\n'), action === 'include' ? name : ''].filter((each) => each && project.has(each));
    const expected = [...new Set(listed)].sort().map((each) => `${shadow.idOf('blob', fs.readFileSync(project.path(each)))} ${each}`);
    expect((await shadow.git.text(['ls-tree', '-r', '--format=%(objectname) %(path)', tree])).split('\n'), `step ${count}: ${action} ${name}`).toEqual(expected);
  }
});
