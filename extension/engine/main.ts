// The engine: the process in which an editor window's sessions run.
import { Command } from '../protocol/commands';
import { takeApart } from '../protocol/parts';
import { Problem } from '../protocol/problem';
import { Session } from '../team/session';
import { Borrowed } from './borrowed';
import { type EditorSide, type EngineSide, link, tell } from './link';

/** As long as an editor gives its extensions to end. Work that is not saved by then is salvaged, as after a crash. */
const GRACE_MS = 5000;

const sessions = new Map<number, Session>();

/** Commands come from the panel's page too. */
function checked(command: unknown): Command {
  const { data, error } = Command.safeParse(command);
  if (data) return data;
  throw new Problem('usage', `The command is malformed: ${error.issues.map(({ path, message }) => `${path.join('.')}: ${message}`).join('; ')}`);
}

const own: EngineSide = {
  open(id, facts) {
    const session = new Session(borrowed.host(id, facts));
    sessions.set(id, session);
    session.subscribe({
      event: (event) => tell(editor, 'event', id, event),
      reset() {
        const { parts, rest } = takeApart(session.state);
        for (const part of parts) tell(editor, 'part', id, part);
        tell(editor, 'reset', id, rest);
      },
    });
  },
  call(id, method, args) {
    const session = sessions.get(id) as Session;
    if (method === 'send') return session.send(checked(args[0]));
    return (session[method] as (...args: unknown[]) => unknown).apply(session, args);
  },
  async close(id) {
    await sessions.get(id)?.close();
    sessions.delete(id);
  },
  async end() {
    setTimeout(() => process.exit(1), GRACE_MS);
    await Promise.allSettled([...sessions.keys()].map((id) => own.close(id)));
  },
  heard: (...heard) => borrowed.heard(...heard),
};

const editor = link<EditorSide>(process, own);
const borrowed = new Borrowed(editor);
globalThis.fetch = (input, init) => borrowed.fetch(new Request(input, init), init?.signal);

process.on('disconnect', () => {
  // The sessions halt first, so that no job is blamed for what the editor leaves unanswered.
  void own.end().then(() => process.exit());
  editor.$close();
});
