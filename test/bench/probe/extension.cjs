const { readFileSync, writeFileSync } = require('node:fs');
const { createServer } = require('node:http');
const { Session } = require('node:inspector/promises');
const { json } = require('node:stream/consumers');
const vscode = require('vscode');

/** Milliseconds for which Linux has kept this thread waiting for a core. */
const queuedMs = () => Number(readFileSync('/proc/thread-self/schedstat', 'latin1').split(' ')[1]) / 1e6;

let longest = { blockedMs: 0, ownMs: 0 };
let last = { at: performance.now(), queued: queuedMs() };
const inspector = new Session();

function tick() {
  const now = { at: performance.now(), queued: queuedMs() };
  const blockedMs = Math.round(now.at - last.at);
  longest = { blockedMs: Math.max(longest.blockedMs, blockedMs), ownMs: Math.max(longest.ownMs, Math.round(blockedMs - (now.queued - last.queued))) };
  last = now;
}

const actions = {
  command: (...args) => vscode.commands.executeCommand(...args),
  /** The longest gap between two turns of the event loop since the last call, with and without waits for a core. */
  blocks: () => [longest, (longest = { blockedMs: 0, ownMs: 0 })][0],
  inspect: (method) => inspector.post(method),
  heap: () => process.memoryUsage().heapUsed,
};

exports.activate = () => {
  inspector.connect();
  setInterval(tick, 2);
  const server = createServer(async (request, response) => {
    const [action, ...args] = await json(request);
    response.end(JSON.stringify((await actions[action](...args)) ?? null));
  });
  server.listen(0, '127.0.0.1', () => writeFileSync(`${vscode.workspace.workspaceFolders[0].uri.fsPath}.port`, String(server.address().port)));
};
