import { expect, test } from 'vitest';
import { withProgress } from '../../../src/cli/progress.ts';

async function shownOn(isTTY, times) {
  const written = [];
  let elapsed = 0;
  const terminal = {
    stderr: { isTTY, write: (text) => written.push(text) },
    env: {},
    clock: { elapsed: () => elapsed },
  };
  await withProgress(terminal, async (show) => {
    for (elapsed of times) show(() => `at ${elapsed}`);
  });
  return written;
}

test('long work shows its progress a few times a second, and wipes it', async () => {
  expect(await shownOn(true, [500, 1000, 1100, 1300])).toEqual([
    '\r\u001b[Kat 1000',
    '\r\u001b[Kat 1300',
    '\r\u001b[K',
  ]);
});

test('quick work, or a pipe, shows none', async () => {
  expect(await shownOn(true, [500])).toEqual([]);
  expect(await shownOn(false, [5000])).toEqual([]);
});
