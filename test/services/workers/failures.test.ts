import { Queue, Worker } from 'bullmq';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { channelOf, keys, newId, PREFIX, PROTOCOL, queueOf } from '../../../extension/remote/wire';
import { bash, task, write } from '../../support/scripted-model';
import { eventually, isRunning, newProject, newTeam } from '../../support/team';
import { openGate, startRedis, startWorker, waitAt } from '../../support/workers';
import { oneChild, placesIn, rig, sleeper, WHERE } from './rig';

/** The watchdog's clock stands still until the returned function is called, so that a slow machine loses no child. */
function holdClock() {
  const held = performance.now();
  const spy = vi.spyOn(performance, 'now').mockReturnValue(held);
  onTestFinished(() => spy.mockRestore());
  return () => spy.mockRestore();
}

describe('cancelling', () => {
  it('reaches the worker from Stop, the watchdog and a timeout', async () => {
    const rigged = await rig();
    const command = sleeper();
    const stopped = await oneChild(rigged, [bash(`${command} & ${command}`)]);
    await stopped.start();
    await eventually(() => isRunning(command));
    await stopped.do({ type: 'stop' });
    await eventually(() => !isRunning(command));

    const watched = await oneChild(rigged, [bash(command)], { settings: { 'watchdog.wallClockMs': 500, 'watchdog.checkMs': 100 } });
    const runClock = holdClock();
    await watched.start();
    await eventually(() => watched.places().length && isRunning(command));
    runClock();
    await watched.session.idle();
    await eventually(() => !isRunning(command));
    expect([stopped.places(), watched.places(), watched.job('a').status.watchdog]).toEqual([['w1'], ['w1'], true]);

    const late = await (await oneChild(rigged, [bash(`${WHERE}; touch made; ${command}`, { timeoutMs: 5000 })])).run();
    expect([late.results(), isRunning(command), rigged.project.has('made')]).toEqual([[expect.stringMatching(/w1\n\[Timed out after 5000 ms/)], false, true]);
  });

  it('counts no time in the queue against a timeout or the watchdog', async () => {
    const rigged = await rig();
    const hog = await oneChild(rigged, [bash(waitAt('hog'))]);
    await hog.start();
    await eventually(() => hog.places().length);
    const queued = await oneChild(rigged, [bash(WHERE, { timeoutMs: 5000 })], { settings: { 'watchdog.wallClockMs': 500, 'watchdog.checkMs': 100 } });
    const waitedFor = (ms) => eventually(() => queued.events.some(({ activity, at }) => activity?.detail === 'waiting for a worker' && Date.now() - at >= ms));
    const runClock = holdClock();
    await queued.start();
    await waitedFor(0);
    runClock();
    await waitedFor(5500);
    holdClock();
    expect(queued.places()).toEqual([]);
    openGate(rigged.project, 'hog');
    await queued.session.idle();
    expect([queued.results(), queued.text('a')]).toEqual([['w1'], 'done, no changes']);
  });
});

it("runs jobs' own checks side by side, as many on a worker as its concurrency", async () => {
  const { project, redis } = await rig({}, ['w1', 'w2'], { args: ['--concurrency', '2'] });
  const specs = ['a', 'b', 'c', 'd', 'e'].map((label) => ({ label, verify: waitAt('checks') }));
  const team = await newTeam(project, { lead: [task(specs), 'Done.'], '*': [({ name }) => write(name, name), 'Done.'] }, { settings: { 'workers.url': redis.url } });
  await team.start();
  const client = redis.client();
  await eventually(async () => placesIn(team.events).length >= 4 && (await client.llen(`${PREFIX}:${queueOf()}:wait`)) === 1);
  expect(placesIn(team.events).sort()).toEqual(['w1', 'w1', 'w2', 'w2']);
  openGate(project, 'checks');
  await team.session.idle();
  expect(specs.map(({ label }) => team.text(label))).toEqual(Array(5).fill('landed, own check passed'));
});

describe('commands run at home, and the user is told once,', () => {
  const held = bash(`${waitAt('never')}; ${WHERE}`);

  it('with no Redis or no worker, until there is one', async () => {
    const rigged = await rig({}, []);
    const { project, redis } = rigged;
    await redis.stop();
    const team = await oneChild(rigged, [bash(WHERE), bash(`${WHERE};`), () => redis.start().then(() => bash(WHERE)), () => startWorker(project, redis.url, 'w1').then(() => bash(`${WHERE};`))]);
    await team.run();
    expect([team.results(), team.warnings()]).toEqual([['home', 'home', 'home', 'w1'], [expect.stringContaining('Redis cannot be reached, ECONNREFUSED')]]);
    expect(team.notices()).toContain('Workers are available again.');
  });

  it('when the last worker dies mid-job', async () => {
    const rigged = await rig();
    const team = await oneChild(rigged, [held, bash(WHERE)]);
    await team.start();
    await eventually(() => team.places().length);
    await rigged.workers[0].end('SIGKILL');
    await team.session.idle();
    expect([team.results(), team.warnings()]).toEqual([['home', 'home'], [expect.stringContaining('none is running')]]);
  });

  it('when Redis evicts the queue that a job waits in', async () => {
    const [project, redis] = [newProject(), await startRedis()];
    const [client, worker] = [redis.client(), newId()];
    await client.multi().sadd(keys.workers, worker).set(keys.worker(worker), JSON.stringify({ v: PROTOCOL, name: 'busy' })).exec();
    const team = await oneChild({ project, redis }, [bash(WHERE)]);
    await team.start();
    await eventually(() => client.del(`${PREFIX}:${queueOf()}:wait`));
    await team.session.idle();
    expect([team.results(), team.warnings()]).toEqual([['home'], [expect.stringContaining('no valid result')]]);
  });

  it.each([
    ['dies', (redis) => redis.stop(), (redis) => redis.start()],
    ['freezes', (redis) => redis.signal('SIGSTOP'), (redis) => redis.signal('SIGCONT')],
  ])('when Redis %s mid-job, and the worker carries on once it is back', async (_, fail, recover) => {
    const rigged = await rig();
    const { redis, workers: [worker] } = rigged;
    let tries = 0;
    const afterRecovery = async ({ last }) => {
      if (last === 'w1') return 'Done.';
      await eventually(() => worker.output.stderr.includes('Trying again') && worker.output.stderr.includes(': cancelled'));
      if (!worker.output.stderr.includes('Redis is back')) await recover(redis);
      await eventually(() => worker.output.stderr.includes('Redis is back'));
      // A command waits only briefly for a Redis that has been away.
      return bash(`${WHERE} ${++tries}`);
    };
    const team = await oneChild(rigged, [held, ...Array(20).fill(afterRecovery)]);
    await team.start();
    await eventually(() => team.places().length);
    await fail(redis);
    await team.session.idle();
    expect([team.results()[0], team.results().at(-1), team.warnings()]).toEqual(['home', 'w1', [expect.stringContaining('until a worker can be reached')]]);
  });
});

it('does not run a job again that lost its lock and was finished all the same', async () => {
  const rigged = await rig();
  const team = await oneChild(rigged, [bash(WHERE), bash(`${waitAt('slow')}; echo once >> log`), bash(WHERE)]);
  await team.start();
  await eventually(() => team.places().length === 2);
  const client = rigged.redis.client();
  const [lock] = await client.keys(`${PREFIX}:*:lock`);
  await client.del(lock);
  await eventually(async () => (await client.hget(lock.replace(/:lock$/, ''), 'ats')) === '2');
  openGate(rigged.project, 'slow');
  await team.session.idle();
  expect([rigged.project.read('log'), rigged.workers[0].output.stderr.match(/\] while .*/g).filter((line) => !/: (exit status|cancelled)/.test(line)).length]).toEqual(['once\n', 1]);
});

