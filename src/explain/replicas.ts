// Which pods belong to one workload, and which may be asked to give way to another.

import { isDeepStrictEqual } from 'node:util';
import type { Pod } from '../resources/pod.ts';

export const REVISION_LABEL = 'pod-template-hash';

export function hasSameOwner(pod: Pod, other: Pod): boolean {
  return pod.owner !== undefined && pod.namespace === other.namespace && isDeepStrictEqual(pod.owner, other.owner);
}

export function isSameDeployment(pod: Pod, other: Pod): boolean {
  const [ours, theirs] = [pod.labels[REVISION_LABEL], other.labels[REVISION_LABEL]];
  if (pod.namespace !== other.namespace || !ours || !theirs) return false;
  if (pod.owner && other.owner)
    return pod.owner.name.slice(0, -ours.length) === other.owner.name.slice(0, -theirs.length);
  return Object.entries(pod.labels).every(([key, value]) => key === REVISION_LABEL || other.labels[key] === value);
}

export function isReplicaOf(pod: Pod, other: Pod): boolean {
  return hasSameOwner(pod, other) || isSameDeployment(pod, other);
}

/** The pod of a DaemonSet, like a static pod, can run on no other node. */
export function isMovable({ footprint }: Pod): boolean {
  return !footprint.daemon && !footprint.mirror;
}

/** To move a replica of the same workload, or a pod that matters as much, would only make that one wait. */
export function givesWayTo(pod: Pod, other: Pod): boolean {
  return isMovable(other) && other.footprint.priority < pod.footprint.priority && !isReplicaOf(pod, other);
}
