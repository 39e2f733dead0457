// What a taint is for, which decides whether a pod may be told to tolerate it.

import { CORDON_TAINT, isAutoscalerTaint, KARPENTER_TAINT } from '../api/well-known.ts';
import type { Node, Taint } from '../resources/node.ts';
import type { NodeBlocker } from '../scheduler/plugins.ts';

/**
 * `condition`: the node is unwell, starting or stopping. `dedicated`: it is kept for other pods.
 * `platform`: it is no ordinary Linux machine, so a pod that was not made for it would not run there.
 */
type TaintRole = 'scale-down' | 'condition' | 'control-plane' | 'platform' | 'dedicated';

export const ADD_ONS_ONLY = 'CriticalAddonsOnly';
/** Found in the name of a device, and in the taints that keep nodes for it. */
export const DEVICE = /gpu|tpu|neuron|accelerator|gaudi|nvidia|fpga/i;
/** GKE's autoscaler sets it on a node that it is emptying. */
const DEFRAG_TAINT = 'autoscaling.gke.io/defrag-candidate';

const CONTROL_PLANE = /^node-role\.kubernetes\.io\/(control-?plane|master|etcd)$|^CriticalAddonsOnly$/;
const PLATFORM =
  /(^|\/)os$|windows|^eks\.amazonaws\.com\/compute-type$|virtual-(kubelet|node)|^sandbox\.gke\.io\/|^kwok\./i;
const CONDITION =
  /^node\.(cloudprovider\.)?kubernetes\.io\/|^karpenter\.sh\/|cluster-autoscaler|not-?ready|uninitialized|terminat|drain|shutdown|reboot|maintenance|outdated-revision|UpdateInProgress|unschedulable|remediat|unhealthy|quarantin|^readiness\.k8s\.io\//i;
/** Either half of a taint may say it: eks.amazonaws.com/nodegroup=unschedulable marks a node that an update replaces. */
const STAY_OFF =
  /unschedulable|impaired|not-?ready|maintenance|drain|cordon|evict|decommission|retir(ed|ing)|deprovision|to-?be-?(deleted|removed)|out-?of-?service|broken|error|fail(ed|ing|ure)|installing|fault(y|ed)|degraded|unhealthy|deadlock|readonly|problem|upgrad|start-?up|bootstrap|initiali[sz]ing|interrupt|rebalance-rec|spot-itn|impending|(do-?)?not-?schedule/i;

export function roleOf(key: string, value = ''): TaintRole {
  if (isAutoscalerTaint(key) || [KARPENTER_TAINT, 'karpenter.sh/disruption', DEFRAG_TAINT].includes(key))
    return 'scale-down';
  if (CONTROL_PLANE.test(key)) return 'control-plane';
  if (PLATFORM.test(key)) return 'platform';
  return CONDITION.test(key) || STAY_OFF.test(`${key}=${value}`) ? 'condition' : 'dedicated';
}

export function isTaint(blocker: NodeBlocker, key: string): boolean {
  return blocker.code === 'UntoleratedTaint' && blocker.taint.key === key;
}

export function meansStayOff({ key, value }: Taint): boolean {
  return ['scale-down', 'condition'].includes(roleOf(key, value));
}

/** A taint that makes the node one of another pool, for good. */
export function isReserving(blocker: NodeBlocker): blocker is NodeBlocker & { code: 'UntoleratedTaint' } {
  return blocker.code === 'UntoleratedTaint' && !meansStayOff(blocker.taint);
}

/** A cordon, or the taint that mirrors it. */
export function isCordon(blocker: NodeBlocker): boolean {
  return blocker.code === 'NodeUnschedulable' || isTaint(blocker, CORDON_TAINT);
}

/** The node without one taint, and without its cordon. */
export function freed(node: Node, key: string): Node {
  return { ...node, cordoned: false, taints: node.taints.filter((taint) => ![key, CORDON_TAINT].includes(taint.key)) };
}
