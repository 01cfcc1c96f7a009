import fs from 'node:fs';
import { expect, it } from 'vitest';
import { fanout, modelOptions } from '../../support/cli';
import { bash, call, edit, read, task, write } from '../../support/scripted-model';
import { fanOut, newModel, newProject, newTeam } from '../../support/team';

const [KEY, PEM, OTHER] = ['sk_live_4eC39HqLyjWDarjtT1', 'MIIEvQIBADANBgkqhkiG9w0BAQEFAASC', 'ghp_16C7e42F292c6912E7710c83'];
const ENV = [
  '\ufeff# Local settings', 'source_up', `export STRIPE_KEY="${KEY}"`, 'DB_PASSWORD=postgres', 'DATABASE_URL=postgres://app:hunter2@localhost/app', 'PORT=3000',
  `SIGNING_PRIVATE_KEY="-----BEGIN PRIVATE KEY-----\r\n${PEM}\r\n-----END PRIVATE KEY-----"`, '',
].join('\r\n');

function withSecrets() {
  const project = newProject({ '.gitignore': '.env\n', '.worktreeinclude': '.env\n', '.env.test': 'TEST_TOKEN=tracked-0123456789\n', 'db.txt': 'We use postgres.\n' });
  project.write({ '.env': ENV, 'api/prod.env': `GITHUB_TOKEN=${OTHER}\n` });
  return project;
}

it("hides the secrets in the user's dotenv files from the model, the journal and the events, however they come up", async () => {
  const project = withSecrets();
  const model = await newModel({
    lead: [read('.env'), read('db.txt'), read('.env.test'), call('grep', { pattern: 'TOKEN', path: 'api' }), edit('.env', 'STRIPE_KEY="sk_x"', 'x'), task([{ label: 'a', verify: 'cat .env; false' }]), 'Done.'],
    a: ({ step }) => (step ? 'Done.' : [bash('cut -d= -f2 .env | grep sk_'), write('a.txt', 'a\n')]),
  });
  const { stdout } = await fanout(project, ['run', ...modelOptions(model, { team: 'auto' }), '--mode', 'auto', '--yes', '--json', 'go']);
  const [env, prose, tracked] = model.of('lead').at(-1).results;
  expect(env).toContain('STRIPE_KEY="[hidden secret STRIPE_KEY]"\n4\tDB_PASSWORD=[hidden secret DB_PASSWORD]\n5\tDATABASE_URL=postgres://app:[hidden secret DATABASE_URL]@localhost/app\n6\tPORT=3000');
  expect([prose, tracked]).toEqual(['1\tWe use postgres.', '1\tTEST_TOKEN=tracked-0123456789']);
  expect(model.of('a').at(-1).said.at(-1)).toContain('[hidden secret STRIPE_KEY]');
  const [run] = fs.readdirSync(project.stored('runs'));
  const everything = [stdout, fs.readFileSync(project.stored('runs', run, 'journal.jsonl'), 'utf8'), ...model.requests.map(({ raw }) => raw)].join();
  expect([KEY, PEM, OTHER, 'hunter2'].filter((secret) => everything.includes(secret))).toEqual([]);
});

it("hides them in the files of a child's first message", async () => {
  const { model } = await fanOut(withSecrets(), { lead: [task([{ label: 'a', files: ['api/**'] }]), 'Done.'], a: ['Done.'] });
  expect(model.of('a')[0].raw).toContain('GITHUB_TOKEN=[hidden secret GITHUB_TOKEN]');
});

it('refuses to write the mark in place of a secret, and lets the lines around it be edited', async () => {
  const project = withSecrets();
  const marked = 'STRIPE_KEY=[hidden secret STRIPE_KEY]\n';
  const team = await newTeam(project, { lead: [write('.env', marked), bash(`echo '${marked}' > .env`), edit('.env', 'PORT=3000', 'PORT=4000'), 'Done.'] });
  await team.say('Change the port.');
  expect(team.model.of('lead').at(-1).results.slice(0, 2)).toEqual([expect.stringContaining('not shown'), expect.stringContaining('not shown')]);
  expect(project.read('.env')).toBe(ENV.replace('3000', '4000'));
});

it("hides the tokens in git's config and in an untracked .npmrc", async () => {
  const project = newProject();
  project.git('remote', 'add', 'origin', `https://${OTHER}@git.example/a.git`);
  project.git('remote', 'add', 'mirror', `https://ci:${KEY}@git.example/b.git`);
  project.git('config', 'http.https://git.example/.extraheader', `AUTHORIZATION: basic ${PEM}`);
  project.write({ '.npmrc': '//registry.example/:_authToken=npm_0123456789abcdef\n' });
  const team = await newTeam(project, { lead: [bash('git remote -v; cat .git/config .npmrc'), 'Done.'] });
  await team.say('Look.');
  expect(team.model.report()).toMatch(/origin\thttps:\/\/\[hidden secret url\]@git.example.*_authToken=\[hidden secret _authToken\]/s);
  expect([KEY, PEM, OTHER].filter((secret) => team.model.report().includes(secret))).toEqual([]);
});
