import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Git } from '../git/git';
import type { Model, ModelRequest } from '../models/model';
import type { Part } from '../protocol/messages';
import type { Host } from './host';

const PARTS = ['slug', 'wrap', 'duration'];
const CHECK = 'node --test';

export interface Demo {
  folder: string;
  /** The team argument that starts it. */
  argument: string;
  host: Pick<Host, 'model' | 'settings' | 'allowed' | 'home' | 'userHome'>;
}

/** Copies the demo project from the package's `media` folder to a new repository in the temp folder, with its state beside it. */
export async function createDemo(media: string): Promise<Demo> {
  const parent = fs.realpathSync.native(fs.mkdtempSync(path.join(os.tmpdir(), 'fanout-demo-')));
  const folder = path.join(parent, 'recipe-card');
  fs.cpSync(path.join(media, 'demo', 'project'), folder, { recursive: true });
  const git = Git.user(folder);
  await git.run(['init', '--quiet', '--template=', '--initial-branch=main']);
  await git.run(['add', '--all', '--force']);
  await git.run(['-c', 'user.name=Fanout', '-c', 'user.email=fanout@localhost', 'commit', '--quiet', '--no-gpg-sign', '--message', 'Add failing tests']);
  const model = scriptedModel(path.join(media, 'demo', 'solution'));
  return {
    folder,
    argument: '-n 4 Make the failing tests pass.',
    host: {
      home: path.join(parent, 'state'),
      userHome: parent,
      model: () => Promise.resolve(model),
      settings: () => ({ overrides: { source: 'the demo', values: { model: 'demo/scripted', pinModel: true } } }),
      allowed: [CHECK],
    },
  };
}

/** Stands in for a model, at about the pace of one. Everything that it calls is real. */
function scriptedModel(solutions: string): Model {
  return {
    provider: 'demo',
    id: 'scripted',
    async complete(request, listener, signal) {
      const parts = nextReply(request, solutions);
      const pause = (ms: number) => sleep(ms, undefined, { signal }).catch(() => signal.throwIfAborted());
      await pause(250);
      listener.alive();
      for (const part of parts) {
        for (const word of part.type === 'text' ? (part.text.match(/\S+\s*/g) ?? []) : []) {
          listener.delta('text', word);
          await pause(15);
        }
      }
      return { message: { role: 'assistant', parts, finish: 'stop' }, tokens: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 } };
    },
  };
}

function nextReply({ messages }: ModelRequest, solutions: string): Part[] {
  const step = messages.filter(({ role }) => role === 'assistant').length;
  const say = (text: string): Part => ({ type: 'text', text });
  const call = (name: string, input: object): Part => ({ type: 'call', id: `call_${step}`, name, input: JSON.stringify(input) });
  const [first, last] = [messages[0], messages.at(-1)];
  const part = first?.role === 'user' && first.from === 'parent' ? /Write (\w+)\(\)/.exec(first.text)?.[1] : undefined;
  if (part) {
    const script = [
      [say('Reading the test first.'), call('read_file', { path: `test/${part}.test.js` })],
      [call('write_file', { path: `src/${part}.js`, content: fs.readFileSync(path.join(solutions, `${part}.js`), 'utf8') })],
      [call('bash', { command: `${CHECK} test/${part}.test.js` })],
    ];
    return script[step] ?? [say(`Wrote \`${part}()\` in \`src/${part}.js\`.`)];
  }
  const spec = (label: string) => ({ label, description: `Write ${label}()`, prompt: `Write ${label}() so that test/${label}.test.js passes.`, files: [`src/${label}.js`], verify: `${CHECK} test/${label}.test.js` });
  if (step === 0) return [say('This is a demo: the model is a script, and the worktrees, merges and test runs are real.'), call('glob', { pattern: '**/*.js' })];
  if (step === 1) {
    const subagents = [...PARTS.map(spec), { ...spec('card'), dependsOn: PARTS, verify: CHECK }];
    return [say('Three functions stand alone. The fourth uses them all, and its check is the whole suite.'), call('task', { subagents })];
  }
  if (last?.role !== 'tool') return [say('The demo is a script, and it has ended. Start a new run to work with a real model.')];
  const states = [...last.text.matchAll(/<job label="([^"]*)" state="([^"]*)"/g)].map(([, label, state]) => `- ${label}: ${state}`);
  return [say(`The model in this demo is scripted. The host reports:\n\n${states.join('\n') || last.text}`)];
}
