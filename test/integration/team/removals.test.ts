import { expect, it } from 'vitest';
import { Checkout } from '../../../extension/git/checkout';
import { removalQuestion } from '../../../extension/team/removals';
import { bash } from '../../support/scripted-model';
import { newProject, newTeam } from '../../support/team';

function withIgnored() {
  const project = newProject({ '.gitignore': '.env\ndata/\ndist/\n*.db\n*.pyc\n', 'src/a.ts': 'a\n', 'api/b.ts': 'b\n' });
  project.write({ '.env': 'A=1\n', 'data/rows.csv': '1\n', 'dist/a.js': 'a\n', 'api/local.db': 'db', 'src/a.pyc': '' });
  return project;
}

it('names the ignored files that a command may delete, and passes over what a build makes again', async () => {
  const project = withIgnored();
  const checkout = await Checkout.locate(project.root);
  const all = ['.env', 'api/local.db', 'data'];
  const cases = {
    'rm .env': ['.env'], 'rm -rf ./api/': ['api/local.db'], 'cd api && /bin/rm *.db': ['api/local.db'], 'rm data/rows.csv': ['data'], [`rm -r ${project.path('data')}`]: ['data'],
    'rm -rf *': ['api/local.db', 'data'], 'git clean -fdx': all, 'find . -type f -delete': all, 'ls | xargs rm': all, 'rm -rf "$DIR"': all, 'find . -name "*.db" -exec rm {} +': ['api/local.db'],
    'rm -rf dist src': [], 'rm /tmp/scratch': [], 'git clean -ndx': [], 'git clean -fd': [], 'find . -name "*.pyc" -delete': [], 'grep rm .env': [], 'npm test': [],
  };
  const found = await Promise.all(Object.keys(cases).map(async (command) => [command, (await removalQuestion(checkout, command))?.detail.split('\n').slice(1) ?? []]));
  expect(Object.fromEntries(found)).toEqual(cases);
});

it.each([['no', true], ['yes', false]])("runs the lead's deletion of ignored files only with consent (%s)", async (choice, kept) => {
  const project = withIgnored();
  const team = await newTeam(project, { lead: [bash('rm -rf dist'), bash('rm -rf data'), 'Done.'] }, { answer: ({ kind }) => (kind === 'command' ? 'yes' : choice) });
  await team.say('Tidy up.');
  expect([team.asked('sensitive').length, project.has('dist'), project.has('data')]).toEqual([1, false, kept]);
});
