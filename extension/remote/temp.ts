import fs from 'node:fs';
import path from 'node:path';

/** Whether commands have left anything in a temp folder. The sandbox leaves empty folders and files there, as mount points, and Node its cache. */
export const holdsData = (folder: string): boolean => fs.readdirSync(folder, { withFileTypes: true }).some((entry) => {
  const file = path.join(folder, entry.name);
  try {
    return entry.isDirectory() ? entry.name !== 'node-compile-cache' && holdsData(file) : fs.lstatSync(file).size > 0;
  } catch {
    return true;
  }
});
