// A model scripted on the wire: an OpenAI-compatible server whose next reply follows from the conversation that it is sent.
import http from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';

export const call = (name, input) => ({ name, input });
export const write = (path, content) => call('write_file', { path, content });
export const edit = (path, old, replacement) => call('edit_file', { path, old, new: replacement });
export const read = (path) => call('read_file', { path });
export const bash = (command, more = {}) => call('bash', { command, ...more });

/** Each child's prompt names the script that it follows: its label, unless `script` says otherwise. */
export const specOf = (spec) => {
  const { script, ...rest } = typeof spec === 'string' ? { label: spec } : spec;
  return { prompt: `Follow [[${script ?? rest.label}]].`, ...rest };
};
export const task = (specs, more = {}) => call('task', { subagents: specs.map(specOf), ...more });

/** Replies that misbehave. */
export const httpError = (status, message = 'refused', headers = {}) => ({ fault: 'http', status, message, headers });
export const silence = { fault: 'silence' };
export const stall = { fault: 'stall' };
export const brokenOff = { fault: 'broken' };
export const reply = (options) => ({ fault: 'none', ...options });

/** Lets a test hold a reply back: `await gate.opened` in the script, `gate.open()` in the test. */
export function gate() {
  let open;
  const opened = new Promise((resolve) => (open = resolve));
  return { open, opened };
}

const textOf = (content) => (Array.isArray(content) ? content.map((part) => part.text ?? '').join('') : (content ?? ''));

/**
 * `scripts` maps `lead`, `summary` and each child's name to its replies in order, or to one function for them all. A reply is
 * text, a call, a list of calls, a fault, or a function of the request that returns one. `pace` slows replies down like a real model's.
 */
export async function scriptedModel(scripts, { usage = true, pace } = {}) {
  const requests = [];
  const server = http.createServer({ noDelay: true }, async (incoming, response) => {
    const chunks = [];
    try {
      for await (const chunk of incoming) chunks.push(chunk);
    } catch {
      return;
    }
    const raw = Buffer.concat(chunks).toString();
    const body = JSON.parse(raw);
    const of = (role) => body.messages.filter((message) => message.role === role).map((message) => textOf(message.content));
    const system = of('system').join('\n');
    const name = system.startsWith('You condense') ? 'summary' : /^You lead/m.test(system) ? 'lead' : [...of('user').join('\n').matchAll(/Follow \[\[(.+?)\]\]/g)].at(-1)?.[1];
    const step = of('assistant').length;
    const request = {
      name, step, system, raw, body, headers: incoming.headers, at: performance.now(),
      tools: (body.tools ?? []).map((tool) => tool.function.name),
      said: of('user'),
      results: of('tool'),
      last: textOf(body.messages.at(-1).content),
      /** 1 for the first time that this step is asked for. */
      try: requests.filter((other) => other.name === name && other.step === step).length + 1,
    };
    requests.push(request);
    response.on('close', () => (request.closed = true));

    const script = scripts[name] ?? scripts['*'];
    let next = typeof script === 'function' ? script : (script?.[step] ?? httpError(400, `The script of ${name} has no step ${step}.`));
    while (typeof next === 'function') next = await next(request);
    if (next.fault === 'http') return response.writeHead(next.status, { 'content-type': 'application/json', ...next.headers }).end(JSON.stringify({ error: { message: next.message } }));
    if (next.fault === 'silence') return;

    const send = (delta, finish_reason = null, counted?) =>
      response.write(`data: ${JSON.stringify({ id: 'r', object: 'chat.completion.chunk', created: 1, model: body.model, choices: [{ index: 0, delta, finish_reason }], usage: counted })}\n\n`);
    const { text = '', calls = [], finish, tokens = 100 } = next.fault ? next : typeof next === 'string' ? { text: next } : { calls: [next].flat() };
    if (pace) await sleep((request.pacedMs = pace.firstTokenMs + ((text.length + JSON.stringify(calls).length) / 4 / pace.tokensPerSecond) * 1000));
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    send({ role: 'assistant', content: '' });
    if (next.fault === 'stall') return send({ content: 'Let me' });
    if (next.fault === 'broken') return send({ content: 'Let me' }) && response.end();
    if (text) send({ content: text });
    for (const [index, { name: tool, input, id }] of calls.entries()) {
      send({ tool_calls: [{ index, id: id ?? `call_${step}_${index}`, type: 'function', function: { name: tool, arguments: typeof input === 'string' ? input : JSON.stringify(input) } }] });
    }
    send({}, finish ?? (calls.length ? 'tool_calls' : 'stop'), usage ? { prompt_tokens: tokens, completion_tokens: 10 } : undefined);
    response.end('data: [DONE]\n\n');
  });
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  return {
    url: `http://127.0.0.1:${server.address().port}/v1`,
    requests,
    of: (name) => requests.filter((request) => request.name === name),
    /** What the lead's latest tool call returned. */
    report: () => requests.findLast((request) => request.name === 'lead').results.at(-1),
    close: () => server.close().closeAllConnections(),
  };
}

/** The share of one agent's request bytes that begin as an earlier request did, in the order in which providers cache: tools, then messages. */
export function repeatedShare(requests, name) {
  const texts = requests.map(({ body }) => JSON.stringify([body.tools, body.messages]));
  const common = (a, b) => {
    let length = 0;
    while (length < a.length && a[length] === b[length]) length++;
    return length;
  };
  const own = texts.flatMap((text, index) => (requests[index].name === name ? [[text.length, Math.max(0, ...texts.slice(0, index).map((earlier) => common(text, earlier)))]] : []));
  return own.reduce((sum, [, repeated]) => sum + repeated, 0) / own.reduce((sum, [length]) => sum + length, 0);
}
