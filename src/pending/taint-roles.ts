// What a taint is for, which decides whether a pod may be told to tolerate it.
import { CORDON_TAINT, isAutoscalerTaint, KARPENTER_TAINT } from '../cluster/well-known.ts';
import type { NodeBlocker } from '../scheduling/blocker.ts';

/** `condition`: the node is unwell, starting or stopping. `dedicated`: it is kept for other pods. */
export type TaintRole = 'scale-down' | 'condition' | 'control-plane' | 'dedicated';

const CONTROL_PLANE = /^node-role\.kubernetes\.io\/(control-?plane|master|etcd)$|^CriticalAddonsOnly$/;
const CONDITION =
  /^node\.(cloudprovider\.)?kubernetes\.io\/|^karpenter\.sh\/|cluster-autoscaler|not-?ready|uninitialized|terminat|drain|shutdown|reboot|maintenance|outdated-revision|UpdateInProgress/i;

export function roleOf(key: string): TaintRole {
  if (isAutoscalerTaint(key) || key === KARPENTER_TAINT || key === 'karpenter.sh/disruption') return 'scale-down';
  if (CONTROL_PLANE.test(key)) return 'control-plane';
  return CONDITION.test(key) ? 'condition' : 'dedicated';
}

export function isTaint(blocker: NodeBlocker, key: string): boolean {
  return blocker.code === 'UntoleratedTaint' && blocker.taint.key === key;
}

/** A cordon, or the taint that mirrors it. */
export function isCordon(blocker: NodeBlocker): boolean {
  return blocker.code === 'NodeUnschedulable' || isTaint(blocker, CORDON_TAINT);
}
