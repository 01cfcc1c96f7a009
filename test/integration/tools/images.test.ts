import { expect, test } from 'vitest';
import { IMAGE_LIMIT } from '../../../extension/tools/images';
import { put, workbench } from './workbench';

function read(path: string, content: string | Buffer) {
  const { root, call } = workbench({ lead: true });
  put(root, { [path]: content });
  return call('read_file', { path });
}

test.each([
  ['image/png', '89504e470d0a1a0a0000000d'],
  ['image/jpeg', 'ffd8ffe000104a4649460001'],
  ['image/gif', '474946383961800738048000'],
  ['image/webp', '524946461a00000057454250'],
])('%s is known by its content, whatever its name', async (mediaType, hex) => {
  const bytes = Buffer.from(hex, 'hex');
  expect(await read('shot.txt', bytes)).toEqual({ text: `shot.txt is an image (${mediaType}, 12 bytes).`, image: { mediaType, base64: bytes.toString('base64') } });
});

test('text is text, even under the name of an image or starting like one', async () => {
  expect(await read('a.png', 'GIF89a is a format')).toBe('1\tGIF89a is a format');
});

test('an image over the limit is refused, naming the limit', async () => {
  await expect(read('a.png', Buffer.concat([Buffer.from('89504e470d0a1a0a', 'hex')], IMAGE_LIMIT + 1))).rejects.toThrow('limit of 3.75 MB');
});
