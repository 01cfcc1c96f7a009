// `Team: Set Up Repository`. It only ever adds text.
import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { applyEdits, createScanner, type Node, parseTree } from 'jsonc-parser';
import type { SetUpPlan } from '../protocol/catalogue';
import { isRecord, parseJsonc } from '../protocol/jsonc';
import { Problem } from '../protocol/problem';
import { confined, readDefinition } from '../system/definitions';
import { namesGit } from '../tools/paths';
import { type Commands, findCommands } from './project-commands';

const CONFIG = '.fanout/config.json';
const [BEGIN, END] = ['<!-- fanout:begin -->', '<!-- fanout:end -->'];
const BLOCK = [
  BEGIN,
  '## Working as a team',
  '',
  `- The project's check is the \`verify\` command in \`${CONFIG}\`. Work must pass it before it lands.`,
  '- Other agents may be changing other files at the same time. Keep to your job, and do not reformat or move code outside it.',
  END,
];
const EMPTY_CONFIG = '{\n  // "verify" is the command that must pass before work lands.\n}\n';

const lineEndOf = (text: string): string => /\r?\n/.exec(text)?.[0] ?? '\n';

/** Throws a `Problem` when a file cannot be added to safely. */
export function planSetUp(root: string): SetUpPlan {
  const found = findCommands(root);
  const commands: Commands = {};
  const files = [
    planFile(root, CONFIG, (text, file) => withCommands(text ?? EMPTY_CONFIG, file, found, commands)),
    planFile(root, instructionsPath(root), (text, file) => withBlock(text ?? '', file)),
  ];
  return { ...commands, files: files.flat() };
}

/** Writes the plan, unless anything that it was made from has changed since. Each file is replaced in one step. */
export function applySetUp(root: string, plan: SetUpPlan): void {
  const { files } = planSetUp(root);
  const facts = (list: SetUpPlan['files']) => JSON.stringify(list.map((file) => [file.path, file.exists, file.text]));
  if (files.length && facts(files) !== facts(plan.files)) throw new Problem('refused', 'The repository has changed since the set-up was planned, so nothing was written. Run it again.');
  for (const { path: name, text, exists } of files) {
    const file = path.join(root, name);
    const temp = `${file}.${randomBytes(6).toString('hex')}.fanout-tmp`;
    fs.mkdirSync(path.dirname(file), { recursive: true });
    try {
      fs.writeFileSync(temp, text, { flag: 'wx' });
      if (exists) fs.chmodSync(temp, fs.statSync(file).mode);
      fs.renameSync(temp, file);
    } finally {
      fs.rmSync(temp, { force: true });
    }
  }
}

/** AGENTS.md in whatever letter case it has. Where it links to another Markdown file of the checkout, as to CLAUDE.md, that file. */
function instructionsPath(root: string): string {
  const name = fs.readdirSync(root).sort().find((entry) => entry.toLowerCase() === 'agents.md') ?? 'AGENTS.md';
  if (!fs.existsSync(path.join(root, name))) return name;
  const target = path.relative(fs.realpathSync.native(root), confined(path.join(root, name), root)).replaceAll(path.sep, '/');
  return /\.md$/i.test(target) && !namesGit(target) ? target : name;
}

function planFile(root: string, name: string, edit: (text: string | undefined, file: string) => string): SetUpPlan['files'] {
  let file = root;
  let stats: fs.Stats | undefined;
  for (const part of name.split('/')) {
    if (stats && !stats.isDirectory()) throw new Problem('refused', `${file} is not a folder. Move it, and run the set-up again.`);
    stats = fs.lstatSync((file = path.join(file, part)), { throwIfNoEntry: false });
    if (stats?.isSymbolicLink()) throw new Problem('refused', `${file} is a link, and the set-up does not write through links. Replace it, or edit it yourself.`);
  }
  const before = stats && readDefinition(file, root);
  const after = edit(before, file);
  if (after === before) return [];
  const bom = stats && fs.readFileSync(file, 'utf8').startsWith('\ufeff') ? '\ufeff' : '';
  return [{ path: name, text: bom + after, exists: !!stats }];
}

/** Adds the commands that the config does not mention. `inForce` receives those that it will then have. */
function withCommands(text: string, file: string, found: Commands, inForce: Commands): string {
  const { value, locate } = parseJsonc(text, file, 'settings');
  const eol = lineEndOf(text);
  if (value === undefined) return withCommands(`${text}${text && !text.endsWith('\n') ? eol : ''}${EMPTY_CONFIG.replaceAll('\n', eol)}`, file, found, inForce);
  if (!isRecord(value)) throw new Problem('settings', `${locate([])}: settings must be an object, such as { "verify": "npm test" }.`);
  const entries = Object.entries(value).flatMap(([key, item]): [string, unknown][] => (key.trim().toLowerCase() === 'fanout' && isRecord(item) ? Object.entries(item) : [[key, item]]));
  const added: string[] = [];
  for (const name of ['verify', 'setup'] as const) {
    const written = entries.findLast(([key]) => key.trim().toLowerCase().replace(/^fanout\./, '') === name);
    const command = written ? written[1] : found[name];
    if (command && typeof command === 'string') inForce[name] = command;
    if (command && !written) added.push(`"${name}": ${JSON.stringify(command)}`);
  }
  if (!added.length) return text;

  // They go first, after any comment on the brace's line. Formatting edits would move the comments around them.
  const object = parseTree(text) as Node;
  const scanner = createScanner(text);
  scanner.setPosition(object.offset + 1);
  let offset: number;
  do {
    scanner.scan();
    offset = scanner.getTokenOffset();
  } while (/^[ \t/]/.test(text.charAt(offset)));
  const indent = /^[ \t]+(?=")/m.exec(text)?.[0] ?? '  ';
  const content = added.map((line) => eol + indent + line).join(',') + (object.children?.length ? ',' : '') + (/[\r\n]/.test(text.charAt(offset)) ? '' : eol);
  return applyEdits(text, [{ offset, length: 0, content }]);
}

/** A block that is there is left as it is, as the user may have written in it. */
function withBlock(text: string, file: string): string {
  const markers = text.split('\n').flatMap((line, index) => [...line.matchAll(/(?<!`)<!--\s*fanout:(begin|end)/gi)].map(([, kind = '']) => ({ kind: kind.toLowerCase(), line: index + 1 })));
  if (markers.map(({ kind }) => kind).join() === 'begin,end') return text;
  if (markers[0]) {
    const { line } = markers.find(({ kind }, index) => kind !== ['begin', 'end'][index]) ?? markers[0];
    throw new Problem('refused', `${file}, line ${line}: Fanout's markers are damaged. Leave one ${BEGIN} and one ${END} after it, or remove them all.`);
  }
  if (text.includes('\0')) throw new Problem('refused', `${file}: this is not UTF-8 text. Save it as UTF-8.`);
  const eol = lineEndOf(text);
  const gap = !text || /\n\r?\n$/.test(text) ? '' : text.endsWith('\n') ? eol : eol + eol;
  return text + gap + BLOCK.join(eol) + eol;
}
