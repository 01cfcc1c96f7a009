import { expect, it } from 'vitest';
import { resolveSettings } from '../../../extension/team/settings';
import { fanout } from '../../support/cli';
import { newProject, newTeam } from '../../support/team';

const url = 'redis://me:hunter2@127.0.0.1:1';

it("is never a repository's to set", () => {
  const project = newProject({ '.fanout/config.json': JSON.stringify({ workers: { url } }), '.vscode/settings.json': '{ "fanout.workers.ca": "ca.pem" }' });
  const { settings, ignored } = resolveSettings({ workspace: { source: 'x', values: { 'workers.url': url } } }, project.root);
  expect([settings['workers.url'], settings['workers.ca'], ignored.length, ignored.join().includes('hunter2')]).toEqual(['', '', 2, false]);
});

it('is kept out of events and of what the panel is sent', async () => {
  const team = await (await newTeam(newProject(), { lead: ['Hello.'] }, { settings: { 'workers.url': url } })).say('Hi.');
  expect([team.state.turn.status.is, JSON.stringify([team.events, team.state, await team.session.catalogue()]).includes('hunter2')]).toEqual(['answered', false]);
});

it.each([
  [['worker'], 'needs a Redis or Valkey address'],
  [['worker', url], 'does not expect "redis://…"'],
  [['worker', `--uri=${url}`], 'Unknown option'],
  [['worker', '--url', 'http://me:hunter2@127.0.0.1:1'], 'workers.url cannot be that'],
  [['worker', '--url', 'redis://me:hunter2/x@127.0.0.1:1'], 'percent-encoded'],
  [['worker', '--url', 'redis://me:hunter2%@127.0.0.1:1'], 'percent-encoded'],
  [['worker', '--url', url, '--concurrency', '0'], 'a whole number'],
  [['worker', '--url', url, '--no-sandbox', '--name', 'a b'], "A worker's name"],
  [['worker', '--url', url, '--no-sandbox', '--ca', 'ca.pem'], 'must begin with rediss://'],
  [['worker', '--url', url, '--set', 'sandbox=off'], 'only if you pass --no-sandbox'],
  [['run', 'fix it', '--set', `workers.url=${url}`], 'Put options first'],
])('is not shown when %j is refused', async (args, message) => {
  const { code, stdout, stderr } = await fanout(newProject(), args, { env: { FANOUT_WORKERS_URL: '' } });
  expect([code, stdout, stderr, stderr.includes('hunter2')]).toEqual([2, '', expect.stringContaining(message), false]);
});
