// How near a node comes to taking a pod, and which nodes are blocked alike.

import type { NodeBlocker } from '../scheduler/plugins.ts';
import { causeOf } from './causes/index.ts';
import { obstaclesOn } from './misses.ts';
import type { Blocked } from './node-set.ts';
import { isReserving } from './taint-roles.ts';

const SHORTAGES: readonly NodeBlocker['code'][] = ['InsufficientResource', 'VolumeCapacity', 'ResourceClaim'];

/** Being unwell or cordoned passes, so all of that together counts for less than one obstacle that stays. */
function countOf(obstacles: readonly NodeBlocker[]): number {
  let passing = 0;
  for (const one of obstacles) {
    if (one.code === 'NodeUnschedulable' || (one.code === 'UntoleratedTaint' && !isReserving(one))) passing++;
  }
  return obstacles.length - passing + passing / (passing + 1);
}

/** The nearest node has the fewest obstacles, and then the smallest shortfall. */
export interface Nearness {
  readonly obstacles: number;
  /** For the blockers of any node of the group. */
  shortfall(blockers: readonly NodeBlocker[]): number;
}

function shortfallOf(blocker: NodeBlocker): number {
  return causeOf(blocker).shortfall?.(blocker) ?? 1;
}

export function nearnessOf(group: Blocked): Nearness {
  const obstacles = obstaclesOn(group);
  // Within a group, only a shortage differs in degree.
  const fixed = group.blockers.map((one) =>
    SHORTAGES.includes(one.code) ? undefined : obstacles.includes(one) ? shortfallOf(one) : 0,
  );
  return {
    obstacles: countOf(obstacles),
    shortfall(blockers) {
      let sum = 0;
      for (let at = 0; at < blockers.length; at++) sum += fixed[at] ?? shortfallOf(blockers[at] as NodeBlocker);
      return sum;
    },
  };
}

export function detailOf(blocker: NodeBlocker): string {
  return causeOf(blocker).detail(blocker);
}

export function hasLike(blocker: NodeBlocker): (miss: Blocked) => boolean {
  return ({ blockers }) =>
    blockers.some((other) => other.code === blocker.code && detailOf(other) === detailOf(blocker));
}

/** Equal for nodes that are blocked by the same things. */
export function signatureOf(miss: Blocked): string {
  return obstaclesOn(miss).reduce((signature, blocker) => `${signature}${blocker.code}:${detailOf(blocker)} `, '');
}
