import { Problem } from '../protocol/problem';

const MODES = ['forced', 'auto', 'root-planner', 'plan'] as const;
export type Mode = (typeof MODES)[number];

const SETTING_OPTIONS = ['--model', '--base-url', '--set', '--yes', '--json'];

/** Each command with the options that it takes and the most plain arguments. */
export const COMMANDS = {
  run: { options: [...SETTING_OPTIONS, '--mode'], most: Infinity },
  reply: { options: [...SETTING_OPTIONS, '--mode', '--run'], most: Infinity },
  team: { options: SETTING_OPTIONS, most: Infinity },
  resume: { options: SETTING_OPTIONS, most: 1 },
  retry: { options: [...SETTING_OPTIONS, '--run'], most: 1 },
  comment: { options: [...SETTING_OPTIONS, '--run'], most: Infinity },
  accept: { options: ['--run'], most: Infinity },
  reject: { options: ['--run'], most: Infinity },
  discard: { options: ['--run'], most: 1 },
  undo: { options: ['--job'], most: 1 },
  diff: { options: ['--run'], most: 1 },
  runs: { options: ['--json'], most: 0 },
  board: { options: ['--import', '--export'], most: 0 },
  memory: { options: ['--delete'], most: 0 },
  setup: { options: ['--dry-run'], most: 0 },
  clean: { options: ['--dry-run', '--unlanded'], most: 0 },
  demo: { options: ['--json'], most: 0 },
  worker: { options: ['--url', '--ca', '--name', '--concurrency', '--no-sandbox'], most: 0 },
  help: { options: [], most: 1 },
  version: { options: [], most: 0 },
} satisfies Record<string, { options: string[]; most: number }>;
export type CommandName = keyof typeof COMMANDS;

const SWITCHES = ['--yes', '--json', '--dry-run', '--unlanded', '--export', '--no-sandbox'];

export interface Invocation {
  command: CommandName;
  /** For `run`, the words of the team argument. */
  words: string[];
  switches: Set<string>;
  settings: Record<string, unknown>;
  mode?: Mode;
  /** The values of the other options, by name. */
  values: Record<string, string | undefined>;
  /** Options that came after the start of the brief, and so are part of it. */
  late: string[];
}

/** A misplaced argument may be a Redis address with its password. */
const usage = (message: string) => new Problem('usage', `${message.replace(/(rediss?:\/\/)\S*/gi, '$1…"')} See "fanout --help".`);

export function parseArguments(argv: string[]): Invocation {
  const [first = 'help', ...rest] = argv;
  const name = { '--help': 'help', '-h': 'help', '--version': 'version', '-v': 'version' }[first] ?? first;
  if (!Object.hasOwn(COMMANDS, name)) throw usage(`Unknown ${first.startsWith('-') ? 'option' : 'command'} "${first}". The command comes first.`);
  const command = name as CommandName;
  const invocation: Invocation = { command, words: [], switches: new Set(), settings: {}, values: {}, late: [] };
  // Scripts may pass one set of options to every command.
  const options = [...COMMANDS[command].options, ...SETTING_OPTIONS.filter((option) => option !== '--json')];

  for (let word; (word = rest.shift()) !== undefined; ) {
    const [, option = word, inline] = /^(--?[\w-]+)=(.*)$/s.exec(word) ?? [];
    if (word === '--help' || word === '-h') return { ...invocation, command: 'help' };
    if (options.includes(option)) {
      if (SWITCHES.includes(option) && inline !== undefined) throw usage(`"${option}" takes no value.`);
      const value = SWITCHES.includes(option) ? '' : (inline ?? rest.shift());
      if (value === undefined || (inline === undefined && value.startsWith('--'))) throw usage(`"${option}" needs a value.`);
      applyOption(invocation, option, value);
    } else if (command === 'run' && (option === '-n' || option === '--parts')) {
      const value = inline ?? rest.shift() ?? '';
      invocation.words.push(option, option === '--parts' && /\s/.test(value) ? `"${value}"` : value);
    } else if (command === 'run' && /^--?[\w-]+(=\S*)?$/.test(word) && word !== '--') invocation.words.push(word);
    else if (command === 'run') {
      invocation.late = word === '--' ? [] : rest.filter((later) => options.includes(later));
      if (rest.some((later) => /^(--set=)?workers\.url=\S*@/i.test(later))) throw usage('workers.url comes after the start of the brief, which would send its password to the model. Put options first.');
      invocation.words.push(word, ...rest.splice(0));
    } else if (word === '--') invocation.words.push(...rest.splice(0));
    else if (word.startsWith('-')) throw usage(`Unknown option "${word}" for "fanout ${command}".`);
    else invocation.words.push(word);
  }
  const extra = invocation.words[COMMANDS[command].most];
  if (extra !== undefined) throw usage(`"fanout ${command}" does not expect "${extra}".`);
  return invocation;
}

function applyOption(invocation: Invocation, option: string, value: string): void {
  const { settings } = invocation;
  if (option === '--model') Object.assign(settings, { model: value, pinModel: true });
  else if (option === '--base-url') settings.baseUrl = value;
  else if (option === '--url') settings['workers.url'] = value;
  else if (option === '--ca') settings['workers.ca'] = value;
  else if (option === '--mode') {
    if (!MODES.includes(value as Mode)) throw usage(`Unknown mode "${value}". The modes are: ${MODES.join(', ')}.`);
    invocation.mode = value as Mode;
  } else if (option === '--set') {
    const [, key, text = ''] = /^([^=]+)=(.*)$/s.exec(value) ?? [];
    if (!key) throw usage(`"--set" needs <key>=<value>, not "${value}".`);
    Object.defineProperty(settings, key, { value: jsonOrText(text), enumerable: true, configurable: true, writable: true });
  } else if (SWITCHES.includes(option)) invocation.switches.add(option);
  else invocation.values[option] = value;
}

function jsonOrText(text: string): unknown {
  try {
    return JSON.parse(text) ?? '';
  } catch {
    return text;
  }
}
