import { execFile } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { removeTree } from '../store/files';

/** Copies a file or a folder without following links. cp is several times quicker than fs.cp, and clones where the disk can. */
export async function copyTree(from: string, to: string, platform = process.platform): Promise<void> {
  if (platform === 'win32') return copyWithJunctions(from, to);
  const cp = async (program: string, ...flags: string[]) => void (await promisify(execFile)(program, [...flags, '-RPp', '--', from, to]));
  if (platform !== 'darwin') return cp('cp', '--reflink=auto');
  // The cp on PATH may be GNU's, which has no -c, and the system's may fail where it cannot clone.
  return cp('/bin/cp', '-c').catch(() => removeTree(to).then(() => cp('/bin/cp')));
}

/** npm and pnpm link folders with junctions. fs.cp would make symbolic links of them, which takes a privilege. */
async function copyWithJunctions(from: string, to: string): Promise<void> {
  const junctions: [target: string, link: string][] = [];
  const filter = (source: string, copy: string): boolean => {
    const isJunction = fs.lstatSync(source).isSymbolicLink() && fs.statSync(source, { throwIfNoEntry: false })?.isFile() !== true;
    if (isJunction) junctions.push([path.resolve(path.dirname(source), fs.readlinkSync(source)), copy]);
    return !isJunction;
  };
  await fs.promises.cp(from, to, { recursive: true, verbatimSymlinks: true, preserveTimestamps: true, filter });
  for (const [target, link] of junctions) fs.symlinkSync(target, link, 'junction');
}
