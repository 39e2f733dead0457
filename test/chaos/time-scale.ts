// A minute of a real cluster takes 200 ms here. docs/maintainers/chaos.md says why a wrong removal is then our fault.
import { HARD, SOFT } from '../support/objects.ts';

const minutes = (count) => count * 200;

export const THROTTLE = minutes(5);
export const LONGEST_DRAIN = minutes(875 / 60);
export const LONGEST_LINGER = minutes(60);
export const EVENT_LIFE = minutes(60);
export const PROVEN_AFTER = minutes(30);
const UNPROVEN_AFTER = minutes(120);
export const LONG_HOOK = minutes(225);
/** A grace that outlasts provenAfter, and not unprovenAfter. */
export const LONG_GRACE = minutes(70);
/** Evictions are retried for less than provenAfter where nothing shows the flag, and for longer where the pod does. */
export const LONGEST_REFUSAL = { hidden: minutes(25), visible: minutes(55) };

// To scale, these would be shorter than a request on a busy machine.
export const LOOP = 1200;
export const CONFIRM_FOR = 2000;
export const CONTROLLER_FLAGS = [
  '--leader-elect',
  '--leader-elect-lease-duration=4s',
  '--leader-elect-renew-deadline=3s',
  '--leader-elect-retry-period=500ms',
  '--watch-timeout=4s',
];

/** It keeps pace with the nodes that come each second. Behind a long line of old orphans, no live taint would be at risk. */
export const budgetFor = (rate) => ({ removals: 6 * rate, window: 5000 });

export function chaosPolicy(budget, { confirmFor = CONFIRM_FOR, actions, dryRun, limits } = {}) {
  const timers = { provenAfter: `${PROVEN_AFTER}ms`, unprovenAfter: `${UNPROVEN_AFTER}ms` };
  return {
    dryRun,
    pods: { pendingFor: '0s' },
    taints: [HARD, SOFT].map((key) => ({ key, actions, confirmFor: `${confirmFor}ms`, ...timers })),
    limits: { removals: budget.removals, window: `${budget.window}ms`, brake: { percent: 100 }, ...limits },
  };
}
