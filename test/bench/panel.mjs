// Measures the panel in the real editor, on a run of 1,000 jobs and 10,000 messages while 32 children stream.
// Four more stream and call a tool each second, so that the views which show no streamed text have events to show too.
// Usage: npm run package && FANOUT_CODE_SERVER=… node test/bench/panel.mjs [--shared]
// The panel has a process of its own, as in desktop VS Code. With --shared it is in that of the editor's page, as code-server has it.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { appendFileSync, readdirSync } from 'node:fs';
import { createServer } from 'node:http';
import { cpus, loadavg } from 'node:os';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { setTimeout as delay } from 'node:timers/promises';
import { eventually, startEditor } from '../editor/rig.mjs';

const [JOBS, MESSAGES, CHILDREN, WORDS_A_SECOND, WATCH_MS] = [1000, 10_000, 32, 20, 4000];
const STEPPERS = 4;
const TABS = ['Sessions', 'Timeline', 'Board', 'Lead'];
const PROSE = 'The **parser** in `src/parser.ts:40` reads one token ahead, so the change stays local.\n\n- It keeps the grammar.\n- It adds one test.\n';

/** The events of a long run that has ended. */
function* history() {
  for (let first = 0; first < JOBS; first += 8) {
    const jobs = Array.from({ length: 8 }, (_, index) => ({
      id: `j${first + index + 1}`, after: [],
      spec: { label: `part-${first + index}`, description: 'Port one parser', prompt: PROSE, seat: 'builder', readOnly: false, files: ['src/**'], dependsOn: [] },
    }));
    yield { type: 'dispatch.planned', dispatch: { id: first / 8 + 1, parent: 'lead', call: `t${first}`, context: '', notes: [], kind: 'task' }, jobs };
    for (const { id: job } of jobs) {
      yield { type: 'job.moved', job, status: { is: 'running' } };
      yield { type: 'message', agent: job, message: { role: 'assistant', finish: 'stop', parts: [{ type: 'text', text: PROSE }] } };
      yield { type: 'job.moved', job, status: { is: 'answered' } };
    }
    yield { type: 'job.collected', jobs: jobs.map(({ id }) => id), by: `t${first}` };
  }
  for (let step = 0; step < MESSAGES / 2; step++) {
    const parts = [{ type: 'text', text: PROSE }, { type: 'call', id: `c${step}`, name: 'read_file', input: '{"path":"src/parser.ts"}' }];
    yield { type: 'message', agent: 'lead', message: { role: 'assistant', finish: 'stop', parts } };
    yield { type: 'message', agent: 'lead', message: { role: 'tool', call: `c${step}`, name: 'read_file', text: PROSE.repeat(3), failed: false } };
  }
  yield { type: 'compacted', agent: 'lead', summary: 'The parsers are ported.', from: MESSAGES + 2 };
}

let streaming = 0;
const model = createServer(async (request, response) => {
  const { messages } = await json(request);
  const said = JSON.stringify(messages);
  const send = (delta, finish_reason) => response.write(`data: ${JSON.stringify({ choices: [{ index: 0, delta, finish_reason }] })}\n\n`);
  const call = (name, input) => send({ tool_calls: [{ index: 0, id: `live${messages.length}`, type: 'function', function: { name, arguments: JSON.stringify(input) } }] }, 'tool_calls');
  const stream = async (count, stamp = () => '') => {
    for (const words = PROSE.split(/(?<= )/); !response.destroyed && count-- > 0; await delay(1000 / WORDS_A_SECOND)) send({ content: words[words.push(words.shift()) - 1].replace(/ $/, ` ${stamp()}`) });
  };
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  if (said.includes('Stream for ever')) {
    streaming += 1;
    await stream(Infinity, said.includes('Tell the time') ? () => `${Date.now()} ` : undefined);
  } else if (said.includes('Step for ever')) {
    await stream(WORDS_A_SECOND);
    call('read_file', { path: 'README.md', offset: messages.length, limit: 1 });
  } else if (said.includes('Fan out now')) {
    const children = (count, name, prompt) => Array.from({ length: count }, (_, index) => ({ label: `${name}-${index}`, prompt, seat: 'builder', readOnly: true }));
    // The steppers come early enough to be on the first page of every view.
    call('task', { subagents: [...children(1, 'clock', 'Stream for ever. Tell the time.'), ...children(STEPPERS, 'step', 'Step for ever.'), ...children(CHILDREN - 1, 'live', 'Stream for ever.')] });
  } else send({ content: 'Ready.' }, 'stop');
  response.end('data: [DONE]\n\n');
});
await once(model.listen(0, '127.0.0.1'), 'listening');

