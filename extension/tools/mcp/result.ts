import type { CallToolResult } from '@modelcontextprotocol/client';
import type { ToolMessage } from '../../protocol/messages';
import { Problem } from '../../protocol/problem';
import { clip } from '../bounds';
import { IMAGE_LIMIT, imageType } from '../images';
import { RESULT_LIMIT } from '../tool';

/** What the model sees of a result: bounded text, the first image that it can take, and a note for whatever is left out. */
export function toResult({ content, structuredContent, isError }: CallToolResult): Pick<ToolMessage, 'text' | 'image'> {
  let image: ToolMessage['image'];
  const binary = (base64: string, declared = 'binary data'): string => {
    const bytes = Buffer.from(base64, 'base64');
    const mediaType = imageType(bytes);
    if (image || isError || !mediaType || bytes.length > IMAGE_LIMIT) return `[Left out: ${declared} of ${bytes.length} bytes.]`;
    image = { mediaType, base64: bytes.toString('base64') };
    return '[The image is attached.]';
  };
  const lines = content.map((block) => {
    if (block.type === 'text') return block.text;
    if (block.type === 'resource_link') return `${block.name}: ${block.uri}`;
    if (block.type !== 'resource') return binary(block.data, block.mimeType);
    const { resource } = block;
    return `${resource.uri}\n${'text' in resource ? resource.text : binary(resource.blob, resource.mimeType)}`;
  });
  if (structuredContent !== undefined && !content.some((block) => block.type === 'text')) lines.push(JSON.stringify(structuredContent));
  const text = clip(lines.join('\n'), RESULT_LIMIT);
  if (isError) throw new Problem('failed', text || 'The tool failed, and gave no reason.');
  return image ? { text, image } : { text };
}
