import { once } from 'node:events';
import { setImmediate } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { RightOfWay } from '../../../src/controller/right-of-way.ts';

test('pods wait until the last node is done, and not at all while none is being worked on', async () => {
  const nodeWork = new RightOfWay({ sleep: (_, signal) => once(signal, 'abort') });
  await nodeWork.giveWay();
  const ends = [];
  const holders = [0, 1].map(() =>
    nodeWork.hold(() => new Promise((resolve, reject) => ends.push({ resolve, reject }))),
  );
  let went = false;
  const waiting = nodeWork.giveWay().then(() => {
    went = true;
  });
  ends[0].resolve();
  await setImmediate();
  expect(went).toBe(false);
  ends[1].reject(new Error('the write failed'));
  await Promise.allSettled(holders);
  await waiting;
  expect(went).toBe(true);
});
