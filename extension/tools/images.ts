/** Bytes in an image. In base64 that is 5 MB, the lowest of the providers' limits. */
export const IMAGE_LIMIT = 3_750_000;

/** In hexadecimal. A GIF's version is followed by its width and height, which tell it from a text that starts with its name. */
const SIGNATURES = Object.entries({
  'image/png': /^89504e470d0a1a0a/,
  'image/jpeg': /^ffd8ff/,
  'image/gif': /^474946383[79]61(..[01]|.{6}[01])/,
  'image/webp': /^52494646.{8}57454250/,
});

/** The media type, by content, of an image in a format that models take. */
export function imageType(bytes: Buffer): string | undefined {
  const start = bytes.toString('hex', 0, 12);
  return SIGNATURES.find(([, signature]) => signature.test(start))?.[0];
}
