import fc from 'fast-check';
import { expect, test } from 'vitest';
import { clip } from '../../../extension/tools/bounds';
import { Capture } from '../../../extension/tools/output';

test('text that fits is left alone', () => {
  expect(clip('héllo', 6)).toBe('héllo');
});

test('a cut keeps both ends and counts what is missing', () => {
  const [, head = '', cut, tail = ''] = /^(a+)\n\[… (\d+) bytes cut …\]\n(z+)$/.exec(clip('a'.repeat(500) + 'z'.repeat(500), 100)) ?? [];
  expect(head.length + Number(cut) + tail.length).toBe(1000);
});

test('any text fits any bound with its characters whole', () => {
  const text = fc.string({ unit: fc.constantFrom('a', 'é', '漢', '😀', '\n'), maxLength: 200, size: 'max' });
  fc.assert(
    fc.property(text, fc.nat(120), (input, bytes) => {
      expect(Buffer.byteLength(clip(input, bytes))).toBeLessThanOrEqual(bytes);
      expect(clip(input, bytes)).not.toContain('\ufffd');
    }),
    { seed: 1, numRuns: 500 },
  );
});

test('a capture reads as if the whole stream had been kept and clipped', () => {
  fc.assert(
    fc.property(fc.array(fc.stringMatching(/^[a-z\n]{0,300}$/, { size: 'max' }), { maxLength: 20 }), (chunks) => {
      const capture = new Capture(100);
      chunks.forEach((chunk) => capture.add(Buffer.from(chunk)));
      expect(capture.text()).toBe(clip(chunks.join(''), 100));
    }),
    { seed: 2 },
  );
});
