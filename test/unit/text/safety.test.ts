import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { printable, printableJson } from '../../../src/text/printable.ts';
import { shellCommand } from '../../../src/text/shell.ts';

const hostile = fc.string({ unit: fc.constantFrom(...'a \'"\\$`;&|*~!#(){}<>\n\r\u001b\u009b\u202e') });

test('no control character survives, and JSON keeps its meaning', () => {
  const holds = (text) => {
    expect(printable(text)).not.toMatch(/[\p{Cc}\u202e]/u);
    expect(printableJson(text)).not.toMatch(/[\p{Cc}\u202e]/u);
    expect(JSON.parse(printableJson(text))).toBe(text);
  };
  fc.assert(fc.property(hostile, holds), { seed: 1 });
});

test('a real shell takes each word of a command as one word', () => {
  const words = fc.sample(hostile, { seed: 1, numRuns: 200 });
  const printed = execFileSync('sh', ['-c', shellCommand('printf', '%s\\n', ...words)], { encoding: 'utf8' });
  expect(printed.split('\n').slice(0, -1)).toEqual(words.map(printable));
});
