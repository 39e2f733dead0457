import { pino } from 'pino';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { ApiError } from '../../../src/kube/api-error.ts';
import { systemClock } from '../../../src/kube/clock.ts';
import { WorkQueue } from '../../../src/kube/work-queue.ts';

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

function queueFor(work, more = {}) {
  const runs = [];
  const observer = { added() {}, retried() {}, started() {}, finished() {}, depth() {} };
  const options = {
    concurrency: 4,
    clock: { ...systemClock, yield: async () => {} },
    logger: pino({ enabled: false }),
    observer,
    ...more,
  };
  const queue = new WorkQueue(async (key) => {
    runs.push(key);
    return work(key);
  }, options);
  return { queue, runs };
}

test('a key that is added while it runs runs once more, afterwards', async () => {
  const { queue, runs } = queueFor(() => new Promise((resolve) => setTimeout(resolve, 100)));
  for (const _ of [1, 2]) queue.add('a');
  await vi.advanceTimersByTimeAsync(10);
  for (const _ of [1, 2, 3]) queue.add('a');
  await vi.advanceTimersByTimeAsync(10);
  expect(runs).toEqual(['a']);
  await vi.advanceTimersByTimeAsync(1000);
  expect(runs).toEqual(['a', 'a']);
});

test('a failing key waits out Retry-After alone', async () => {
  const { queue, runs } = queueFor((key) => key === 'bad' && Promise.reject(new ApiError(429, 'busy', 5000)));
  for (const _ of [1, 2]) {
    for (const key of ['bad', 'good']) queue.add(key);
    await vi.advanceTimersByTimeAsync(2400);
  }
  expect(runs).toEqual(['bad', 'good', 'good']);
  await vi.advanceTimersByTimeAsync(300);
  expect(runs).toEqual(['bad', 'good', 'good', 'bad']);
});

test('a key has one alarm, and none rings after a stop', async () => {
  const delays = { moved: [100, 300], late: [900] };
  const { queue, runs } = queueFor((key) => delays[key].shift());
  for (const key of ['moved', 'late']) queue.add(key);
  await vi.advanceTimersByTimeAsync(50);
  queue.add('moved');
  await vi.advanceTimersByTimeAsync(250);
  expect(runs).toEqual(['moved', 'late', 'moved']);
  await vi.advanceTimersByTimeAsync(200);
  await queue.stop();
  await vi.advanceTimersByTimeAsync(1000);
  expect(runs).toEqual(['moved', 'late', 'moved', 'moved']);
});

test('work says when its key is next due, or that it never is', async () => {
  const delays = [100, 5000, Number.POSITIVE_INFINITY];
  const { queue, runs } = queueFor(() => delays.shift());
  queue.add('a');
  await vi.advanceTimersByTimeAsync(99);
  expect(runs).toHaveLength(1);
  await vi.advanceTimersByTimeAsync(1);
  expect(runs).toHaveLength(2);
  queue.add('a');
  await vi.advanceTimersByTimeAsync(60_000);
  expect(runs).toHaveLength(3);
});

test('an urgent key goes ahead of those that wait', async () => {
  const { queue, runs } = queueFor(() => {}, { concurrency: 1, priorityOf: (key) => Number(key === 'urgent') });
  for (const key of ['running', 'waiting', 'urgent']) queue.add(key);
  await vi.advanceTimersByTimeAsync(10);
  expect(runs).toEqual(['running', 'urgent', 'waiting']);
});

test('a key that becomes urgent while it waits moves forward, and still runs once', async () => {
  let urgent;
  const { queue, runs } = queueFor(() => {}, { concurrency: 1, priorityOf: (key) => Number(key === urgent) });
  for (const key of ['running', 'waiting', 'late']) queue.add(key);
  for (urgent of ['running', 'late']) queue.add(urgent);
  await vi.advanceTimersByTimeAsync(10);
  expect(runs).toEqual(['running', 'late', 'waiting']);
});