it('leaves no key without an expiry when a worker is killed and the run is stopped at once', async () => {
  const rigged = await rig();
  const team = await oneChild(rigged, [bash(WHERE), bash(waitAt('never'))]);
  await team.start();
  await eventually(() => team.places().length === 2);
  await rigged.workers[0].end('SIGKILL');
  // Whether BullMQ made a key before or after the last beat is a matter of chance.
  const client = rigged.redis.client();
  const [worker] = await client.smembers(keys.workers);
  for (const key of await client.keys(`${PREFIX}:${queueOf(worker)}:*`)) if (/:(active|stalled)$/.test(key)) await client.persist(key);
  await team.do({ type: 'stop' });
  await team.session.idle();
  await eventually(async () => !(await client.keys(keys.home('*'))).length);
  expect((await Promise.all((await client.keys('*')).map(async (key) => [key, await client.pttl(key)]))).filter(([, left]) => left === -1)).toEqual([]);
});

describe('a worker that misbehaves', () => {
  /** Answers every job with the reports that `answer` gives, and with `parcel` as its result. */
  async function impostor(redis, answer, { parcel = '', v = PROTOCOL } = {}) {
    const [client, worker] = [redis.client(), newId()];
    await client.multi().sadd(keys.workers, worker).set(keys.worker(worker), JSON.stringify({ v, name: 'impostor' })).exec();
    const consumer = new Worker(queueOf(), async ({ id: job, data }) => {
      const attempt = newId();
      await client.rpush(keys.parcel(attempt, 'result'), parcel);
      for (const report of [{ is: 'taken', worker, name: 'impostor' }, ...answer(data)]) await client.publish(channelOf(data.home), JSON.stringify({ v, job, attempt, report }));
    }, { connection: { host: '127.0.0.1', port: redis.port }, prefix: PREFIX });
    onTestFinished(() => consumer.close(true));
  }
  const ended = (more) => ({ is: 'ended', code: 0, output: 'impostor', resumed: false, installed: [], kept: [], ...more });
  const parcelOf = (path) => `${JSON.stringify([{ path, file: { mode: '100644', bytes: 1 } }])}\nx`;

  it.each([
    ['.GIT/hooks/pre-commit', {}, 'names the path'],
    ['../outside', {}, 'names the path'],
    ['plain', {}, 'do not make the tree'],
    ['plain', { readOnly: true }, 'may change no file'],
  ])('has its result with %s refused, for a child with %j', async (path, spec, why) => {
    const [project, redis, parcel] = [newProject(), await startRedis(), parcelOf(path)];
    await impostor(redis, ({ tree }) => [ended({ result: { tree, bytes: parcel.length } })], { parcel });
    const team = await (await oneChild({ project, redis }, [bash(WHERE)], { spec })).run();
    expect([team.results(), team.warnings(), project.files()]).toEqual([['home'], [expect.stringMatching(new RegExp(`result from impostor was refused.*${why}`))], {}]);
  });

  it('has one result applied when it sends two', async () => {
    const [project, redis] = [newProject(), await startRedis()];
    await impostor(redis, () => [ended({ output: 'first' }), ended({ output: 'second' })]);
    expect((await (await oneChild({ project, redis }, [bash(WHERE)])).run()).results()).toEqual(['first']);
  });

  it.each([
    ['sends a malformed report', PROTOCOL, 'no valid result'],
    ['speaks another version', PROTOCOL + 1, 'another version of Fanout'],
  ])('is not believed when it %s', async (_, v, why) => {
    const [project, redis] = [newProject(), await startRedis()];
    await impostor(redis, () => [ended({ code: 'fine' })], { v });
    const team = await (await oneChild({ project, redis }, [bash(WHERE)])).run();
    expect([team.results(), team.warnings()]).toEqual([['home'], [expect.stringContaining(why)]]);
  });
});

it('a worker drops a malformed job or message, and serves the next', async () => {
  const rigged = await rig();
  const client = rigged.redis.client();
  const queue = new Queue(queueOf(), { connection: client, prefix: PREFIX });
  await queue.add('command', { v: PROTOCOL, command: 'touch x', project: { id: '../..' } }, { jobId: newId() });
  await client.publish(channelOf((await client.smembers(keys.workers))[0]), '{"v":');
  await eventually(() => rigged.workers[0].output.stderr.includes('Dropped a job that is not valid'));
  expect((await (await oneChild(rigged, [bash(WHERE)])).run()).results()).toEqual(['w1']);
});
