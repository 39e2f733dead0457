import type { Logger } from 'pino';
import { type ServerClock, TOLERATED_SKEW } from '../kube/server-clock.ts';

/** Warns once while our clock is off, and tells `onJump` when the API server's time moves at a stroke. */
export function followServerClock(clock: ServerClock, logger: Logger, onJump: (step: number) => void): void {
  let warned = false;
  clock.onReading = (step): void => {
    const isOff = Math.abs(clock.skew) > TOLERATED_SKEW;
    const fields = { skewSeconds: Math.round(clock.skew / 1000) };
    if (isOff && !warned) logger.warn(fields, "this machine's clock differs from the API server's, which is used");
    // The reading is a second out at times, so the warning is armed again only well inside the limit.
    warned = isOff || (warned && Math.abs(clock.skew) > TOLERATED_SKEW / 2);
    if (Math.abs(step) > TOLERATED_SKEW) onJump(step);
  };
}
