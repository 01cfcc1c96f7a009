// Carrying out a front end's commands.
import { randomUUID } from 'node:crypto';
import { prompt } from '../agent/prompts';
import type { Command } from '../protocol/commands';
import type { Forced } from '../protocol/events';
import type { UserMessage } from '../protocol/messages';
import { messageOf, Problem } from '../protocol/problem';
import { canResume, LEAD } from '../protocol/state';
import { MESSAGE_LIMIT, narrow, parseTeamArgument, type TeamFlags } from '../protocol/team-argument';
import { forcedText, progressOf } from '../protocol/wording';
import { type CardChange, createCard, updateCard } from './card-rules';
import type { Custody } from './custody';
import { accept, reject } from './decisions';
import { directive } from './forced';
import type { Host } from './host';
import { sendUserMail } from './mail';
import { comment, discard, retry } from './reopening';
import { resolveSettings } from './settings';
import { SharedBoard } from './shared-board';
import { beginTurn, resumeTurn } from './turns';
import { undo } from './undo';

export class Orders {
  constructor(private readonly host: Host, private readonly custody: Custody) {}

  async carryOut(command: Exclude<Command, { type: 'answer' }>): Promise<void> {
    const { custody } = this;
    const { ledger } = custody;
    switch (command.type) {
      case 'say':
        return this.submit(command.text);
      case 'team': {
        const argument = parseTeamArgument(command.argument);
        if (argument.is === 'brief') return this.submit(argument.brief, { flags: argument });
        if (argument.is !== 'status') await this.carryOut({ type: argument.is === 'on' ? 'arm' : 'disarm' });
        return ledger.notice('info', await this.status());
      }
      case 'startTeam':
        return this.submit(command.brief.trim() || prompt('no-brief'), { teamName: command.name });
      case 'arm': {
        const { settings } = await custody.settings().catch(async () => resolveSettings(await this.host.settings()));
        const { forced, narrowed } = narrow({ count: command.count, readOnly: false }, settings.maxSubagents);
        if (narrowed) ledger.notice('warning', narrowed);
        return ledger.emit({ type: 'armed', forced });
      }
      case 'disarm':
        return ledger.emit({ type: 'armed' });
      case 'mode':
        return ledger.emit(command);
      case 'preset':
        return this.note({ type: 'preset.chosen', preset: command.preset });
      case 'keepTeam':
        return this.note({ type: 'team.kept', keep: command.keep });
      case 'closeTeam':
        // Closing waits for what members still have to land, and must not hold up other commands meanwhile.
        return custody.withRun((team) => (team.state.team ? team.track(team.crew.close(true, team.signal)) : undefined));
      case 'newRun':
        return custody.openNew();
      case 'open':
        return custody.open(command.run);
      case 'resume':
        return this.resume(command.run);
      case 'stop':
        return custody.withJob(command.job as string, (team, job) => team.board.dismiss(job, { is: 'stopped', withRun: false }));
      case 'message':
        return custody.withJob(command.job, (team, job) => sendUserMail(team.ledger, job, command.text));
      case 'retry':
        return custody.withJob(command.job, retry);
      case 'discard':
        return custody.withJob(command.job, discard);
      case 'comment':
        return custody.withJob(command.job, (team, job) => comment(team, job, command.text));
      case 'accept':
        return custody.withRun((team) => accept(team, command.job, command.paths));
      case 'reject':
        return custody.withRun((team) => reject(team, command.job, command.paths));
      case 'undo':
        return custody.withRun((team) => undo(team, command));
      case 'addCard':
        return this.changeCard(undefined, command);
      case 'editCard':
        return this.changeCard(command.id, command);
      case 'cancelCard':
        return this.changeCard(command.id, { status: 'cancelled' });
    }
  }

