import { setTimeout as sleep } from 'node:timers/promises';

export { sleep };

/** Retries until `check` neither throws nor returns false, and returns its result. The limit only ends a hang. */
export async function eventually(check, { timeout = 60_000, interval = 100 } = {}) {
  const deadline = Date.now() + timeout;
  for (;;) {
    try {
      const result = await check();
      if (result !== false) return result;
      throw new Error(`still false after ${timeout} ms: ${check}`);
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
    await sleep(interval);
  }
}

/** Runs `check` again and again for `duration` ms, and lets its first failure through. */
export async function consistently(check, duration, { interval = 200 } = {}) {
  const deadline = Date.now() + duration;
  do {
    await check();
    await sleep(interval);
  } while (Date.now() < deadline);
}
