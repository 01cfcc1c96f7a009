// An outside agent's requests to read and write files, under the rules of our own file tools.
import path from 'node:path';
import { type ReadTextFileRequest, type ReadTextFileResponse, RequestError, type WriteTextFileRequest } from '@agentclientprotocol/sdk';
import { Problem } from '../protocol/problem';
import { within } from '../system/paths';
import { type Document, FILE_LIMIT, inspect, openDocument } from '../tools/documents';
import { decode, encodeLike } from '../tools/encoding';
import { type Located, locateReadable, locateWritable } from '../tools/paths';
import type { OutsideHarness } from './harness';
import type { Site } from './launch';
import { pinned } from './pinning';

/** The path that the host knows a file by. */
export const onHost = ({ cwd, place }: Site, file: string): string => (path.isAbsolute(file) && within(cwd, file) ? path.join(place.root, path.relative(cwd, file)) : file);

/** The host is outside the sandbox, so a confined agent must not be able to lead it elsewhere between the check and the use. */
function withDocument<T>({ place, confined }: Site, file: Located, purpose: 'read' | 'write', action: (document: Document) => Promise<T>): Promise<T> {
  const use = async (absolute: string) => action(await openDocument({ ...file, absolute }, undefined));
  return confined ? pinned(within(place.root, file.absolute) ? place.root : place.temp, file.absolute, purpose, use) : use(file.absolute);
}

export async function readText({ site }: OutsideHarness, { path: file, line, limit }: ReadTextFileRequest): Promise<ReadTextFileResponse> {
  const located = await locateReadable(site.place, onHost(site, file));
  if (!(await inspect(located))) throw RequestError.resourceNotFound(file);
  const text = decode(await withDocument(site, located, 'read', (document) => document.read()));
  if (!text) throw new Problem('refused', `${file} is a binary file.`);
  const first = Math.max(0, (line ?? 1) - 1);
  return { content: text.content.split(/(?<=\n)/).slice(first, first + (limit ?? Infinity)).join('') };
}

export async function writeText(harness: OutsideHarness, { path: file, content }: WriteTextFileRequest): Promise<void> {
  const { site } = harness;
  if (harness.readOnly) throw new Problem('refused', 'This job is read-only. Describe the change in your report instead.');
  const located = await locateWritable(site.place, onHost(site, file));
  await harness.change(located.name, () => withDocument(site, located, 'write', async (document) => {
    const previous = document.size && document.size <= FILE_LIMIT ? decode(await document.read()) : undefined;
    await document.write(previous ? encodeLike(previous, content) : Buffer.from(content));
  }));
}
