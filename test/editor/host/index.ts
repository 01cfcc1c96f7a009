import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

/** The editor calls this. The results go to a file, which reaches the runner from a desktop host and a remote one alike. */
export async function run(): Promise<void> {
  const { default: Mocha } = await import('mocha');
  const mocha = new Mocha({ timeout: 90_000, fgrep: process.env.FANOUT_TEST_FILTER || undefined, reporter: 'min' });
  for (const name of readdirSync(__dirname)) if (name.endsWith('.test.js')) mocha.addFile(join(__dirname, name));
  const results: { title: string; error?: string }[] = [];
  await new Promise((resolve) => {
    mocha.run(resolve)
      .on('pass', (test: any) => results.push({ title: test.fullTitle() }))
      .on('fail', (test: any, error: Error) => results.push({ title: test.fullTitle(), error: error.stack ?? String(error) }));
  });
  writeFileSync(process.env.FANOUT_TEST_REPORT!, JSON.stringify(results));
}
