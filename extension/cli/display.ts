import type { RunEvent } from '../protocol/events';
import type { Session } from '../team/session';
import { coloured, liveLines } from './live';
import { progressLines } from './progress';
import { printable } from './terminal';

const REDRAW_MS = 100;

/** Progress on stderr: plain lines, and on a terminal a live line for each agent below them. */
export class Display {
  private readonly live = process.stderr.isTTY && process.env.TERM !== 'dumb';
  private readonly timer = this.live ? setInterval(() => this.draw(), REDRAW_MS) : undefined;
  private pending: string[] = [];
  private drawn = 0;
  private held = false;

  constructor(private readonly session: Session) {}

  show(event: RunEvent): void {
    const { state } = this.session;
    // On a terminal the live lines already say which tool each child is using.
    const covered = this.live && ((event.type === 'message' && event.agent !== 'lead') || (event.type === 'job.moved' && ['running', 'merging', 'blocked'].includes(event.status.is)));
    if (!covered) this.pending.push(...progressLines(state, event));
    if (!this.live) this.draw();
  }

  /** Keeps the screen still while the user is being asked. */
  hold(held: boolean): void {
    this.draw(false);
    this.held = held;
  }

  close(): void {
    clearInterval(this.timer);
    this.hold(false);
    this.draw(false);
  }

  private draw(withLive = this.live): void {
    if (this.held) return;
    const { columns, rows } = process.stderr;
    const lines = this.pending.splice(0).map(printable).map((line) => (this.live ? coloured(line) : line));
    const live = withLive ? liveLines(this.session.state, Date.now(), { columns: columns || 80, rows: rows || 24 }).map(printable) : [];
    const erase = this.drawn ? `\u001b[${this.drawn}A\r\u001b[J` : '';
    // Wrapping is off for the live lines, so that wide characters cannot throw the count of rows out.
    const text = erase + lines.map((line) => `${line}\n`).join('') + (live.length ? `\u001b[?7l${live.join('\n')}\u001b[?7h\n` : '');
    this.drawn = live.length;
    if (text) process.stderr.write(text);
  }
}
