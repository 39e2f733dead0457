// The taints of a new node, and which of them Karpenter looks past.

import type { NodeGroup } from '../../../groups/group.ts';
import type { Taint } from '../../../resources/node.ts';
import type { NodeInfo } from '../../../scheduler/node-info.ts';
import type { Situation } from '../scale-up.ts';

/** Karpenter expects these to go, whatever the pool declares. */
const PASSING_TAINT =
  /^node\.kubernetes\.io\/(not-ready|unreachable)$|^node\.cloudprovider\.kubernetes\.io\/uninitialized$|^karpenter\.sh\/unregistered$|^readiness\.k8s\.io\//;

export function isOverlooked({ key }: Taint, { pool }: NodeGroup): boolean {
  return PASSING_TAINT.test(key) || (pool?.startupTaints.some((taint) => taint.key === key) ?? false);
}

export function taintsAgainst({ fit }: Situation, info: NodeInfo): Taint[] {
  return fit.blockersOn(info).flatMap((blocker) => (blocker.code === 'UntoleratedTaint' ? [blocker.taint] : []));
}
