// The policy's timers, far below the defaults. The autoscaler's fixed waits allow no less.
import { SECOND } from '../support/objects.ts';
import { policyWith } from '../support/warden.ts';

export const PROVEN_AFTER = 50 * SECOND;
export const UNPROVEN_AFTER = 180 * SECOND;
export const CONFIRM_FOR = 10 * SECOND;
export const EVENT_LIFE = 60 * SECOND;
export const UNNEEDED_TIME = 4 * SECOND;

/** By then a controller that is going to be wrong has been, even on a busy machine. */
export const outlasting = (timer) => timer + CONFIRM_FOR + 12 * SECOND;

export function scaledPolicy({ confirmFor = CONFIRM_FOR }) {
  return policyWith(
    { provenAfter: `${PROVEN_AFTER}ms`, unprovenAfter: `${UNPROVEN_AFTER}ms`, confirmFor: `${confirmFor}ms` },
    // A limit that held a removal back would hide a wrong verdict.
    { limits: { removals: 1000, brake: { percent: 100 } } },
  );
}
