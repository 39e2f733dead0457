import { setImmediate, setTimeout as sleep } from 'node:timers/promises';

export interface Clock {
  /** Unix milliseconds, to compare with the times on objects. */
  now(): number;
  /** Milliseconds that never jump, to measure our own waits. */
  elapsed(): number;
  /** Returns the function that cancels the call. */
  after(delay: number, callback: () => void): () => void;
  /** Ends early, and without an error, when the signal aborts. */
  sleep(delay: number, signal?: AbortSignal): Promise<void>;
  /** Lets timers and I/O have a turn, between two pieces of a long computation. */
  yield(): Promise<void>;
}

/** Past this, setTimeout fires at once. A caller that is woken early finds nothing due and waits again. */
export const LONGEST_TIMER = 2 ** 31 - 1;

export const systemClock: Clock = {
  now: () => Date.now(),
  elapsed: () => performance.now(),
  after(delay: number, callback: () => void): () => void {
    const timer = setTimeout(callback, Math.min(Math.max(Math.ceil(delay), 0), LONGEST_TIMER));
    return () => clearTimeout(timer);
  },
  sleep: (delay, signal) => sleep(Math.max(delay, 0), undefined, { signal }).catch(() => {}),
  yield: () => setImmediate(),
};
