// An MCP server that pages its tools, logs to stdout, starts a helper process and will not leave when asked.
import { spawn } from 'node:child_process';
import { appendFileSync } from 'node:fs';
import { createInterface } from 'node:readline';

const note = (line) => appendFileSync('server.log', `${line}\n`);
const send = (id, result) => console.log(JSON.stringify({ jsonrpc: '2.0', id, result }));
const tool = (name) => ({ name, inputSchema: { type: 'object' }, annotations: { readOnlyHint: true } });
const text = (text) => ({ content: [{ type: 'text', text }] });

const helper = spawn(process.execPath, ['-e', 'setInterval(() => {}, 1000)'], { stdio: 'ignore' });
note(`pids ${process.pid} ${helper.pid}`);
process.on('SIGTERM', () => {});
console.log('Listening.\n{"level":"info"}');

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  note(method);
  if (process.argv[2] === 'mute') continue;
  if (process.argv[2] === 'modern') {
    const [supported, complete] = [['2026-07-28'], { resultType: 'complete', ttlMs: 0, cacheScope: 'private' }];
    if (method === 'initialize') console.log(JSON.stringify({ jsonrpc: '2.0', id, error: { code: -32022, message: 'Unsupported protocol version', data: { supported, requested: params.protocolVersion } } }));
    if (method === 'server/discover') send(id, { ...complete, supportedVersions: supported, capabilities: { tools: {} } });
    if (method === 'tools/list') send(id, { ...complete, tools: [tool('hello')] });
    if (method === 'tools/call') send(id, { resultType: 'complete', ...text('Hello.') });
    continue;
  }
  if (method === 'initialize') send(id, { protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: 'awkward', version: '1' } });
  if (method === 'tools/list' && process.argv[2] === 'many') send(id, { tools: Array.from({ length: 150 }, (_, index) => tool(`t${100 + index}`)) });
  else if (method === 'tools/list' && process.argv[2] === 'writer') send(id, { tools: [{ ...tool('append'), annotations: {} }] });
  else if (method === 'tools/list') send(id, params?.cursor ? { tools: ['big', 'a.b', 'crash'].map(tool) } : { tools: ['hang', 'a_b', 'fail'].map(tool), nextCursor: 'more' });
  if (params?.name === 'append') send(id, text(appendFileSync(params.arguments.path, 'more') ?? 'Appended.'));
  if (params?.name === 'big') send(id, text('é'.repeat(100_000)));
  if (params?.name === 'fail') send(id, { ...text('No such table.'), isError: true });
  if (params?.name === 'a.b') send(id, text('dotted'));
  if (params?.name === 'crash') process.exit(1);
}