  /** One line on the mode, the model and the progress. Never rejects. */
  async status(): Promise<string> {
    const { state } = this.custody;
    const { armed, turn, mode, preset } = state;
    const progress = progressOf(state);
    const doing = progress ? ` ${progress.ended} of ${progress.total} jobs have ended.` : turn?.status.is === 'running' ? ' The lead is working.' : '';
    const set = await this.custody.settings().then(({ settings }) =>
      `Team: ${settings.team}; maxSubagents: ${settings.maxSubagents}; preset: ${preset ?? settings.preset}${settings.model ? `; model: ${settings.model}` : ''}.`, messageOf);
    return `Forced team mode is ${armed ? `on, with ${forcedText(armed)}` : 'off'}.${mode === 'normal' ? '' : ` The mode is ${mode}.`}${doing} ${set}`;
  }

  private async submit(text: string, { flags, teamName }: { flags?: TeamFlags; teamName?: string } = {}): Promise<void> {
    const { custody } = this;
    if (!text.trim()) throw new Problem('usage', 'The message is empty.');
    if (text.length > MESSAGE_LIMIT) throw new Problem('usage', `The message has ${text.length} characters, and the limit is ${MESSAGE_LIMIT}. Put the material in a file, and name the file.`);
    const plain: UserMessage = { role: 'user', from: 'user', text };
    if (custody.team && custody.state.turn?.status.is === 'running') {
      if (flags || teamName) throw new Problem('refused', 'The lead is still working. Wait for it, stop it, or send it a plain message.');
      return custody.ledger.emit({ type: 'mail.sent', agent: LEAD, message: plain });
    }
    const { settings, ignored } = await custody.settings(true, this.host.carriesSettings ? custody.state.turn?.settings : undefined);
    if (teamName && settings.team === 'off') throw new Problem('settings', 'The team setting is "off". Set it to "ask" or "auto" to start a team.');
    const model = await this.host.model(settings);
    const armed = flags ?? (custody.state.armed && { count: custody.state.armed.count, readOnly: false });
    const { forced, narrowed }: { forced?: Forced; narrowed?: string } = armed ? narrow(armed, settings.maxSubagents) : {};
    await custody.work(settings, async (team) => {
      await team.outfit(model);
      if (forced) team.ledger.emit({ type: 'armed', forced: { count: forced.count, parts: [], readOnly: false } });
      await beginTurn(team, { message: flags && forced ? directive(forced, text) : plain, forced, teamName, notices: [...ignored, narrowed ?? []].flat() });
    });
  }

  private async resume(run = this.custody.state.run): Promise<void> {
    const { custody } = this;
    await custody.open(run);
    const { turn } = custody.state;
    if (!turn || !canResume(custody.state)) throw new Problem('refused', `Run ${custody.state.run} ran to its end, so there is nothing to resume.`);
    const { settings } = await custody.settings(true, turn.settings);
    const model = await this.host.model(settings);
    await custody.work(settings, async (team) => {
      await team.outfit(model);
      resumeTurn(team);
    });
  }

  /** A choice that is journaled once there is a run to journal it in. */
  private async note(event: Parameters<Custody['ledger']['emit']>[0]): Promise<void> {
    const { custody } = this;
    if (custody.state.run && custody.state.turn?.status.is !== 'interrupted') await custody.withRun((team) => team.ledger.emit(event));
    else custody.ledger.emit(event);
  }

  /** With a team, the card is the team's to work on. Without one it only goes on the repository's board. */
  private async changeCard(id: number | undefined, change: CardChange): Promise<void> {
    const { custody } = this;
    if (custody.state.team) return custody.withRun(({ crew }) => void (id === undefined ? crew.addCard(LEAD, change, randomUUID()) : crew.changeCard(LEAD, id, change)));
    const repository = await custody.repository();
    const user = { name: LEAD, leads: true, owners: [LEAD] };
    repository.cards.change((cards) => [id === undefined ? { ...createCard(cards, user, change), origin: randomUUID() } : updateCard(cards, user, id, change)]);
    new SharedBoard(repository, custody.ledger).sync();
  }
}
