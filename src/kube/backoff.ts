import { ApiError } from './api-error.ts';

/** Doubles with each failure, with jitter so that replicas spread out, and never undercuts Retry-After. */
export function backoff(failures: number, error: unknown, longest = 15_000): number {
  const delay = Math.min(250 * 2 ** (failures - 1), longest) * (0.5 + Math.random() / 2);
  return Math.max(delay, error instanceof ApiError ? error.retryAfter : 0);
}