/** The longest main-thread task that ran the panel's script or laid out its frame during `action`, from a Chromium trace. */
async function longestTask(page, action) {
  const browser = page.context().browser();
  await browser.startTracing(page, { categories: ['devtools.timeline', 'disabled-by-default-devtools.timeline'] });
  await action();
  const { traceEvents } = JSON.parse(await browser.stopTracing());
  // The browser and this process are still busy with the trace, which is no part of what is measured next.
  await delay(2000);
  const dataOf = ({ args }) => args?.data ?? args?.beginData ?? {};
  const frames = new Set(traceEvents.map(dataOf).filter(({ url }) => /webview\/panel\.js/.test(url)).map(({ frame }) => frame));
  // The trace does not say whose module is evaluated, so every one counts.
  const ours = traceEvents.filter((event) => event.dur && (event.name === 'v8.evaluateModule' || (dataOf(event).frame && frames.has(dataOf(event).frame))));
  const tasks = traceEvents.filter(({ name, pid, tid, ts, dur }) => name === 'RunTask' && dur > 2000 && ours.some((event) => event.pid === pid && event.tid === tid && event.ts >= ts && event.ts < ts + dur));
  const longest = (field) => Math.round(Math.max(...tasks.map((task) => task[field] ?? 0)) / 1000);
  // The panel shares its heap with the editor's own page, so a collection can fall into any task.
  const slowest = tasks.reduce((found, task) => (task.dur > found.dur ? task : found));
  const collections = traceEvents.filter(({ name, pid, tid, ts }) => /^M(aj|in)orGC$/.test(name) && pid === slowest.pid && tid === slowest.tid && ts >= slowest.ts && ts < slowest.ts + slowest.dur);
  return { 'longest task, CPU ms': longest('tdur'), 'wall ms': longest('dur'), 'of it GC': Math.round(collections.reduce((sum, { dur }) => sum + dur, 0) / 1000) };
}

/** From the oldest event of each batch to the end of the frame that shows it. With `words`, from when the model sent the oldest word. */
const watch = (panel, words = false) => panel.locator('body').evaluate(async (body, [ms, words]) => {
  const view = body.ownerDocument.defaultView;
  const seen = { delays: [], bytes: 0, events: 0 };
  const listen = ({ data }) => {
    if (data.type !== 'events') return;
    seen.bytes += JSON.stringify(data).length;
    seen.events += data.events.length;
    const oldest = Math.min(...data.events.flatMap(({ at, text }) => [at, ...((words && text?.match(/\d{13}/g)) || [])]));
    view.requestAnimationFrame(() => setTimeout(() => seen.delays.push(Date.now() - oldest)));
  };
  view.addEventListener('message', listen);
  await new Promise((resolve) => setTimeout(resolve, ms));
  view.removeEventListener('message', listen);
  const at = (share) => seen.delays.sort((a, b) => a - b)[Math.floor((seen.delays.length - 1) * share)];
  return { batches: seen.delays.length, 'to screen, median ms': at(0.5), p95: at(0.95), max: at(1), 'bytes an event': Math.round(seen.bytes / seen.events), 'kB a second': Number((seen.bytes / ms).toFixed(1)) };
}, [WATCH_MS, words]);

const editor = await startEditor({ model: false, apart: !process.argv.includes('--shared') });
try {
  const settings = { model: 'openai-compatible/any', baseUrl: `http://127.0.0.1:${model.address().port}/v1`, team: 'auto', maxSubagents: CHILDREN + STEPPERS, maxConcurrent: CHILDREN + STEPPERS };
  const window = await editor.open({ files: { 'README.md': PROSE.repeat(100) }, settings: Object.fromEntries(Object.entries(settings).map(([name, value]) => [`fanout.${name}`, value])) });
  const { page, panel } = window;
  await window.command('Team: Message the Lead');
  await window.message('hello');
  await panel.getByText('Answered in').waitFor();
  await window.command('Team: New Run');
  await window.button('Try the Demo').waitFor();
  const journal = readdirSync(editor.home, { recursive: true }).find((path) => path.endsWith('.jsonl'));
  appendFileSync(join(editor.home, journal), [...history()].map((event) => `${JSON.stringify({ ...event, at: Date.now() })}\n`).join(''));

  // Playwright's own queries would run on the thread that is measured, so these steps click and wait blind.
  const click = async (locator) => {
    const { x, y } = await locator.boundingBox();
    return longestTask(page, () => page.mouse.click(x + 8, y + 8).then(() => delay(WATCH_MS)));
  };
  const rows = {};
  await window.tab('Runs');
  rows['open the run'] = await click(window.button('Open'));
  await panel.getByText('Show earlier').waitFor();
  await window.message('Fan out now');
  await eventually(() => assert.equal(streaming, CHILDREN));
  rows['Board, as the children start'] = await click(panel.getByRole('tab', { name: 'Board' }));
  for (const name of TABS) rows[`${name}, streaming`] = { ...(await click(panel.getByRole('tab', { name }))), ...(await watch(panel)) };
  await window.tab('Board');
  rows["a child's stream"] = { ...(await click(window.button('clock-0'))), ...(await watch(panel, true)) };
  rows['open in an editor tab'] = await longestTask(page, () => window.command('Team: Open Job Board in Editor').then(() => delay(2 * WATCH_MS)));
  await window.editorPanel.getByRole('region', { name: 'Running' }).waitFor();
  console.table(rows);
  console.log(`${cpus().length} × ${cpus()[0].model}, load ${loadavg()[0].toFixed(1)}`);
  await window.close();
} finally {
  await editor.stop();
  model.close().closeAllConnections();
}
