// Scripts for the test model. A script takes a request and yields the parts of its reply.

export const say = (text) => ({ text });
export const call = (name, input) => ({ name, input });
export const write = (path, content) => call('write_file', { path, content });
export const edit = (path, old, next) => call('edit_file', { path, old, new: next });

/** A point in a reply at which the model waits. `reached` resolves once it is there, and `open` lets it go on. */
export function gate() {
  let open, reach;
  const opened = new Promise((resolve) => (open = resolve));
  const reached = new Promise((resolve) => (reach = resolve));
  return { open, reached, pass: () => (reach(), opened) };
}

/**
 * Each agent's replies, in order; a reply is a part, a gate or a list of them. A child is known by the
 * prompt that it has as its key here. Past its last reply, an agent says that it is done.
 */
export function script({ lead, ...children }) {
  return async function* ({ messages }) {
    const told = messages.filter(({ role }) => role === 'user').flatMap(({ parts }) => parts.map(({ text }) => text ?? '')).join('\n');
    const replies = Object.entries(children).find(([prompt]) => told.includes(prompt))?.[1] ?? lead;
    for (const part of [replies[messages.filter(({ role }) => role === 'assistant').length] ?? say('Done.')].flat()) {
      if (part.pass) await part.pass();
      else yield part;
    }
  };
}

/** A lead that dispatches `children` at once. Each is a spec, with the `replies` of its child. */
export function fanOut(children, { intro = 'I will split this up.', answer = 'All jobs have reported.' } = {}) {
  const specs = Object.entries(children).map(([label, { replies, ...spec }]) => [{ label, prompt: `Do the job called ${label}.`, ...spec }, replies]);
  return script({
    lead: [[say(intro), call('task', { subagents: specs.map(([spec]) => spec) })], say(answer)],
    ...Object.fromEntries(specs.map(([{ prompt }, replies]) => [prompt, replies])),
  });
}

/** The same script, with `heard()` for all that it has been sent. */
export function overheard(answers) {
  let heard = '';
  return Object.assign((request) => ((heard += JSON.stringify(request)), answers(request)), { heard: () => heard });
}
