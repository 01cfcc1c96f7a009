import forced from '../../media/prompts/forced.md';
import jobs from '../../media/prompts/jobs.md';
import loop from '../../media/prompts/loop.md';
import modes from '../../media/prompts/modes.md';
import outside from '../../media/prompts/outside.md';
import style from '../../media/prompts/style.md';
import teams from '../../media/prompts/teams.md';

/** Each `# name` heading in a prompt file opens one template. */
const templates = new Map(
  [forced, jobs, loop, modes, outside, style, teams].flatMap((file) => file.split(/^# /m).slice(1)).map((section) => {
    const end = section.indexOf('\n');
    return [section.slice(0, end).trim(), section.slice(end).trim()];
  }),
);

/** Fills in `{{name}}` once, so that braces inside a value stay as they are. */
export function prompt(name: string, values: Record<string, string> = {}): string {
  const template = templates.get(name);
  if (template === undefined) throw new Error(`There is no prompt named ${name}.`);
  return template.replace(/\{\{(\w+)\}\}/g, (_, key: string) => values[key] ?? '').trimEnd();
}

const TAGS = ['job', 'output', 'context', 'peer_message', 'proposal', 'board', 'file', 'forced_team_mode'] as const;
const OPENERS = new RegExp(`<(?=\\s*(/\\s*)?(${TAGS.join('|')})[\\s>/])`, 'gi');

/** Wraps text from a model or a command, which cannot then close this envelope or open another. */
export function envelope(tag: (typeof TAGS)[number], attributes: Record<string, string>, body: string): string {
  const escape = (value: string) => value.replaceAll('&', '&amp;').replaceAll('"', '&quot;').replaceAll('<', '&lt;').replaceAll('>', '&gt;').replaceAll('\n', ' ');
  const head = Object.entries(attributes).map(([name, value]) => ` ${name}="${escape(value)}"`).join('');
  return `<${tag}${head}>\n${body.replace(OPENERS, '&lt;')}\n</${tag}>`;
}
