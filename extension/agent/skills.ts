import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import { Problem } from '../protocol/problem';
import { listText, oneLine } from '../protocol/wording';
import { confined, entriesOf, entryNamed, faultOf, type Folders, readDefinition } from '../system/definitions';
import { defineTool, RESULT_LIMIT, type Tool } from '../tools/tool';
import { parseFrontMatter } from './front-matter';
import { allows, type Seat } from './seats';

const HOMES = ['.fanout', '.agents', '.claude'];
/** The tool's description is sent with every request, so it describes this many skills and only names some more. */
const MOST_DESCRIBED = 20;
const MOST_NAMED = 40;
const MOST_FILES = 50;

interface Skill {
  name: string;
  description: string;
  body: string;
  folder: string;
}

/** Folders with a SKILL.md: ours, then the user's, then the repository's. A later one replaces an earlier one of its name. */
export class Skills {
  readonly problems: string[] = [];
  private readonly all = new Map<string, Skill>();

  static load({ root, userHome, media }: Folders & { media: string }): Promise<Skills> {
    const skills = new Skills();
    skills.readFolder(path.join(media, 'skills'));
    for (const home of userHome === root ? [] : HOMES) skills.readFolder(path.join(userHome, home, 'skills'));
    for (const home of [...HOMES, '.github']) skills.readFolder(path.join(root, home, 'skills'), root);
    return Promise.resolve(skills);
  }

  /** The repository's come first, so that they are the last to be cut from a list. */
  grantedTo(seat: Seat): { name: string; description: string }[] {
    return [...this.all.values()].reverse().filter(({ name }) => allows(seat.skills, name)).map(({ name, description }) => ({ name, description }));
  }

  /** The skill's instructions and a list of its other files, or one of those files. Hidden files are neither listed nor read. */
  read(name: string, file?: string): string {
    const skill = this.all.get(name);
    if (!skill) throw new Problem('refused', `There is no skill named "${oneLine(name, 64)}".`);
    const wanted = path.posix.normalize(file?.trim().replaceAll('\\', '/') || '.');
    const listing = () => listText(filesIn(skill.folder), MOST_FILES);
    if (wanted === '.' || wanted.toLowerCase() === 'skill.md') {
      const files = listing();
      return files ? `${skill.body}\n\nOther files of this skill, which \`file\` reads: ${files}` : skill.body;
    }
    const target = path.join(skill.folder, wanted);
    if (/^\/|(^|\/)\./.test(wanted) || !fs.existsSync(target)) {
      throw new Problem('refused', `The skill ${name} has no file "${oneLine(wanted, 80)}". Its files are: ${listing() || 'none'}.`);
    }
    return readDefinition(target, skill.folder);
  }

  private readFolder(parent: string, boundary?: string): void {
    for (const entry of entriesOf(parent, boundary, this.problems).reverse()) {
      const folder = path.join(parent, entry);
      const file = entryNamed(folder, 'skill.md', boundary, this.problems);
      if (!file) continue;
      try {
        const { fields, body, bodyAt } = parseFrontMatter(readDefinition(file, boundary), file);
        const text = (key: string): string => {
          const { value, at } = fields.get(key) ?? {};
          if (typeof value === 'object' && value) throw new Problem('settings', `${at}: ${key} must be text.`);
          return String((value as string | number | boolean | null | undefined) ?? '').trim();
        };
        const name = (text('name') || entry).normalize().toLowerCase().replace(/[\s,*]+/g, '-').slice(0, 64);
        const description = oneLine(text('description'), 1024);
        if (!description) throw new Problem('settings', `${file}, line 1: a skill must open with front matter, between two lines of ---, that has a description.`);
        if (!body) throw new Problem('settings', `${bodyAt}: a skill needs instructions below its front matter.`);
        this.all.delete(name);
        if (text('disable-model-invocation') !== 'true') this.all.set(name, { name, description, body, folder: confined(folder, boundary) });
      } catch (error) {
        this.problems.push(faultOf(file, error));
      }
    }
  }
}

/** Nearest first, without following links. It stops soon after there are more than will be shown. */
function filesIn(folder: string): string[] {
  const files: string[] = [];
  const pending = [''];
  for (const prefix of pending) {
    if (files.length > MOST_FILES) break;
    for (const name of entriesOf(path.join(folder, prefix), undefined, [])) {
      if (!fs.lstatSync(path.join(folder, prefix, name)).isDirectory()) files.push(prefix + name);
      else if (name !== 'node_modules') pending.push(`${prefix}${name}/`);
    }
  }
  return files.filter((file) => file.toLowerCase() !== 'skill.md');
}

/** Cuts a text into results that fit, each ending on a whole character. */
function pagesOf(text: string): string[] {
  const pages: string[] = [];
  const room = new Uint8Array(RESULT_LIMIT - 1000);
  for (let rest = text; rest || !pages.length;) {
    const { read } = new TextEncoder().encodeInto(rest, room);
    pages.push(rest.slice(0, read));
    rest = rest.slice(read);
  }
  return pages;
}

/** Undefined when the seat is granted no skill. */
export function skillTool(skills: Skills, seat: Seat): Tool | undefined {
  const granted = skills.grantedTo(seat);
  if (!granted.length) return undefined;
  const names = granted.map(({ name }) => name);
  const lines = granted.slice(0, MOST_DESCRIBED).map(({ name, description }) => `${name}: ${oneLine(description, 80)}`);
  if (names.length > MOST_DESCRIBED) lines.push(`Also: ${listText(names.slice(MOST_DESCRIBED), MOST_NAMED)}`);
  return defineTool({
    name: 'skill',
    description: `Load a skill's instructions when it fits the job.\n${lines.join('\n')}`,
    input: z.object({ name: z.string(), file: z.string().optional(), page: z.number().optional() }),
    concurrent: () => true,
    run({ name, file, page }) {
      const wanted = name.trim().toLowerCase();
      if (!names.includes(wanted)) return Promise.reject(new Problem('refused', `You have no skill named "${oneLine(name, 64)}". You can load: ${listText(names, 200)}.`));
      return Promise.resolve().then(() => {
        const pages = pagesOf(skills.read(wanted, file));
        const number = page || 1;
        const text = pages[number - 1];
        if (text === undefined) throw new Problem('usage', `page must be from 1 to ${pages.length}.`);
        return number < pages.length ? `${text}\n[Page ${number} of ${pages.length}. Call again with page: ${number + 1}.]` : text;
      });
    },
  });
}
