import fc from 'fast-check';
import { load } from 'js-yaml';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { documentIn, Streamed } from '../../../src/report/render/document.ts';
import { printableLines } from '../../../src/text/printable.ts';

const AWKWARD = [
  'no',
  'on',
  '1e3',
  '0o14',
  '1:30',
  '~',
  '2026-01-01',
  'a\nb\n',
  ' a',
  'a: b',
  '# a',
  '\u001b[2J',
  '\u202e',
  '\u0085',
];
const text = fc.oneof(fc.constantFrom(...AWKWARD), fc.string({ unit: 'grapheme' }));
const item = fc.record({
  name: text,
  count: fc.integer(),
  notes: fc.array(fc.record({ text })),
  none: fc.constant(null),
});
const written = (format, title, items) =>
  [...documentIn(format, { title, left: undefined, items: new Streamed(items), held: items })].join('');

test('streamed JSON is what JSON.stringify writes', () =>
  fc.assert(
    fc.property(text, fc.array(item), (title, items) => {
      const whole = JSON.stringify({ title, items, held: items }, undefined, 2);
      expect(written('json', title, items)).toBe(`${printableLines(whole)}\n`);
    }),
    { seed: 1 },
  ));

test('YAML means what the JSON does, in versions 1.1 and 1.2, and cannot control a terminal', () =>
  fc.assert(
    fc.property(text, fc.array(item), (title, items) => {
      const yaml = written('yaml', title, items);
      const meant = JSON.parse(written('json', title, items));
      expect([load(yaml), parse(yaml, { version: '1.1' })]).toEqual([meant, meant]);
      expect(printableLines(yaml)).toBe(yaml);
    }),
    { seed: 1 },
  ));
