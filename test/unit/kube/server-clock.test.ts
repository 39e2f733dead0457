import { expect, test } from 'vitest';
import { ServerClock } from '../../../src/kube/server-clock.ts';
import { MINUTE } from '../../support/objects.ts';

const TRUE = Date.parse('2026-03-01T12:00:00.400Z');

function clockThatIs(error) {
  const local = { error, now: () => TRUE + local.error, elapsed: () => 0 };
  const client = {};
  const clock = new ServerClock(local, client);
  return { local, clock, hear: (date = new Date(TRUE).toUTCString()) => client.onDate(date, 50) };
}

test('a clock that the header does not contradict is left alone', () => {
  const { clock, hear } = clockThatIs(300);
  hear();
  hear('not a date');
  expect([clock.now(), clock.skew]).toEqual([TRUE + 300, 0]);
});

test.each([40 * MINUTE, -40 * MINUTE])('an error of %i ms is corrected to within the second, and reported', (error) => {
  const { clock, hear } = clockThatIs(error);
  hear();
  expect(Math.abs(clock.now() - TRUE)).toBeLessThan(1000);
  expect(Math.round(clock.skew / MINUTE)).toBe(error / MINUTE);
});

test('a step of our own clock between two answers moves nothing', () => {
  const { local, clock } = clockThatIs(0);
  local.error = 40 * MINUTE;
  expect([clock.now(), clock.skew]).toEqual([TRUE, 40 * MINUTE]);
});
