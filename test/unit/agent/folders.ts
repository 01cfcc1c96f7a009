// A checkout and a home folder side by side in a temp folder, which goes when the test ends.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { onTestFinished } from 'vitest';

/** Paths begin with `repo/` or `home/`. */
export function folders(files = {}, links = {}) {
  const base = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'fanout-test-')));
  onTestFinished(() => fs.rmSync(base, { recursive: true, force: true }));
  const place = (file) => (fs.mkdirSync(path.dirname(path.join(base, file)), { recursive: true }), path.join(base, file));
  for (const name of ['repo', 'home']) fs.mkdirSync(place(name));
  for (const [file, content] of Object.entries(files)) fs.writeFileSync(place(file), content);
  for (const [file, target] of Object.entries(links)) fs.symlinkSync(path.join(base, target), place(file));
  return { root: place('repo'), userHome: place('home'), media: path.resolve('media') };
}
