import fc from 'fast-check';
import { expect, test } from 'vitest';
import { decodeStream, decodeText } from '../../../src/text/decode.ts';

const TEXT = 'a: größe 😀\nb: 1\n\nc: 2\n';
const utf16 = (text) => Buffer.from(text, 'utf16le');
const FORMS = {
  'UTF-8': Buffer.from(TEXT),
  'UTF-8 with a mark': Buffer.from(`\ufeff${TEXT}`),
  CRLF: Buffer.from(TEXT.replaceAll('\n', '\r\n')),
  'CRLF twice over': Buffer.from(TEXT.replaceAll('\n', '\r\r\n')),
  CR: Buffer.from('a: größe 😀\rb: 1\r\rc: 2\r'),
  "PowerShell's UTF-16": utf16(`\ufeff${TEXT.replaceAll('\n', '\r\n')}`),
  'UTF-16 with no mark': utf16(TEXT),
  'big-endian UTF-16': utf16(`\ufeff${TEXT}`).swap16(),
  'big-endian UTF-16 with no mark': utf16(TEXT).swap16(),
};

test.each(Object.entries(FORMS))('%s gives the same text, wherever its chunks end', async (_, bytes) => {
  expect(decodeText(bytes)).toBe(TEXT);
  const cuts = fc.uniqueArray(fc.integer({ min: 2, max: bytes.length }));
  const property = fc.asyncProperty(cuts, async (offsets) => {
    const ends = [0, ...offsets.sort((a, b) => a - b)];
    let text = '';
    for await (const piece of decodeStream(ends.map((start, at) => bytes.subarray(start, ends[at + 1])))) text += piece;
    expect(text).toBe(TEXT);
  });
  await fc.assert(property, { seed: 1, numRuns: 100 });
});
