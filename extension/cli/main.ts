import { messageOf, Problem } from '../protocol/problem';
import { Session } from '../team/session';
import { parseArguments } from './arguments';
import { EXIT } from './attend';
import { handlers } from './commands';
import { terminalHost } from './host';
import { tell } from './terminal';

async function main(): Promise<number> {
  // `npm start` in Fanout's own folder runs the demo by default, and works where it was typed.
  const started = process.env.npm_lifecycle_event === 'start' && process.env.npm_package_name === 'fanout';
  const argv = process.argv.slice(2);
  try {
    const invocation = parseArguments(started && !argv.length ? ['demo'] : argv);
    const folder = (started && process.env.INIT_CWD) || process.cwd();
    return await handlers[invocation.command](new Session(terminalHost(folder, invocation.settings)), invocation);
  } catch (error) {
    tell(`fanout: ${messageOf(error)}`);
    return error instanceof Problem && error.code !== 'refused' && error.code !== 'failed' ? EXIT.usage : EXIT.failed;
  }
}

// Stands if the process runs out of work before `main` has ended.
process.exitCode = EXIT.failed;
void main().then((status) => (process.exitCode = status));
