import { expect, test } from 'vitest';
import { messageOf } from '../../../src/text/input-error.ts';

test("an error's code stands in only for a message that is missing", () => {
  const code = 'ECONNREFUSED';
  expect(messageOf(Object.assign(new AggregateError([]), { code }))).toBe(code);
  expect(messageOf(Object.assign(new Error('no route'), { code }))).toBe('no route');
});
