// Questions about what blocks a pod on one node.

import type { BlockerOf, NodeBlocker } from '../scheduler/plugins.ts';
import { unequippedFor } from './causes/devices/lack.ts';
import type { Blocked } from './node-set.ts';
import { isCordon, isTaint } from './taint-roles.ts';

/** A node's blockers, with a cordon and its mirror as one, and the taints of one key as one. */
export function obstaclesOn({ blockers }: Blocked): readonly NodeBlocker[] {
  if (blockers[1]?.code !== 'UntoleratedTaint') return blockers;
  const isCordoned = blockers[0]?.code === 'NodeUnschedulable';
  return blockers.filter(
    (one) =>
      one.code !== 'UntoleratedTaint' ||
      (!(isCordoned && isCordon(one)) && one === blockers.find((other) => isTaint(other, one.taint.key))),
  );
}

export function blockersOf<Code extends NodeBlocker['code']>({ blockers }: Blocked, code: Code): BlockerOf<Code>[] {
  return blockers.filter((blocker): blocker is BlockerOf<Code> => blocker.code === code);
}

export function isBlockedBy({ blockers }: Blocked, ...codes: readonly NodeBlocker['code'][]): boolean {
  return blockers.some(({ code }) => codes.includes(code));
}

export function isRoomBlocker({ code }: NodeBlocker): boolean {
  return code === 'InsufficientResource' || code === 'TooManyPods';
}

export function matchesAffinity(miss: Blocked): boolean {
  return !isBlockedBy(miss, 'NodeAffinity', 'NodeName');
}

export function isRepelled(miss: Blocked): boolean {
  return isBlockedBy(miss, 'UntoleratedTaint', 'NodeUnschedulable');
}

/** A GPU or other device that the pod asks for, and of which the node has none. */
export function missingDevice(miss: Blocked): string | undefined {
  const shortages = blockersOf(miss, 'InsufficientResource');
  const absent = shortages.find(({ allocatable, resource }) => allocatable === 0 && resource.includes('/'));
  return absent?.resource ?? (unequippedFor(miss) && 'the devices that the pod needs');
}
