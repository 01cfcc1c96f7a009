import * as vscode from 'vscode';
import type { Session } from '../engine/mirror';
import type { Outcome } from '../protocol/events';
import { stepTitles } from '../protocol/panel';
import { currentJobs, nameOf } from '../protocol/state';
import { parseTeamArgument } from '../protocol/team-argument';
import { listText, oneLine, statusText } from '../protocol/wording';
import type { ActiveSession } from './active-session';
import { inertMarkdown } from './plain-text';
import { commandOf, troubleOf } from './trouble';

/** `@team`: the team argument, typed in Chat. The run is the panel's; the response follows it and ends with the lead's answer. */
export async function answerChat(
  active: ActiveSession, log: vscode.LogOutputChannel, { prompt }: vscode.ChatRequest, response: vscode.ChatResponseStream, token: vscode.CancellationToken,
): Promise<void> {
  try {
    const { is } = parseTeamArgument(prompt);
    const session = await active.session();
    if (is === 'brief') return await follow(session, prompt, response, token);
    if (is !== 'status') await session.send({ type: is === 'on' ? 'arm' : 'disarm' });
    response.markdown(inertMarkdown(await session.status()));
  } catch (error) {
    const trouble = troubleOf(error, log);
    if (trouble) response.markdown(inertMarkdown(trouble.message));
    if (trouble?.step) response.button({ title: stepTitles[trouble.step], ...commandOf(trouble.step) });
  }
}

async function follow(session: Session, argument: string, response: vscode.ChatResponseStream, token: vscode.CancellationToken): Promise<void> {
  const say = (text: string) => response.markdown(`${inertMarkdown(text)}\n\n`);
  const earlier = new Set(Object.values(session.state.jobs));
  let end: (outcome: Outcome) => void;
  const ended = new Promise<Outcome>((resolve) => (end = resolve));
  const unsubscribe = session.subscribe({
    event(event) {
      if (event.type === 'notice') say(event.text);
      else if (event.type === 'dispatch.planned') response.progress(inertMarkdown(`Planned: ${listText(event.jobs.map(({ spec }) => spec.label))}`));
      else if (event.type === 'turn.ended') end(event.outcome);
      else if (event.type === 'question.asked' && event.question.kind !== 'nudge') {
        say(`${nameOf(session.state, event.question.agent)} needs you: ${oneLine(event.question.title, 300)}`);
        response.button({ title: 'Answer in the Panel', command: 'fanout.compose' });
      }
    },
  });
  let stopping: vscode.Disposable | undefined;
  try {
    await session.send({ type: 'team', argument });
    // Only now is the turn this request's to stop.
    stopping = token.onCancellationRequested(() => session.send({ type: 'stop' }));
    response.button({ title: 'Show Job Board', command: 'fanout.showBoard' });
    const outcome = await Promise.race([ended, session.idle().then(() => undefined)]);
    say(outcome?.text ?? 'The run was interrupted.');
    const jobs = currentJobs(session.state).filter((job) => job.depth === 1 && !earlier.has(job));
    response.markdown(jobs.map((job) => `- ${inertMarkdown(oneLine(`${job.spec.label}: ${statusText(job)}`, 300))}\n`).join(''));
  } finally {
    stopping?.dispose();
    unsubscribe();
  }
}
